string arm
string source                 # Empty while nothing drives the arm.
geometry_msgs/Pose tool_pose  # World frame.
float64 gripper
string[] guards               # Those that then changed it.
