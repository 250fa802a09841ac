# BEHAVIOR's R1Pro. Each arm's seven joints lie together, from state 3 and 28 and action 7 and 15.
name: behavior_r1pro
robot_type: r1pro
state_size: 61
action_size: 23
pairs:
  - {name: left arm J1, state: 3, action: 7, unit: rad}
  - {name: left arm J2, state: 4, action: 8, unit: rad}
  - {name: left arm J3, state: 5, action: 9, unit: rad}
  - {name: left arm J4, state: 6, action: 10, unit: rad}
  - {name: left arm J5, state: 7, action: 11, unit: rad}
  - {name: left arm J6, state: 8, action: 12, unit: rad}
  - {name: left arm J7, state: 9, action: 13, unit: rad}
  - {name: right arm J1, state: 28, action: 15, unit: rad}
  - {name: right arm J2, state: 29, action: 16, unit: rad}
  - {name: right arm J3, state: 30, action: 17, unit: rad}
  - {name: right arm J4, state: 31, action: 18, unit: rad}
  - {name: right arm J5, state: 32, action: 19, unit: rad}
  - {name: right arm J6, state: 33, action: 20, unit: rad}
  - {name: right arm J7, state: 34, action: 21, unit: rad}
