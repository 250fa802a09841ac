<?xml version="1.0"?>
<!-- For the mock only: the UR5e's nominal kinematics, with a simple stand-in for the gripper. -->
<robot name="ur5e">
  <link name="base_link"/>
  <link name="base_link_inertia"/>
  <joint name="base_joint" type="fixed">
    <parent link="base_link"/><child link="base_link_inertia"/><origin xyz="0 0 0" rpy="0 0 3.1415926536"/>
  </joint>
  <link name="shoulder_link">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link_inertia"/><child link="shoulder_link"/><origin xyz="0 0 0.1625" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.14" effort="100"/>
  </joint>
  <link name="upper_arm_link">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/><origin xyz="0 0 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.14" effort="100"/>
  </joint>
  <link name="forearm_link">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/><child link="forearm_link"/><origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.1416" upper="3.1416" velocity="3.14" effort="100"/>
  </joint>
  <link name="wrist_1_link">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/><child link="wrist_1_link"/><origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.14" effort="100"/>
  </joint>
  <link name="wrist_2_link">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/><child link="wrist_2_link"/><origin xyz="0 -0.0997 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.14" effort="100"/>
  </joint>
  <link name="wrist_3_link">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/><child link="wrist_3_link"/><origin xyz="0 0.0996 0" rpy="1.5707963268 3.1415926536 3.1415926536"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.14" effort="100"/>
  </joint>
  <link name="tool0"/>
  <joint name="tool0_joint" type="fixed">
    <parent link="wrist_3_link"/><child link="tool0"/><origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>
  <link name="palm"/>
  <joint name="palm_joint" type="fixed">
    <parent link="tool0"/><child link="palm"/><origin xyz="0 0 0.09" rpy="0 0 0"/>
  </joint>
  <link name="left_finger">
    <inertial><mass value="0.1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.035"/><geometry><box size="0.008 0.02 0.07"/></geometry></visual>
    <collision><origin xyz="0 0 0.035"/><geometry><box size="0.008 0.02 0.07"/></geometry></collision>
  </link>
  <joint name="robotiq_85_left_knuckle_joint" type="revolute">
    <parent link="palm"/><child link="left_finger"/><origin xyz="0.05 0 0" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.8" velocity="2" effort="100"/>
  </joint>
  <link name="right_finger">
    <inertial><mass value="0.1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.035"/><geometry><box size="0.008 0.02 0.07"/></geometry></visual>
    <collision><origin xyz="0 0 0.035"/><geometry><box size="0.008 0.02 0.07"/></geometry></collision>
  </link>
  <joint name="robotiq_85_right_knuckle_joint" type="revolute">
    <parent link="palm"/><child link="right_finger"/><origin xyz="-0.05 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.8" velocity="2" effort="100"/>
    <mimic joint="robotiq_85_left_knuckle_joint"/>
  </joint>
</robot>
