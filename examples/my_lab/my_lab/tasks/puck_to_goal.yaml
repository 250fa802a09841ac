name: puck_to_goal
instruction: Put the black puck on the green mat.
objects:
  puck:
    cylinder: {radius_m: 0.02, height_m: 0.03}
    color: [0.15, 0.15, 0.17]
    start: {x_m: [-0.15, -0.08], y_m: [-0.16, -0.08]}
  mat:
    box: {size_m: [0.1, 0.1, 0.002]}
    color: [0.3, 0.65, 0.35]
    texture: cloth
    fixed: true
    start: {x_m: 0.08, y_m: -0.12}
success:
  - on_top_of: [puck, mat]
cameras:
  top_camera:
    optical_pose: {xyz_m: [0, -0.05, 1.5], look_at_m: [0, -0.05, 0.74]}
    size_px: [256, 256]
    fovy_deg: 40
