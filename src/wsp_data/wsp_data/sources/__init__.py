"""Each kind of path that a command accepts."""
