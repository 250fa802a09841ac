# A Franka Research 3 with its hand, under franka_ros2.
#
# The hand aborts a grasp that ends more than 5 mm from its goal, and may then let go. Before you
# grasp anything, set default_grasp_epsilon's inner and outer to 0.08 in franka_gripper_node.yaml.
# In older releases the hand's two names begin with /fr3_gripper.
name: franka
launch: ros2 launch franka_fr3_moveit_config moveit.launch.py robot_ip:=ADDRESS load_gripper:=true
# Not /joint_states, which is a copy at 30 Hz that goes on when the driver dies.
joint_state_topics: [/franka/joint_states, /franka_gripper/joint_states]
base: {rpy_rad: [0, 0, 1.5708]}  # So that its x is the console's "away".
table_height_m: 0.0
arms:
  left:
    joints: &arm [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
    tool: {link: fr3_hand_tcp, rpy_rad: [0, -1.5708, 0]}
    # A little under 0.04, as the hand aborts a goal beyond the width that it found when homing.
    gripper: {joint: fr3_finger_joint1, closed: 0.0, open: 0.0395}
controllers:
  # It drives by effort, so the wrist needs a lead before it overcomes its friction.
  - {type: joint_trajectory, topic: /fr3_arm_controller/joint_trajectory, joints: *arm, slack_rad: 0.02}
  - {type: gripper_action, topic: /franka_gripper/gripper_action, joints: [fr3_finger_joint1]}
cameras:
  head_camera:
    topic: /camera/camera/color/image_raw  # A RealSense. Many D405s have image_rect_raw instead.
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
  home: {fr3_joint2: -0.1, fr3_joint4: -2.3, fr3_joint6: 2.2, fr3_joint7: 0.785, fr3_finger_joint1: 0.0316}
