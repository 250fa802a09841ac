# The pip build: the messages, config/ and the robot's model, installed into the environment's prefix.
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

# The model's own package would bring MuJoCo. Its metadata has the licence and the version, and is
# renamed because a wheel leaves out any dist-info but its own.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -c
    "from importlib.metadata import distribution; print(distribution('trossen-arm-sim').locate_file(''))"
  OUTPUT_VARIABLE site OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(GLOB model_info "${site}/trossen_arm_sim-*.dist-info")
install(FILES "${model_info}/METADATA" "${model_info}/licenses/LICENSE"
  DESTINATION share/wsp/models/trossen_arm_sim.egg-info)
install(DIRECTORY "${site}/trossen_arm_sim/assets" DESTINATION share/wsp/models/trossen_arm_sim)
