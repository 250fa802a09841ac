# A wired Xbox pad, as ROS's joy_node numbers it. Sticks read +1 forward and left.
# Other pads, wireless ones too, may have another order: use game_controller for those.
frame: world
deadzone: 0.12
switch_arm_button: 3  # Y
stop_button: 6        # Back
channels:
  forward: [{axis: 1}]
  left: [{axis: 0}]
  up: [{axis: 4}]
  yaw: [{axis: 3}]
  roll: [{axis: 6, scale: -1}]
  pitch: [{axis: 7}]
  # The triggers run from +1 to -1. The right one closes.
  open: [{axis: 5, rest: 1, scale: 0.5}, {axis: 2, rest: 1, scale: -0.5}]
