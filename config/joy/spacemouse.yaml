# A 3Dconnexion SpaceMouse, as spacenav_node publishes it. Remap its spacenav/joy to joy.
frame: world
deadzone: 0.1
channels:
  # Full deflection reads about 0.68.
  forward: [{axis: 0, scale: 1.46}]
  left: [{axis: 1, scale: 1.46}]
  up: [{axis: 2, scale: 1.46}]
  roll: [{axis: 3, scale: 1.46}]
  pitch: [{axis: 4, scale: 1.46}]
  yaw: [{axis: 5, scale: 1.46}]
  open: [{button: 0, scale: -1}, {button: 1}]
