"""Input devices, and the choice among them of what drives each arm."""
