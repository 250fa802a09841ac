"""From a take's streams to ROS messages in a bag. It needs the message types, and no graph."""
