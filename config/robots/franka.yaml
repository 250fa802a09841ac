# A Franka Research 3 with its hand, under franka_ros2 and a joint trajectory controller.
name: franka
base: {rpy_rad: [0, 0, 1.5708]}  # So that its x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: &arm [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
    tool: {link: fr3_hand_tcp, rpy_rad: [0, -1.5708, 0]}
    gripper: {joint: fr3_finger_joint1, closed: 0.0, open: 0.04}
controllers:
  - {type: joint_trajectory, topic: /fr3_arm_controller/joint_trajectory, joints: *arm}
  - {type: gripper_action, topic: /franka_gripper/gripper_action, joints: [fr3_finger_joint1]}
cameras:
  head_camera:
    topic: /camera/color/image_raw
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
  urdf: franka.urdf
  home: {fr3_joint2: -0.1, fr3_joint4: -2.3, fr3_joint6: 2.2, fr3_joint7: 0.785, fr3_finger_joint1: 0.032}
