# One Trossen WidowX AI arm that stands on the table, under trossen_arm_ros.
name: widowx_ai
launch: ros2 launch trossen_arm_bringup trossen_arm.launch.py
base: {rpy_rad: [0, 0, 1.5708]}  # So that its x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: &arm [joint_0, joint_1, joint_2, joint_3, joint_4, joint_5]
    tool: {link: ee_gripper_link}
    gripper: {joint: left_carriage_joint, closed: 0.0, open: 0.04}
controllers:
  - {type: joint_trajectory, topic: /arm_controller/joint_trajectory, joints: *arm}
  - {type: parallel_gripper_action, topic: /gripper_controller/gripper_cmd, joints: [left_carriage_joint], preempts: true}
cameras:
  head_camera:
    topic: /camera/camera/color/image_raw  # A RealSense. Many D405s have image_rect_raw instead.
    # Measure yours, or remove this and do without depth cues.
    optical_pose: {xyz_m: [0.5, -0.1, 0.5], rpy_rad: [-2.05, 0, 0.95]}
limits:
  max_joint_speed_rad_s: 1.5
  max_joint_accel_rad_s2: 8.0
  max_tool_speed_m_s: 0.25
  workspace_min_m: [-0.6, 0.1, 0.0]
  workspace_max_m: [0.6, 0.7, 0.7]
  table_clearance_m: 0.005
  lag_s: 0.2
mock:
  urdf: builtin:widowx_ai
  home: {joint_1: 1.4, joint_2: 1.1, joint_3: -0.9, left_carriage_joint: 0.032}
