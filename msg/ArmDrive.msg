# One arm's part of a Drive. Velocities are along and about forward, left and up.

string arm
string source             # keyboard, drag, gamepad, ...
float64[3] linear_m_s
float64[3] angular_rad_s
float64 gripper_per_s     # Positive opens.
float64 gripper -1.0      # 0 (shut) to 1 (open), or negative to leave it.
bool clutch               # While set, the tool moves as `pose` does.
geometry_msgs/Pose pose   # In the axes of the frame, from any origin.
