# The CMU motion capture database as BVH. Copy this for another skeleton: see docs/guides/humanoid.md.
unit_m: 0.056444  # An inch divided by 0.45.
up: y
forward: z
bodies:
  pelvis: Hips
  chest: Spine1
  left_thigh: LeftUpLeg
  left_shank: LeftLeg
  left_foot: LeftFoot
  left_upper_arm: LeftArm
  left_forearm: LeftForeArm
  left_hand: LeftHand
  right_thigh: RightUpLeg
  right_shank: RightLeg
  right_foot: RightFoot
  right_upper_arm: RightArm
  right_forearm: RightForeArm
  right_hand: RightHand
