"""LeRobot's robots and teleoperators, which run under the user's own LeRobot Python."""
