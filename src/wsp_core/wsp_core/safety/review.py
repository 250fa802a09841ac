"""Says which guards would have changed a motion that has already been planned."""

import math
from collections.abc import Iterator

import numpy as np

from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS
from wsp_core.geometry import rotations
from wsp_core.robot import Arm, Vector
from wsp_core.safety import guards as named
from wsp_core.safety.guards import Guards

GRIPPER_SPEED = "gripper speed"

_ROUNDING = 1 + 1e-6
_BOUNDS_EVERY = 2  # Samples. An arm moves by less than 2 cm in so many.


def bounds_broken(guards: Guards, arm: Arm, targets: Vector) -> list[str]:
    """Those that one arm is past, when the whole robot has these joint targets."""
    joints_rad = targets[guards.robot.joint_slice(arm)]
    margins = guards.margins(arm, joints_rad, guards.others(arm, targets))
    broken = [name for name, margin in margins.items() if (margin < 0).any()]
    is_singular = guards.dexterity(arm, joints_rad) < guards.limits.singular_slow
    return [*broken, named.SINGULARITY] if is_singular else broken


def acting_guards(guards: Guards, rows: Vector) -> dict[str, int]:
    """Each guard that would act on these joint vectors, one a sample, with the first such tick."""
    found: dict[str, int] = {}
    for sample, name in sorted(
        hit for arm in guards.robot.arms for hit in _of_arm(guards, arm, rows)
    ):
        found.setdefault(name, sample * SAMPLE_TICKS)
    return found


def _of_arm(guards: Guards, arm: Arm, rows: Vector) -> Iterator[tuple[int, str]]:
    limits, columns = guards.limits, guards.robot.joint_slice(arm)
    speeds_rad_s = np.diff(rows[:, columns], axis=0, prepend=rows[:1, columns]) / SAMPLE_S
    fastest_rad_s = [min(j.max_speed_rad_s, limits.max_joint_speed_rad_s) for j in arm.joints]
    accelerations = np.diff(speeds_rad_s, axis=0, prepend=0.0) / SAMPLE_S
    travel_m = abs(arm.gripper.open_m - arm.gripper.closed_m)
    gripping = np.diff(rows[:, [columns.stop]], axis=0) / (travel_m * SAMPLE_S)
    for name, shares in (
        (named.JOINT_SPEED, speeds_rad_s / fastest_rad_s),
        (named.ACCELERATION, accelerations / limits.max_joint_accel_rad_s2),
        (GRIPPER_SPEED, gripping / limits.max_gripper_per_s),
    ):
        over = np.flatnonzero(np.abs(shares).max(axis=1, initial=0) > _ROUNDING)
        yield from ((int(sample), name) for sample in over[:1])

    before = guards.kinematics.forward(arm, rows[0, columns])
    for count, sample in enumerate(np.flatnonzero(speeds_rad_s.any(axis=1)).tolist()):
        tool = guards.kinematics.forward(arm, rows[sample, columns])
        shift_m = rotations.subtract(tool.xyz_m, before.xyz_m)
        turn_rad = rotations.turn_between(before.quat_wxyz, tool.quat_wxyz)
        needed_s = (
            math.hypot(*shift_m) / limits.max_tool_speed_m_s,
            math.hypot(*turn_rad) / limits.max_tool_turn_rad_s,
        )
        if max(needed_s) > SAMPLE_S * _ROUNDING:
            yield sample, named.TOOL_SPEED
        if count % _BOUNDS_EVERY == 0:
            yield from ((sample, name) for name in bounds_broken(guards, arm, rows[sample]))
        before = tool
