<?xml version="1.0"?>
<!-- A box with a lid, which is hinged along its right side and stays open under its own weight. -->
<robot name="chest">
  <material name="card"><color rgba="0.5 0.3 0.13 1"/></material>
  <material name="paint"><color rgba="0.55 0.08 0.06 1"/></material>
  <link name="body">
    <visual><origin xyz="0 0 0.002"/><geometry><box size="0.14 0.12 0.004"/></geometry><material name="card"/></visual>
    <collision><origin xyz="0 0 0.002"/><geometry><box size="0.14 0.12 0.004"/></geometry></collision>
    <visual><origin xyz="-0.068 0 0.024"/><geometry><box size="0.004 0.12 0.04"/></geometry><material name="card"/></visual>
    <collision><origin xyz="-0.068 0 0.024"/><geometry><box size="0.004 0.12 0.04"/></geometry></collision>
    <visual><origin xyz="0.068 0 0.024"/><geometry><box size="0.004 0.12 0.04"/></geometry><material name="card"/></visual>
    <collision><origin xyz="0.068 0 0.024"/><geometry><box size="0.004 0.12 0.04"/></geometry></collision>
    <visual><origin xyz="0 -0.058 0.024"/><geometry><box size="0.132 0.004 0.04"/></geometry><material name="card"/></visual>
    <collision><origin xyz="0 -0.058 0.024"/><geometry><box size="0.132 0.004 0.04"/></geometry></collision>
    <visual><origin xyz="0 0.058 0.024"/><geometry><box size="0.132 0.004 0.04"/></geometry><material name="card"/></visual>
    <collision><origin xyz="0 0.058 0.024"/><geometry><box size="0.132 0.004 0.04"/></geometry></collision>
  </link>
  <link name="lid">
    <inertial>
      <origin xyz="-0.07 0 0.002"/>
      <mass value="0.03"/>
      <inertia ixx="3.6e-5" iyy="4.9e-5" izz="8.5e-5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.07 0 0.002"/><geometry><box size="0.14 0.12 0.004"/></geometry><material name="paint"/></visual>
    <collision><origin xyz="-0.07 0 0.002"/><geometry><box size="0.14 0.12 0.004"/></geometry></collision>
  </link>
  <joint name="hinge" type="revolute">
    <parent link="body"/>
    <child link="lid"/>
    <origin xyz="0.07 0 0.044"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="1.9" effort="1" velocity="10"/>
    <dynamics damping="0.002"/>
  </joint>
</robot>
