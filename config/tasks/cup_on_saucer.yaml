# Pick up a mesh and set it down upright.
name: cup_on_saucer
label: Cup on saucer
instruction:
  - Put the cup on the saucer.
  - Set the red cup down on the white saucer.
  - Move the cup onto its saucer, and keep it upright.
table: {color: [0.72, 0.56, 0.38], texture: wood}
objects:
  cup:
    mesh: cup.obj
    scale: 0.001
    mass_kg: 0.05
    color: [0.85, 0.2, 0.17]
    start: {x_m: [-0.18, -0.07], y_m: [-0.15, -0.05]}
  saucer:
    cylinder: {radius_m: 0.05, height_m: 0.008}
    mass_kg: 0.12
    color: [0.95, 0.95, 0.92]
    start: {x_m: [0.0, 0.1], y_m: [-0.15, -0.06]}
success:
  - on_top_of: [cup, saucer]
  - upright: cup
