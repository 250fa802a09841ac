"""What may be sent to a real robot, and which of its reports to believe. It needs no ROS."""
