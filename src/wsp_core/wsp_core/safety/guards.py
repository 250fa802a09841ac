"""Where an arm may be: joint limits, the workspace, the table and the other arm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsp_core.geometry import rotations, short_arms
from wsp_core.geometry.rotations import Vec3
from wsp_core.robot import Arm, Robot, Vector
from wsp_core.safety.limits import Limits
from wsp_core.world import Kinematics

# The guards' names, as the operator sees them and as bags store them.
JOINT_LIMIT = "joint limit"
JOINT_SPEED = "joint speed"
ACCELERATION = "acceleration"
TOOL_SPEED = "tool speed"
WORKSPACE = "workspace"
TABLE = "table clearance"
ARMS = "arm clearance"
GRIPPER_TRAVEL = "gripper travel"
SINGULARITY = "singularity"
FEW_JOINTS = "too few joints"
BLOCKED = "blocked"
JUMP = "input jump"
NON_FINITE = "non-finite input"
SILENCE = "input silent"
RELEASE = "release the input"
MATCH_GRIPPER = "match the gripper's opening"

# Weighs a radian of the tool's turn against a metre of its travel.
TURN_LEVER_M = 0.3
WEIGHTS = np.array([1, 1, 1, TURN_LEVER_M, TURN_LEVER_M, TURN_LEVER_M])

_ALONG_LINK = np.linspace(0, 1, 8)[:, None, None]
_BASE_JOINTS = 2  # The links before these joints may stand on the table.
_SLACK = 1e-4  # In metres. It lets the tool slide along a boundary.

Margins = dict[str, Vector]  # By guard, in metres or radians. Negative is out of bounds.


@dataclass(frozen=True)
class Guards:
    """Measures how far an arm is from each bound. Points are in metres, in the world frame."""

    robot: Robot
    kinematics: Kinematics
    limits: Limits
    table_height_m: float

    def clamp(self, xyz_m: Sequence[float]) -> tuple[Vec3, list[str]]:
        """The nearest point that the tool may go to, and the guards that moved it."""
        limits = self.limits
        x, y, z = np.clip(xyz_m, limits.workspace_min_m, limits.workspace_max_m).tolist()
        floor_m = self.table_height_m + limits.table_clearance_m
        acting = [TABLE] if xyz_m[2] < floor_m else []
        if (x, y, max(z, floor_m)) != (*xyz_m[:2], max(xyz_m[2], floor_m)):
            acting.append(WORKSPACE)
        return (x, y, max(z, floor_m)), acting

    def body(self, arm: Arm, joints_rad: Vector) -> Vector:
        """Points across the arm's hand and along its centre line, as n x 3, with the tool last."""
        bones = self.kinematics.skeleton(arm, joints_rad)[_BASE_JOINTS - 1 :]
        points: Vector = bones[:-1] + _ALONG_LINK * np.diff(bones, axis=0)
        turn, limits = self.kinematics.forward(arm, joints_rad).quat_wxyz, self.limits
        corner_m = rotations.rotate(turn, (-limits.hand_back_m, -limits.hand_width_m / 2, 0))
        across_m = rotations.rotate(turn, (0, limits.hand_width_m, 0))
        hand = bones[-1] + corner_m + _ALONG_LINK[:, 0] * across_m
        return np.vstack([hand, points.transpose(1, 0, 2).reshape(-1, 3)])

    def others(self, arm: Arm, targets: Vector) -> list[Vector]:
        """The `body` of every other arm, at the whole robot's joint `targets`."""
        arms = (other for other in self.robot.arms if other is not arm)
        return [self.body(other, targets[self.robot.joint_slice(other)]) for other in arms]

    def margins(self, arm: Arm, joints_rad: Vector, others: Sequence[Vector]) -> Margins:
        """How far inside each bound the arm is at these angles. `others` are bodies to avoid."""
        limits, body = self.limits, self.body(arm, joints_rad)
        lower, upper = zip(*((j.lower_rad, j.upper_rad) for j in arm.joints), strict=True)
        tool_m, floor_m = body[-1], self.table_height_m + limits.table_clearance_m
        gaps_m = [np.linalg.norm(body[:, None] - other, axis=2).min() for other in others]
        box_m = np.minimum(tool_m - limits.workspace_min_m, limits.workspace_max_m - tool_m)
        return {
            JOINT_LIMIT: np.minimum(joints_rad - lower, upper - joints_rad),
            TABLE: body[:, 2] - floor_m + _SLACK,
            WORKSPACE: box_m + _SLACK,
            ARMS: np.array(gaps_m) - limits.arm_clearance_m,
        }

    def dexterity(self, arm: Arm, joints_rad: Vector) -> float:
        """The weighted Jacobian's least singular value, in m/rad. It is 0 at a singularity.

        An arm of fewer than six joints can lose a direction of travel while that value stays high,
        as when its tool is over its base. Its dexterity is no more than its `shift_dexterity`.
        """
        jacobian = self.kinematics.jacobian(arm, joints_rad)
        least = float(np.linalg.svd(jacobian * WEIGHTS[:, None], compute_uv=False)[-1])
        if short_arms.is_short(arm):
            return min(least, short_arms.shift_dexterity(jacobian))
        return least


def breaches(now: Margins, then: Margins) -> list[str]:
    """The guards that forbid a move between two margins.

    An arm that is already out of bounds may stay where it is, or come back.
    """
    return [name for name in now if (then[name] < np.minimum(0.0, now[name]) - 1e-9).any()]
