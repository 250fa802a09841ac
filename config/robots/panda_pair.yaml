# Two Franka Emika Pandas side by side, to simulate with --embodiment panda_pair.
# panda.yaml explains the values.
name: panda_pair
parts:
  - urdf: &model package://example-robot-data/robots/panda_description/urdf/panda.urdf
    prefix: left_
    base: {xyz_m: [-0.32, 0, 0], rpy_rad: [0, 0, 1.5708]}
  - urdf: *model
    prefix: right_
    base: {xyz_m: [0.32, 0, 0], rpy_rad: [0, 0, 1.5708]}
table_height_m: 0.0
arms:
  left:
    joints: &left
      [left_panda_joint1, left_panda_joint2, left_panda_joint3, left_panda_joint4,
       left_panda_joint5, left_panda_joint6, left_panda_joint7]
    tool: {link: left_panda_hand_tcp, rpy_rad: [3.1416, -1.5708, 0]}
    gripper: {joint: left_panda_finger_joint1, closed: 0.0, open: 0.04}
  right:
    joints: &right
      [right_panda_joint1, right_panda_joint2, right_panda_joint3, right_panda_joint4,
       right_panda_joint5, right_panda_joint6, right_panda_joint7]
    tool: {link: right_panda_hand_tcp, rpy_rad: [3.1416, -1.5708, 0]}
    gripper: {joint: right_panda_finger_joint1, closed: 0.0, open: 0.04}
controllers:
  - {type: joint_trajectory, topic: /left_arm_controller/joint_trajectory, joints: *left}
  - {type: joint_trajectory, topic: /right_arm_controller/joint_trajectory, joints: *right}
  - {type: gripper_action, topic: /left_hand_controller/gripper_cmd, joints: [left_panda_finger_joint1]}
  - {type: gripper_action, topic: /right_hand_controller/gripper_cmd, joints: [right_panda_finger_joint1]}
cameras:
  head_camera:
    topic: /camera/camera/color/image_raw
    optical_pose: {xyz_m: [0, -0.06, 0.5], look_at_m: [0, 0.46, 0.04]}
    fovy_deg: 50
  left_camera:
    optical_pose: {link: left_tool, xyz_m: [-0.085, 0, 0.07], look_at_m: [0.1, 0, 0]}
    fovy_deg: 70
  right_camera:
    optical_pose: {link: right_tool, xyz_m: [-0.085, 0, 0.07], look_at_m: [0.1, 0, 0]}
    fovy_deg: 70
limits:
  max_joint_speed_rad_s: 2.0
  max_joint_accel_rad_s2: 15.0
  table_clearance_m: 0.01  # The fingers reach 9 mm past the tool.
  arm_clearance_m: 0.13
simulation:
  origin_m: [0, -0.54]
  home:
    {left_panda_joint1: -0.2, left_panda_joint2: -0.1229, left_panda_joint4: -2.7222,
     left_panda_joint6: 2.5993, left_panda_joint7: 0.5854,
     right_panda_joint1: 0.2, right_panda_joint2: -0.1229, right_panda_joint4: -2.7222,
     right_panda_joint6: 2.5993, right_panda_joint7: 0.9854}
