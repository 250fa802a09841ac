string role                      # Stable within a task, such as block1.
string name                      # For people, such as "red block".
geometry_msgs/Pose pose          # World frame, as are the velocities.
float64[3] linear_velocity_m_s
float64[3] angular_velocity_rad_s
float64[] joint_positions        # Empty for a rigid object.
