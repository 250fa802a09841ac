cmake_minimum_required(VERSION 3.20)
project(wsp_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

# The definitions live at the top of the workspace.
get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}/../.." REALPATH)
file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/msg/*.msg" "${root}/srv/*.srv")
list(TRANSFORM interfaces PREPEND "${root}:")

rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
