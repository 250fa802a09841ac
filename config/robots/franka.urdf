<?xml version="1.0"?>
<!-- For the mock only: the FR3's nominal kinematics, with simple fingers. -->
<robot name="fr3">
  <link name="fr3_link0"/>
  <link name="fr3_link1">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="fr3_joint1" type="revolute">
    <parent link="fr3_link0"/><child link="fr3_link1"/><origin xyz="0 0 0.333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.7437" upper="2.7437" velocity="2.62" effort="100"/>
  </joint>
  <link name="fr3_link2">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="fr3_joint2" type="revolute">
    <parent link="fr3_link1"/><child link="fr3_link2"/><origin xyz="0 0 0" rpy="-1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.7837" upper="1.7837" velocity="2.62" effort="100"/>
  </joint>
  <link name="fr3_link3">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="fr3_joint3" type="revolute">
    <parent link="fr3_link2"/><child link="fr3_link3"/><origin xyz="0 -0.316 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.9007" upper="2.9007" velocity="2.62" effort="100"/>
  </joint>
  <link name="fr3_link4">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="fr3_joint4" type="revolute">
    <parent link="fr3_link3"/><child link="fr3_link4"/><origin xyz="0.0825 0 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.0421" upper="-0.1518" velocity="2.62" effort="100"/>
  </joint>
  <link name="fr3_link5">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="fr3_joint5" type="revolute">
    <parent link="fr3_link4"/><child link="fr3_link5"/><origin xyz="-0.0825 0.384 0" rpy="-1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8065" upper="2.8065" velocity="5.26" effort="100"/>
  </joint>
  <link name="fr3_link6">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="fr3_joint6" type="revolute">
    <parent link="fr3_link5"/><child link="fr3_link6"/><origin xyz="0 0 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="0.5445" upper="4.5169" velocity="4.18" effort="100"/>
  </joint>
  <link name="fr3_link7">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="fr3_joint7" type="revolute">
    <parent link="fr3_link6"/><child link="fr3_link7"/><origin xyz="0.088 0 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.0159" upper="3.0159" velocity="5.26" effort="100"/>
  </joint>
  <link name="fr3_hand"/>
  <joint name="fr3_hand_joint" type="fixed">
    <parent link="fr3_link7"/><child link="fr3_hand"/><origin xyz="0 0 0.107" rpy="0 0 -0.7853981634"/>
  </joint>
  <link name="fr3_palm"/>
  <joint name="fr3_palm_joint" type="fixed">
    <parent link="fr3_hand"/><child link="fr3_palm"/><origin xyz="0 0 0.0584" rpy="0 0 0"/>
  </joint>
  <link name="fr3_leftfinger">
    <inertial><mass value="0.1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.005 0.025"/><geometry><box size="0.02 0.01 0.05"/></geometry></visual>
    <collision><origin xyz="0 0.005 0.025"/><geometry><box size="0.02 0.01 0.05"/></geometry></collision>
  </link>
  <joint name="fr3_finger_joint1" type="prismatic">
    <parent link="fr3_palm"/><child link="fr3_leftfinger"/><origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="100"/>
  </joint>
  <link name="fr3_rightfinger">
    <inertial><mass value="0.1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.005 0.025"/><geometry><box size="0.02 0.01 0.05"/></geometry></visual>
    <collision><origin xyz="0 -0.005 0.025"/><geometry><box size="0.02 0.01 0.05"/></geometry></collision>
  </link>
  <joint name="fr3_finger_joint2" type="prismatic">
    <parent link="fr3_palm"/><child link="fr3_rightfinger"/><origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="100"/>
    <mimic joint="fr3_finger_joint1"/>
  </joint>
  <link name="fr3_hand_tcp"/>
  <joint name="fr3_hand_tcp_joint" type="fixed">
    <parent link="fr3_palm"/><child link="fr3_hand_tcp"/><origin xyz="0 0 0.045" rpy="0 0 0"/>
  </joint>
</robot>
