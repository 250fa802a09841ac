"""From a command or a goal to joint targets, one sample at a time."""
