"""LeRobot datasets, v2.x and v3.0, with neither LeRobot nor torch."""
