# Any pad through ROS's game_controller_node, whose order is the same for every device.
# Sticks read +1 forward and left.
frame: world
deadzone: 0.12
switch_arm_button: 3  # Y
stop_button: 4        # Back
channels:
  forward: [{axis: 1}]
  left: [{axis: 0}]
  up: [{axis: 3}]
  yaw: [{axis: 2}]
  # The D-pad is four buttons: up, down, left and right.
  pitch: [{button: 11}, {button: 12, scale: -1}]
  roll: [{button: 13, scale: -1}, {button: 14}]
  # The triggers run from 0 to -1. The right one closes.
  open: [{axis: 5}, {axis: 4, scale: -1}]
