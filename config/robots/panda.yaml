# A Franka Emika Panda with its hand. Simulate it with --embodiment panda.
#
# Its model comes with the `arms` extra. The topics are examples: before you drive a real one with
# --robot, check a copy of this file with wsp doctor, and take slower limits, as franka.yaml has.
name: panda
urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
base: {rpy_rad: [0, 0, 1.5708]}  # So that its x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: &arm [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
    tool: {link: panda_hand_tcp, rpy_rad: [3.1416, -1.5708, 0]}
    gripper: {joint: panda_finger_joint1, closed: 0.0, open: 0.04}
controllers:
  - {type: joint_trajectory, topic: /panda_arm_controller/joint_trajectory, joints: *arm}
  - {type: gripper_action, topic: /panda_hand_controller/gripper_cmd, joints: [panda_finger_joint1]}
cameras:
  head_camera:  # To one side, as the arm would hide the table from behind.
    topic: /camera/camera/color/image_raw
    optical_pose: {xyz_m: [0.2, -0.02, 0.44], look_at_m: [-0.02, 0.44, 0.05]}
    fovy_deg: 52
  left_camera:  # It has no topic, so it is only simulated.
    optical_pose: {link: left_tool, xyz_m: [-0.085, 0, 0.07], look_at_m: [0.1, 0, 0]}
    fovy_deg: 70
limits:
  max_joint_speed_rad_s: 2.0
  max_joint_accel_rad_s2: 15.0
  table_clearance_m: 0.01  # The fingers reach 9 mm past the tool.
simulation:
  origin_m: [0, -0.54]
  home: {panda_joint2: -0.1229, panda_joint4: -2.7222, panda_joint6: 2.5993, panda_joint7: 0.7854}
