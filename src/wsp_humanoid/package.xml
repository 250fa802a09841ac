<?xml version="1.0"?>
<package format="3">
  <name>wsp_humanoid</name>
  <version>0.1.0</version>
  <description>Whole-body teleoperation of a humanoid, free of ROS.</description>
  <maintainer email="maintainers@wsp.example">wsp developers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <exec_depend>wsp_core</exec_depend>
  <exec_depend>wsp_data</exec_depend>
  <exec_depend>wsp_sim</exec_depend>
  <!-- requirements-jazzy.txt has the versions, and the libraries that rosdep lacks. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
