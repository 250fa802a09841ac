# An SO-101 follower. Simulate it with --embodiment so101, or drive it through LeRobot with
# --robot and a copy of this file that has your port, id and cameras.
#
# Its model comes with the `arms` extra. It has five joints, so its tool's yaw follows its position.
name: so101
urdf: package://example-robot-data/robots/so_arm_description/urdf/so101.urdf
base: {rpy_rad: [0, 0, 1.5708]}  # So that its x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll]
    # Between the pads, where something 5 cm wide just clears the fixed finger.
    tool: {link: gripper_frame_link, xyz_m: [-0.028, 0, -0.012], rpy_rad: [-1.5708, -1.5708, 0]}
    gripper: {joint: gripper, closed: -0.174, open: 1.745}
cameras:  # Measure yours.
  head_camera:
    lerobot_key: front
    optical_pose: {xyz_m: [-0.26, -0.08, 0.28], look_at_m: [-0.03, 0.23, 0.05]}
    fovy_deg: 50
  left_camera:  # It has no lerobot_key, so it is only simulated.
    optical_pose: {link: left_tool, xyz_m: [-0.085, 0, 0.06], look_at_m: [0.04, 0, 0]}
    fovy_deg: 70
limits:
  max_joint_speed_rad_s: 2.0
  max_joint_accel_rad_s2: 15.0
  max_tool_speed_m_s: 0.3
  table_clearance_m: 0.019  # The fingers reach 18 mm past the tool.
  hand_width_m: 0.06
  hand_back_m: 0.06
  singular_slow: 0.012  # A small arm moves its tool little for each radian, wherever it is.
  singular_stop: 0.004
  lag_s: 0.2
simulation:
  origin_m: [0, -0.33]
  grip_force_n: 8  # Squeezed harder, round things slip out of its one hinged jaw.
  home: {shoulder_lift: -0.783, elbow_flex: 0.611, wrist_flex: 1.307, wrist_roll: -1.522}
lerobot:
  type: so101_follower
  options:
    port: /dev/ttyACM0
    id: my_follower  # As given to lerobot-calibrate.
    use_degrees: true
    disable_torque_on_disconnect: false  # Or the arm would drop when wsp stops.
    cameras:
      front: {type: opencv, index_or_path: 0, width: 640, height: 480, fps: 30}
  joints:
    shoulder_pan.pos: {joint: shoulder_pan, degrees: true}
    shoulder_lift.pos: {joint: shoulder_lift, degrees: true}
    elbow_flex.pos: {joint: elbow_flex, degrees: true}
    wrist_flex.pos: {joint: wrist_flex, degrees: true}
    wrist_roll.pos: {joint: wrist_roll, degrees: true}
    gripper.pos: {joint: gripper, scale: 0.01919, offset: -0.174}  # From 0 (closed) to 100 (open).
