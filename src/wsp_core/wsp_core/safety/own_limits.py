"""The least that any joint target keeps to: its joint's own range and speed.

A simulator's unguarded steps and its scripted experts are held to these alone. So a policy is too,
or it could not repeat what they have shown it.
"""

import numpy as np

from wsp_core.clock import SAMPLE_S
from wsp_core.robot import Arm, Vector
from wsp_core.safety import guards

# Less than these is rounding, as an export's float32, and is not worth reporting.
_SLACK_RAD = 1e-5
_SLACK_OPENING = 0.01


def within_own_limits(
    arm: Arm, now_rad: Vector, goal_rad: Vector, opening: float
) -> tuple[Vector, float, list[str]]:
    """The next sample's joint targets and gripper opening, and the guards that changed them."""
    limits = [(joint.lower_rad, joint.upper_rad, joint.max_speed_rad_s) for joint in arm.joints]
    lower_rad, upper_rad, fastest_rad_s = np.array(limits).T
    allowed_rad = goal_rad.clip(np.minimum(lower_rad, now_rad), np.maximum(upper_rad, now_rad))
    acting = [guards.JOINT_LIMIT] if np.abs(allowed_rad - goal_rad).max() > _SLACK_RAD else []
    change_rad = allowed_rad - now_rad
    if (excess := (np.abs(change_rad) / (fastest_rad_s * SAMPLE_S + _SLACK_RAD)).max()) > 1:
        allowed_rad = now_rad + change_rad / excess
        acting.append(guards.JOINT_SPEED)
    allowed = min(1.0, max(0.0, opening))
    if abs(allowed - opening) > _SLACK_OPENING:
        acting.append(guards.GRIPPER_TRAVEL)
    return allowed_rad, allowed, acting
