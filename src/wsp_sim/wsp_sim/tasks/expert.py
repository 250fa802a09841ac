"""The moves from which a task's script makes an episode."""

import math

from wsp_core.clock import EPISODE_ROW_TICKS, TICK_S
from wsp_core.control.paths import ease, straight_path
from wsp_core.records import Pose
from wsp_core.robot import Robot, Vector
from wsp_core.scene import TABLE_HEIGHT_M, SceneSpec, Xy, pointing_down
from wsp_core.world import Kinematics

GRIP_HEIGHT_M = 0.015  # Of the fingertips, above the bottom of what they hold.
CLEARANCE_M = 0.001  # How far above its place an object is let go.

_ROW_S = EPISODE_ROW_TICKS * TICK_S
_TOOL_M_S = 0.3
_GRIPPER_ROWS = 6
_REST_ROWS = 2


def yaw_of(pose: Pose) -> float:
    """The turn about the vertical, in radians, of an upright object or a tool that points down."""
    w, _, _, z = pose.quat_wxyz
    return 2 * math.atan2(z, w)


class Expert:
    """Collects joint vectors in `rows`, one for each episode row. One arm moves at a time.

    Heights are above the table, and a yaw is relative to the arm's heading at the start.
    """

    def __init__(
        self, robot: Robot, kinematics: Kinematics, scene: SceneSpec, home: Vector
    ) -> None:
        self._robot, self._kinematics, self._start_poses = robot, kinematics, scene.start_poses
        self.rows = [home]

    def _append(self, columns: slice, path: Vector) -> None:
        for values in path:
            row = self.rows[-1].copy()
            row[columns] = values
            self.rows.append(row)

    def move(self, arm_name: str, xy_m: Xy, height_m: float, yaw_rad: float = 0.0) -> None:
        """Takes the tool there in a straight line, pointing down."""
        arm, kinematics = self._robot.arm(arm_name), self._kinematics
        joints = self._robot.joint_slice(arm)
        heading_rad = yaw_of(self._start_poses[arm_name]) + yaw_rad
        goal = pointing_down((*xy_m, TABLE_HEIGHT_M + height_m), heading_rad)
        start_rad = self.rows[-1][joints]
        distance_m = math.dist(kinematics.forward(arm, start_rad).xyz_m, goal.xyz_m)
        duration_s = 0.15 + distance_m / _TOOL_M_S
        self._append(joints, straight_path(kinematics, arm, start_rad, goal, duration_s, _ROW_S))

    def grip(self, arm_name: str, opening: float) -> None:
        """Moves the fingers to an opening from 0 (shut) to 1."""
        arm = self._robot.arm(arm_name)
        at = self._robot.joint_slice(arm).stop
        start_m, end_m = self.rows[-1][at], arm.gripper.position_m(opening)
        self._append(slice(at, at + 1), start_m + (end_m - start_m) * ease(_GRIPPER_ROWS))

    def rest(self) -> None:
        """Holds both arms still for a moment, where retiming may make one wait."""
        self.rows += [self.rows[-1]] * _REST_ROWS

    def work_at(
        self, arm: str, xy_m: Xy, base_m: float, above_m: float, opening: float, yaw_rad: float = 0
    ) -> None:
        """Comes down from above, opens or closes around a thing standing at `base_m`, and rises."""
        self.move(arm, xy_m, above_m, yaw_rad)
        self.move(arm, xy_m, base_m + GRIP_HEIGHT_M, yaw_rad)
        self.grip(arm, opening)
        self.move(arm, xy_m, above_m, yaw_rad)

    def go_home(self, arm: str) -> None:
        """Takes the tool back to where it started."""
        x_m, y_m, z_m = self._start_poses[arm].xyz_m
        self.move(arm, (x_m, y_m), z_m - TABLE_HEIGHT_M)
