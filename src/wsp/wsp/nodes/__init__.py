"""The graph's nodes. Each runs as its own process."""
