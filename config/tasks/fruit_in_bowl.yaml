# Put two things into a container, which can itself be knocked away.
name: fruit_in_bowl
label: Fruit into bowl
instruction:
  - Put the mandarin and the plum in the bowl.
  - Clear both pieces of fruit into the blue bowl.
table: {color: [0.8, 0.78, 0.7], texture: cloth}
objects:
  bowl:
    mesh: bowl.obj
    scale: 0.001
    mass_kg: 0.25
    color: [0.25, 0.45, 0.75]
    start: {x_m: [0.0, 0.06], y_m: [-0.1, -0.06]}
  mandarin:
    sphere: {radius_m: 0.023}
    mass_kg: 0.05
    color: [0.98, 0.55, 0.1]
    texture: speckle
    start: {x_m: [-0.22, -0.12], y_m: [-0.18, -0.06]}
  plum:
    sphere: {radius_m: 0.02}
    mass_kg: 0.035
    color: [0.45, 0.15, 0.42]
    start: {x_m: [-0.22, -0.12], y_m: [-0.18, -0.06]}
success:
  - inside: [mandarin, bowl]
  - inside: [plum, bowl]
