# A Universal Robots UR5e with no gripper, under ur_robot_driver.
name: ur5e_arm
launch: >-
  ros2 launch ur_robot_driver ur_control.launch.py ur_type:=ur5e robot_ip:=ADDRESS
  initial_joint_controller:=forward_position_controller
base: {rpy_rad: [0, 0, 1.5708]}  # So that its x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: &arm [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    tool: {link: tool0, rpy_rad: [0, -1.5708, 1.5708]}  # Add xyz_m for anything on the flange.
controllers:
  - {type: forward_position, topic: /forward_position_controller/commands, joints: *arm}
cameras:
  head_camera:
    # A RealSense. /compressed needs the package compressed_image_transport.
    topic: /camera/camera/color/image_raw/compressed
    # Measure yours, or remove this and do without depth cues.
    optical_pose: {xyz_m: [0.75, -0.1, 0.75], rpy_rad: [-2.1, 0, 0.95]}
limits:
  max_joint_speed_rad_s: 1.0
  max_joint_accel_rad_s2: 4.0
  max_tool_speed_m_s: 0.25
  workspace_min_m: [-0.6, 0.2, 0.0]
  workspace_max_m: [0.6, 0.8, 0.8]
  table_clearance_m: 0.01
  lag_s: 0.2
mock:
  urdf: ur5e.urdf
  home: {shoulder_lift_joint: -1.57, elbow_joint: 1.75, wrist_1_joint: -1.75, wrist_2_joint: -1.57}
