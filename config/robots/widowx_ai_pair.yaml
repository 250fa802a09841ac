# Two Trossen WidowX AI arms that stand on the table, under trossen_arm_ros.
#
# Trossen's launch file uses mock hardware until you edit it. Its gripper controllers abort a
# grasp unless you give them allow_stalling: true.
name: widowx_ai_pair
launch: ros2 launch trossen_arm_bringup dual_trossen_arm.launch.py
parts:  # Placed as in that launch file. Measure yours, as this is what keeps the arms apart.
  - {urdf: "builtin:widowx_ai", prefix: trossen_arm_1/, base: {xyz_m: [0, -0.25, 0]}}
  - {urdf: "builtin:widowx_ai", prefix: trossen_arm_2/, base: {xyz_m: [0, 0.25, 0]}}
joint_state_topics: [/trossen_arm_1/joint_states, /trossen_arm_2/joint_states]
base: {rpy_rad: [0, 0, 1.5708]}  # So that their x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: &left
      [trossen_arm_2/joint_0, trossen_arm_2/joint_1, trossen_arm_2/joint_2,
       trossen_arm_2/joint_3, trossen_arm_2/joint_4, trossen_arm_2/joint_5]
    tool: {link: trossen_arm_2/ee_gripper_link}
    gripper: {joint: &left_fingers trossen_arm_2/left_carriage_joint, closed: 0.0, open: 0.04}
  right:
    joints: &right
      [trossen_arm_1/joint_0, trossen_arm_1/joint_1, trossen_arm_1/joint_2,
       trossen_arm_1/joint_3, trossen_arm_1/joint_4, trossen_arm_1/joint_5]
    tool: {link: trossen_arm_1/ee_gripper_link}
    gripper: {joint: &right_fingers trossen_arm_1/left_carriage_joint, closed: 0.0, open: 0.04}
controllers:
  - {type: joint_trajectory, topic: /trossen_arm_2/arm_controller/joint_trajectory, joints: *left}
  - {type: joint_trajectory, topic: /trossen_arm_1/arm_controller/joint_trajectory, joints: *right}
  - {type: parallel_gripper_action, topic: /trossen_arm_2/gripper_controller/gripper_cmd, joints: [*left_fingers], preempts: true}
  - {type: parallel_gripper_action, topic: /trossen_arm_1/gripper_controller/gripper_cmd, joints: [*right_fingers], preempts: true}
cameras:
  head_camera:
    topic: /camera/camera/color/image_raw  # A RealSense. Many D405s have image_rect_raw instead.
    # Measure yours, or remove this and do without depth cues.
    optical_pose: {xyz_m: [0, -0.4, 0.65], rpy_rad: [-2.2, 0, 0]}
limits:
  max_joint_speed_rad_s: 1.5
  max_joint_accel_rad_s2: 8.0
  max_tool_speed_m_s: 0.25
  workspace_min_m: [-0.8, 0.1, 0.0]
  workspace_max_m: [0.8, 0.7, 0.7]
  table_clearance_m: 0.005
  lag_s: 0.2
tasks:
  stack_blocks_two: Stack the green block on the red block.
mock:
  home:
    {trossen_arm_1/joint_1: 1.4, trossen_arm_1/joint_2: 1.1, trossen_arm_1/joint_3: -0.9, trossen_arm_1/left_carriage_joint: 0.032,
     trossen_arm_2/joint_1: 1.4, trossen_arm_2/joint_2: 1.1, trossen_arm_2/joint_3: -0.9, trossen_arm_2/left_carriage_joint: 0.032}
