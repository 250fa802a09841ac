"""Checks a policy's actions before any of them is played."""

from typing import Any

import numpy as np

from wsp_core.policies.records import PolicyError
from wsp_core.robot import Robot, Vector

MOST_ROWS = 10_000

_FAR_PAST_LIMIT_RAD = 2 * np.pi  # A poor policy misses a limit by less. Degrees miss it by more.
_FAR_PAST_STOP = 5.0  # The same for a gripper, against LeRobot's 0 to 100.


def as_rows(actions: Any, width: int, what: str = "actions") -> Vector:
    """Shape (rows, width), from that or from one row. Raises `PolicyError` for anything else."""
    try:
        rows = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise PolicyError(f"its {what} are no array ({error}): send rows of numbers") from error
    if rows.dtype.kind not in "biuf":
        raise PolicyError(f"its {what} are not all numbers: send an array of rows x {width}")
    if rows.ndim not in (1, 2) or rows.shape[-1] != width or not rows.size:
        raise PolicyError(f"its {what} have shape {rows.shape}: send rows x {width}")
    if rows.size > MOST_ROWS * width:
        raise PolicyError(f"its {what} have {len(rows)} rows: send {MOST_ROWS} at most")
    if not np.isfinite(rows).all():
        raise PolicyError(f"its {what} are not all finite: check its weights and its statistics")
    return np.atleast_2d(rows).astype(np.float64)


def check_units(rows: Vector, robot: Robot) -> None:
    """Raises `PolicyError` if these actions cannot be radians, with grippers from 0 to 1."""
    for arm in robot.arms:
        columns = robot.joint_slice(arm)
        for joint, values in zip(arm.joints, rows[:, columns].T, strict=True):
            past_rad = np.maximum(values - joint.upper_rad, joint.lower_rad - values)
            if past_rad.max() > _FAR_PAST_LIMIT_RAD:
                raise PolicyError(
                    f"it sends {joint.name} to {values[past_rad.argmax()]:.4g}, far past its "
                    "limit: send radians, not degrees"
                )
        if (furthest := np.abs(rows[:, columns.stop]).max()) > _FAR_PAST_STOP:
            raise PolicyError(
                f"it opens the {arm.name} gripper to {furthest:.4g}: send 0 (shut) to 1 (open)"
            )
