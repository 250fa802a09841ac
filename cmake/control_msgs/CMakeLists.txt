cmake_minimum_required(VERSION 3.20)
project(control_msgs)

find_package(sensor_msgs REQUIRED)
rosidl_generate_interfaces(${PROJECT_NAME}
  msg/GripperCommand.msg action/GripperCommand.action action/ParallelGripperCommand.action
  DEPENDENCIES sensor_msgs)
ament_package()
