# An SO-101 leader arm, for the robot so101, real or simulated. Copy this, and give it your port and id.
type: so101_leader
options:
  port: /dev/ttyACM1
  id: my_leader  # As given to lerobot-calibrate.
  use_degrees: true
joints:
  shoulder_pan.pos: {joint: shoulder_pan, degrees: true}
  shoulder_lift.pos: {joint: shoulder_lift, degrees: true}
  elbow_flex.pos: {joint: elbow_flex, degrees: true}
  wrist_flex.pos: {joint: wrist_flex, degrees: true}
  wrist_roll.pos: {joint: wrist_roll, degrees: true}
  gripper.pos: {joint: gripper, scale: 0.01919, offset: -0.174}  # From 0 (closed) to 100 (open).
