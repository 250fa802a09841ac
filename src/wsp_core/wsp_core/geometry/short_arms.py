"""What an arm of fewer than six joints can do: it cannot give its tool every pose.

Its tool's position comes first. A shift keeps the tool's tilt if there are joints to spare, and
the yaw about the vertical follows. A turn is the nearest one that leaves the position alone.
A `jacobian` is as `Kinematics.jacobian` gives it, and vectors are in the world frame.
"""

import numpy as np

from wsp_core import topics
from wsp_core.robot import Arm, Vector

_COUNTS = ("no joints", "one joint", "two joints", "three joints", "four joints", "five joints")
_LEAST_GAIN = 0.002
# A tool that points nearly straight down hardly tilts as it rolls, and must not spin to try.
_LEAST_TILT_GAIN = 0.03


def is_short(arm: Arm) -> bool:
    """Whether the arm has fewer than six joints."""
    return len(arm.joints) < 6


def has_only(arm: Arm) -> str:
    """The start of a message about a short arm, as in `the left arm has only five joints`."""
    return f"the {arm.name} arm has only {_COUNTS[len(arm.joints)]}"


def shift_problem(arm: Arm) -> str:
    """Why the arm cannot shift its tool in every direction, wherever it is. Empty if it can."""
    if len(arm.joints) >= 3:
        return ""
    return (
        f"{has_only(arm)}, and moving a tool in every direction takes three: "
        f"drive it by {topics.JOINT_TARGETS} in continuous mode"
    )


def shifting(jacobian: Vector) -> Vector:
    """Shape (joints, 3): the joints' change in radians for each metre that the tool shifts."""
    direct, spare, tilt = _inverse(jacobian[:3], _LEAST_GAIN), _spare(jacobian), jacobian[3:5]
    return direct - spare @ _inverse(tilt @ spare, _LEAST_TILT_GAIN) @ tilt @ direct


def turning(jacobian: Vector) -> Vector:
    """Shape (joints, 3): the joints' change for each radian of a turn that is asked of the tool."""
    spare = _spare(jacobian)
    return spare @ _inverse(jacobian[3:] @ spare, _LEAST_GAIN)


def shift_dexterity(jacobian: Vector) -> float:
    """The tool's least shift for a radian of the joints, in metres, while it keeps its tilt."""
    # `shifting` gives up on a direction that is wholly lost, so that one is measured apart.
    least = float(np.linalg.svd(jacobian[:3], compute_uv=False)[-1])
    return least / max(1.0, least * float(np.linalg.norm(shifting(jacobian), 2)))


def _spare(jacobian: Vector) -> Vector:
    """As columns, the motions of the joints that leave the tool's position alone."""
    _, gains, motions = np.linalg.svd(jacobian[:3])
    return np.array(motions[np.count_nonzero(gains > 1e-6) :].T)


def _inverse(matrix: Vector, least_gain: float) -> Vector:
    """The pseudo-inverse, which fades out the directions whose gain is below `least_gain`."""
    outputs, gains, inputs = np.linalg.svd(matrix, full_matrices=False)
    return np.array(inputs.T * (gains / np.maximum(gains, least_gain) ** 2) @ outputs.T)
