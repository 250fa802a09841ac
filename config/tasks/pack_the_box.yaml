# Two stages with an articulated object: fill the box, and then tip its lid shut.
name: pack_the_box
label: Pack the box
instruction:
  - Put the green block in the box, and close the lid.
  - Pack the block away and shut the box.
table: {color: [0.62, 0.63, 0.65], texture: speckle}
objects:
  chest:
    urdf: chest.urdf
    start: {x_m: [-0.015, 0.01], y_m: [-0.11, -0.08], yaw_deg: [-8, 8], joints: {hinge: 1.9}}
  block:
    box: {size_m: [0.03, 0.03, 0.03]}
    mass_kg: 0.02
    color: [0.25, 0.7, 0.3]
    texture: wood
    start: {x_m: [-0.21, -0.14], y_m: [-0.15, -0.06], yaw_deg: [-20, 20]}
success:
  - inside: [block, chest]
  - closed: chest/lid
