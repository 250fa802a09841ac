"""The joint angles for a tool's pose, and whether the guards would let an arm be there."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wsp_core.control.paths import reach_point
from wsp_core.errors import Refusal
from wsp_core.geometry import rotations, short_arms
from wsp_core.records import Pose
from wsp_core.robot import Arm, Vector
from wsp_core.safety.guards import Guards
from wsp_core.safety.review import bounds_broken

_MOST_MISSED_RAD = 0.35  # By an arm of fewer than six joints, which cannot turn every way.
_ASIDE_M = 0.09
_SHORT_TRIES = 12
_LONGEST_TRY_M, _LONGEST_TRY_RAD = 0.05, 0.4


@dataclass(frozen=True)
class Reach:
    """`home` is the robot's joint vector at the start. `waived` guards' bounds may be passed."""

    guards: Guards
    home: Vector
    waived: Collection[str]

    @cached_property
    def _home_poses(self) -> dict[str, Pose]:
        robot, kinematics = self.guards.robot, self.guards.kinematics
        return {a.name: kinematics.forward(a, self.home[robot.joint_slice(a)]) for a in robot.arms}

    @cached_property
    def aside(self) -> Vector:
        """The joint vector at which each arm has drawn back from the others, as far as it can."""
        robot, targets = self.guards.robot, self.home.copy()
        middle_m = np.mean([pose.xyz_m for pose in self._home_poses.values()], axis=0)
        for arm in robot.arms if len(robot.arms) > 1 else ():
            home, joints = self._home_poses[arm.name], robot.joint_slice(arm)
            away_m = _at_most(np.subtract(home.xyz_m, middle_m) * (1, 1, 0), _ASIDE_M)
            tool = Pose(xyz_m=(home.xyz_m + away_m).tolist(), quat_wxyz=home.quat_wxyz)
            if (solution := self.solve(arm, tool, targets[joints])) is not None:
                tried = np.concatenate([targets[: joints.start], solution, targets[joints.stop :]])
                targets = targets if bounds_broken(self.guards, arm, tried) else tried
        return targets

    def homes_like(self, name: str) -> dict[str, Pose]:
        """Where the tools start, of that arm and of those with its number of joints and gripper."""
        robot = self.guards.robot
        return {
            arm.name: self._home_poses[arm.name]
            for arm in robot.arms
            if _build_of(arm) == _build_of(robot.arm(name))
        }

    def solve(self, arm: Arm, tool: Pose, seed_rad: Vector) -> Vector | None:
        """The joint angles nearest the seed, which may pass the joints' limits, or None."""
        kinematics = self.guards.kinematics
        if not short_arms.is_short(arm):
            return kinematics.inverse(arm, tool, seed_rad)
        joints_rad = seed_rad
        for _ in range(_SHORT_TRIES):
            now = kinematics.forward(arm, joints_rad)
            shift_m = _at_most(np.subtract(tool.xyz_m, now.xyz_m), _LONGEST_TRY_M)
            turn_rad = np.array(rotations.turn_between(now.quat_wxyz, tool.quat_wxyz))
            change_rad = short_arms.turning(kinematics.jacobian(arm, joints_rad)) @ turn_rad
            if max(np.abs(shift_m).max() * 100, np.abs(change_rad).max()) < 1e-3:
                return joints_rad if np.linalg.norm(turn_rad) < _MOST_MISSED_RAD else None
            turned_rad = joints_rad + _at_most(change_rad, _LONGEST_TRY_RAD)
            try:
                joints_rad = reach_point(kinematics, arm, turned_rad, now.xyz_m + shift_m)
            except Refusal:
                return None
        return None

    def allows(self, tools: Mapping[str, Pose]) -> bool:
        """Whether these arms may have their tools there, while the others stand aside."""
        robot, targets = self.guards.robot, self.aside.copy()
        for name, tool in tools.items():
            joints = robot.joint_slice(arm := robot.arm(name))
            if (solution := self.solve(arm, tool, targets[joints])) is None:
                return False
            targets[joints] = solution
        broken = (bounds_broken(self.guards, robot.arm(name), targets) for name in tools)
        return all(guard in self.waived for guards in broken for guard in guards)


def _build_of(arm: Arm) -> tuple[object, ...]:
    return len(arm.joints), arm.gripper.closed_m, arm.gripper.open_m, arm.gripper.present


def _at_most(vector: Vector, length: float) -> Vector:
    return vector / max(1.0, float(np.linalg.norm(vector)) / length)
