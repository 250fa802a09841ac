"""Whether an arm can get its tool to a point from above."""

import math

import numpy as np

from wsp_core.embodiment import SimulatedArm
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.world import Kinematics

MOST_TILT_DEG = 70  # From straight down. Flatter, the hand would meet the table.

_NEAR_M = 0.005
_TRIES = 120
_LONGEST_STEP_RAD = 0.2
# What a radian of tilt costs, in metres: much at first, and then so little that position wins.
_TILT_COSTS_M = np.geomspace(0.3, 0.003, _TRIES)


def reaches(kinematics: Kinematics, simulated: SimulatedArm, point_m: Vec3) -> bool:
    """Within its joints' limits, going from home. Nothing is checked for collisions."""
    arm, joints_rad = simulated.arm, np.array(simulated.home_rad)
    lower, upper = np.transpose([(joint.lower_rad, joint.upper_rad) for joint in arm.joints])
    for tilt_cost_m in _TILT_COSTS_M:
        tool = kinematics.forward(arm, joints_rad)
        ahead, shift_m = (
            rotations.rotate(tool.quat_wxyz, (1, 0, 0)),
            np.subtract(point_m, tool.xyz_m),
        )
        if math.hypot(*shift_m) < _NEAR_M and -ahead[2] > math.cos(math.radians(MOST_TILT_DEG)):
            return True
        weights = np.array([1, 1, 1, tilt_cost_m, tilt_cost_m])
        error = np.array([*shift_m, *rotations.cross(ahead, (0, 0, -1))[:2]]) * weights
        jacobian = kinematics.jacobian(arm, joints_rad)[:5] * weights[:, None]
        pull = jacobian.T @ error
        jacobian[:, (joints_rad <= lower) & (pull < 0) | (joints_rad >= upper) & (pull > 0)] = 0
        step_rad = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-4 * np.eye(5), error)
        step_rad /= max(1.0, np.abs(step_rad).max() / _LONGEST_STEP_RAD)
        joints_rad = (joints_rad + step_rad).clip(lower, upper)
    return False
