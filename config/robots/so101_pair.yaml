# Two SO-101 followers side by side. Simulate them with --embodiment so101_pair, or drive them
# through LeRobot with --robot and a copy of this file. so101.yaml explains the values.
name: so101_pair
parts:
  - urdf: &model package://example-robot-data/robots/so_arm_description/urdf/so101.urdf
    prefix: left_
    base: {xyz_m: [-0.17, 0, 0], rpy_rad: [0, 0, 1.5708]}
  - urdf: *model
    prefix: right_
    base: {xyz_m: [0.17, 0, 0], rpy_rad: [0, 0, 1.5708]}
table_height_m: 0.0
arms:
  left:
    joints: [left_shoulder_pan, left_shoulder_lift, left_elbow_flex, left_wrist_flex, left_wrist_roll]
    tool: {link: left_gripper_frame_link, xyz_m: [-0.028, 0, -0.012], rpy_rad: [-1.5708, -1.5708, 0]}
    gripper: {joint: left_gripper, closed: -0.174, open: 1.745}
  right:
    joints: [right_shoulder_pan, right_shoulder_lift, right_elbow_flex, right_wrist_flex, right_wrist_roll]
    tool: {link: right_gripper_frame_link, xyz_m: [-0.028, 0, -0.012], rpy_rad: [-1.5708, -1.5708, 0]}
    gripper: {joint: right_gripper, closed: -0.174, open: 1.745}
cameras:
  head_camera:
    lerobot_key: left_front
    optical_pose: {xyz_m: [0, -0.14, 0.48], look_at_m: [0, 0.24, 0.02]}
    fovy_deg: 50
  left_camera:
    optical_pose: {link: left_tool, xyz_m: [-0.085, 0, 0.06], look_at_m: [0.04, 0, 0]}
    fovy_deg: 70
  right_camera:
    optical_pose: {link: right_tool, xyz_m: [-0.085, 0, 0.06], look_at_m: [0.04, 0, 0]}
    fovy_deg: 70
limits:
  max_joint_speed_rad_s: 2.0
  max_joint_accel_rad_s2: 15.0
  max_tool_speed_m_s: 0.3
  table_clearance_m: 0.019  # The fingers reach 18 mm past the tool.
  arm_clearance_m: 0.06
  hand_width_m: 0.06
  hand_back_m: 0.06
  singular_slow: 0.012  # A small arm moves its tool little for each radian, wherever it is.
  singular_stop: 0.004
  lag_s: 0.2
simulation:
  origin_m: [0, -0.35]
  grip_force_n: 8  # Squeezed harder, round things slip out of its one hinged jaw.
  home:
    {left_shoulder_lift: -0.783, left_elbow_flex: 0.611, left_wrist_flex: 1.307, left_wrist_roll: -1.522,
     right_shoulder_lift: -0.783, right_elbow_flex: 0.611, right_wrist_flex: 1.307, right_wrist_roll: -1.522}
lerobot:
  type: bi_so_follower
  options:
    id: my_followers
    left_arm_config:
      port: /dev/ttyACM0
      use_degrees: true
      disable_torque_on_disconnect: false
      cameras:
        front: {type: opencv, index_or_path: 0, width: 640, height: 480, fps: 30}
    right_arm_config: {port: /dev/ttyACM1, use_degrees: true, disable_torque_on_disconnect: false}
  joints:
    left_shoulder_pan.pos: {joint: left_shoulder_pan, degrees: true}
    left_shoulder_lift.pos: {joint: left_shoulder_lift, degrees: true}
    left_elbow_flex.pos: {joint: left_elbow_flex, degrees: true}
    left_wrist_flex.pos: {joint: left_wrist_flex, degrees: true}
    left_wrist_roll.pos: {joint: left_wrist_roll, degrees: true}
    left_gripper.pos: {joint: left_gripper, scale: 0.01919, offset: -0.174}
    right_shoulder_pan.pos: {joint: right_shoulder_pan, degrees: true}
    right_shoulder_lift.pos: {joint: right_shoulder_lift, degrees: true}
    right_elbow_flex.pos: {joint: right_elbow_flex, degrees: true}
    right_wrist_flex.pos: {joint: right_wrist_flex, degrees: true}
    right_wrist_roll.pos: {joint: right_wrist_roll, degrees: true}
    right_gripper.pos: {joint: right_gripper, scale: 0.01919, offset: -0.174}
