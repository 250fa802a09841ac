<?xml version="1.0"?>
<!-- Each link is a box that lies along its own x axis. -->
<robot name="desk_arm">
  <material name="teal"><color rgba="0.05 0.35 0.4 1"/></material>
  <material name="steel"><color rgba="0.6 0.6 0.62 1"/></material>
  <link name="base">
    <visual><origin xyz="0 0 0.04"/><geometry><box size="0.1 0.1 0.08"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0.04"/><geometry><box size="0.1 0.1 0.08"/></geometry></collision>
  </link>
  <link name="turret">
    <visual><origin xyz="0 0 0.05"/><geometry><box size="0.06 0.06 0.1"/></geometry><material name="teal"/></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><box size="0.06 0.06 0.1"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <visual><origin xyz="0.12 0 0"/><geometry><box size="0.24 0.04 0.04"/></geometry><material name="teal"/></visual>
    <collision><origin xyz="0.12 0 0"/><geometry><box size="0.24 0.04 0.04"/></geometry></collision>
  </link>
  <link name="forearm">
    <visual><origin xyz="0.06 0 0"/><geometry><box size="0.12 0.035 0.035"/></geometry><material name="teal"/></visual>
    <collision><origin xyz="0.06 0 0"/><geometry><box size="0.12 0.035 0.035"/></geometry></collision>
  </link>
  <link name="cuff">
    <visual><origin xyz="0.06 0 0"/><geometry><box size="0.12 0.03 0.03"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0.06 0 0"/><geometry><box size="0.12 0.03 0.03"/></geometry></collision>
  </link>
  <link name="knuckle">
    <visual><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.035 0.035"/></geometry><material name="teal"/></visual>
    <collision><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.035 0.035"/></geometry></collision>
  </link>
  <link name="hand">
    <visual><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.1 0.03"/></geometry><material name="teal"/></visual>
    <collision><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.1 0.03"/></geometry></collision>
  </link>
  <link name="left_finger">
    <visual><origin xyz="0.0325 0.004 0"/><geometry><box size="0.065 0.008 0.02"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0.0325 0.004 0"/><geometry><box size="0.065 0.008 0.02"/></geometry></collision>
  </link>
  <link name="right_finger">
    <visual><origin xyz="0.0325 -0.004 0"/><geometry><box size="0.065 0.008 0.02"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0.0325 -0.004 0"/><geometry><box size="0.065 0.008 0.02"/></geometry></collision>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" effort="40" velocity="2.5"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="40" velocity="2.5"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0.24 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="40" velocity="2.5"/>
  </joint>
  <joint name="forearm_roll" type="revolute">
    <parent link="forearm"/><child link="cuff"/><origin xyz="0.12 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-2.6" upper="2.6" effort="40" velocity="2.5"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="cuff"/><child link="knuckle"/><origin xyz="0.12 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="40" velocity="2.5"/>
  </joint>
  <joint name="hand_roll" type="revolute">
    <parent link="knuckle"/><child link="hand"/><origin xyz="0.04 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-2.6" upper="2.6" effort="40" velocity="2.5"/>
  </joint>
  <joint name="finger" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0.04 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="40" velocity="2.5"/>
  </joint>
  <joint name="other_finger" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0.04 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.04" upper="0" effort="40" velocity="2.5"/><mimic joint="finger" multiplier="-1"/>
  </joint>
</robot>
