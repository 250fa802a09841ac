string name
geometry_msgs/Pose tool_pose     # Measured, world frame. The tool points along its x axis.
float64[] joint_targets_rad
float64[] joint_positions_rad    # Measured.
float64 gripper_target           # 0 is shut, 1 is open.
float64 gripper_opening          # Measured, on the same scale.
float64[2] gripper_stops         # The least and most that the fingers can open, on that scale.
float64[2] tool_uv_px            # The tool in the first camera's picture.
float64 tool_depth_m             # Along that camera's optical axis.
string holding                   # The object between the fingers, or empty.
