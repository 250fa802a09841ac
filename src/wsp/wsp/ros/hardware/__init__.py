"""A real robot behind ros2_control, as a `World`."""
