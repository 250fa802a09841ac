"""Commands, robot description, controller, take records and validation, free of ROS."""
