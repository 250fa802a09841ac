<?xml version="1.0"?>
<package format="3">
  <name>control_msgs</name>
  <version>0.1.0</version>
  <description>The two gripper actions of ros2_control, for the pip build.</description>
  <maintainer email="maintainers@wsp.example">wsp developers</maintainer>
  <license>Apache-2.0</license>

  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
