# One arm over a window of continuous motion. World frame.

string arm
float64[3] requested_shift_m
float64[3] requested_turn_rad
geometry_msgs/Pose sent_before  # Where the joint targets put the tool.
geometry_msgs/Pose sent_after
float64 sent_path_m             # How far the tool was sent, there and back included.
float64 measured_path_m
float64 peak_m_s                # Of the targets, in this window and the one before.
float64 peak_rad_s
float64 peak_gripper_per_s
Contact[] contacts
string[] guards
