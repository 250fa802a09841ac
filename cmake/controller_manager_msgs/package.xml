<?xml version="1.0"?>
<package format="3">
  <name>controller_manager_msgs</name>
  <version>0.1.0</version>
  <description>The controller manager's activity message, for the pip build.</description>
  <maintainer email="maintainers@wsp.example">wsp developers</maintainer>
  <license>Apache-2.0</license>

  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
