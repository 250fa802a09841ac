# What `--robot mock` rehearses with when no config is named: the built-in world's two arms.
name: widowx_ai_pair
urdf: builtin:widowx_ai_pair
table_height_m: 0.74
arms:
  left:
    joints: &left [left_joint_0, left_joint_1, left_joint_2, left_joint_3, left_joint_4, left_joint_5]
    tool: {link: left_tool}
    gripper: {joint: left_left_carriage_joint, closed: 0.0, open: 0.044}
  right:
    joints: &right [right_joint_0, right_joint_1, right_joint_2, right_joint_3, right_joint_4, right_joint_5]
    tool: {link: right_tool}
    gripper: {joint: right_left_carriage_joint, closed: 0.0, open: 0.044}
controllers:
  - {type: joint_trajectory, topic: /left_arm_controller/joint_trajectory, joints: *left}
  - {type: joint_trajectory, topic: /right_arm_controller/joint_trajectory, joints: *right}
  - {type: forward_position, topic: /left_gripper_controller/commands, joints: [left_left_carriage_joint]}
  - {type: forward_position, topic: /right_gripper_controller/commands, joints: [right_left_carriage_joint]}
cameras:
  head_camera:
    topic: /head_camera/image_raw
    optical_pose: {link: head_camera_optical_frame}
limits:
  max_joint_speed_rad_s: 1.5
  max_joint_accel_rad_s2: 8.0
  max_tool_speed_m_s: 0.25
  table_clearance_m: 0.005
  lag_s: 0.2
tasks:
  stack_blocks_two: Stack the green block on the red block.
mock:
  home:
    {left_joint_0: -0.33, left_joint_1: 1.66, left_joint_2: 1.03, left_joint_3: -0.94, left_joint_5: -0.33,
     right_joint_0: 0.33, right_joint_1: 1.66, right_joint_2: 1.03, right_joint_3: -0.94, right_joint_5: 0.33,
     left_left_carriage_joint: 0.035, right_left_carriage_joint: 0.035}
