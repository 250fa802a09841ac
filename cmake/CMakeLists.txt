# The pip build: wsp_msgs and config/, installed into the environment's prefix.
cmake_minimum_required(VERSION 3.20)
project(wsp NONE)

set(CMAKE_PROJECT_wsp_msgs_INCLUDE "${CMAKE_CURRENT_SOURCE_DIR}/ros_wheels.cmake")
set(BUILD_TESTING OFF)
add_subdirectory(../src/wsp_msgs wsp_msgs)

install(DIRECTORY ../config DESTINATION share/wsp)
