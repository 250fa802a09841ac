# A Universal Robots UR5e with a Robotiq 2F-85, under ur_robot_driver and ros2_robotiq_gripper.
#
# UR's own description has no gripper. Give the launch file a description_file that mounts the
# robotiq_gripper macro on tool0, and add robotiq_gripper_controller to its controllers.
name: ur5e
launch: >-
  ros2 launch ur_robot_driver ur_control.launch.py ur_type:=ur5e robot_ip:=ADDRESS
  initial_joint_controller:=forward_position_controller, with a Robotiq 2F-85 added to its description
  and its controllers. For the arm alone, use the config ur5e_arm
base: {rpy_rad: [0, 0, 1.5708]}  # So that its x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: &arm [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    tool: {link: tool0, xyz_m: [0, 0, 0.16], rpy_rad: [0, -1.5708, 1.5708]}
    gripper: {joint: robotiq_85_left_knuckle_joint, closed: 0.79, open: 0.0}
controllers:
  - {type: forward_position, topic: /forward_position_controller/commands, joints: *arm}
  - {type: parallel_gripper_action, topic: /robotiq_gripper_controller/gripper_cmd, joints: [robotiq_85_left_knuckle_joint], preempts: true}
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
  home: {shoulder_lift_joint: -1.57, elbow_joint: 1.75, wrist_1_joint: -1.75, wrist_2_joint: -1.57, robotiq_85_left_knuckle_joint: 0.16}
