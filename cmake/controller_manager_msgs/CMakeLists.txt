cmake_minimum_required(VERSION 3.20)
project(controller_manager_msgs)

find_package(lifecycle_msgs REQUIRED)
find_package(std_msgs REQUIRED)
rosidl_generate_interfaces(${PROJECT_NAME}
  msg/ControllerManagerActivity.msg msg/NamedLifecycleState.msg
  DEPENDENCIES lifecycle_msgs std_msgs)
ament_package()
