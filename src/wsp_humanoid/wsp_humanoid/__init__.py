"""Whole-body teleoperation of a humanoid, free of ROS."""
