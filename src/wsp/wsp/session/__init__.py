"""A take's life cycle, with no graph."""
