# The pip build: the messages and config/, installed into the environment's prefix.
cmake_minimum_required(VERSION 3.20)
project(wsp NONE)

set(CMAKE_PROJECT_INCLUDE "${CMAKE_CURRENT_SOURCE_DIR}/ros_wheels.cmake")
set(BUILD_TESTING OFF)
add_subdirectory(../src/wsp_msgs wsp_msgs)

# ros2_control has no wheels, so these declare the few of its types that the robot bridge uses.
# Their names and fields must stay as they are upstream, or DDS will not match them.
add_subdirectory(control_msgs)
add_subdirectory(controller_manager_msgs)

install(DIRECTORY ../config DESTINATION share/wsp)
