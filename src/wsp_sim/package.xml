<?xml version="1.0"?>
<package format="3">
  <name>wsp_sim</name>
  <version>0.1.0</version>
  <description>SAPIEN worlds, tasks and rendering for wsp.</description>
  <maintainer email="maintainers@wsp.example">wsp developers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>wsp_core</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <!-- requirements-jazzy.txt has the versions, and the libraries that rosdep lacks. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
