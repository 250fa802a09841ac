# A made-up arm of six joints. It has no camera of its own, so it gets the usual head camera.
name: desk_arm
urdf: desk_arm.urdf
base: {rpy_rad: [0, 0, 1.5708]}
table_height_m: 0.0
arms:
  left:
    joints: [waist, shoulder, elbow, forearm_roll, wrist, hand_roll]
    tool: {link: hand, xyz_m: [0.095, 0, 0]}
    gripper: {joint: finger, closed: 0.0, open: 0.04}
limits: {table_clearance_m: 0.011, hand_width_m: 0.1, hand_back_m: 0.06}
simulation:
  home: {shoulder: -1.1, elbow: 1.45, wrist: 1.2208}
