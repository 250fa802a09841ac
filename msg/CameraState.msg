string name
geometry_msgs/Pose optical_pose  # World frame. z forward, x right, y down.
