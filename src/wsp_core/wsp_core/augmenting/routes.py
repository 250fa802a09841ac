"""Joins moved segments into one path of joint targets, with bridges through free space."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from wsp_core.augmenting.assignments import Assignment
from wsp_core.augmenting.layout import Bodies, Poses, apart
from wsp_core.augmenting.reach import Reach
from wsp_core.augmenting.segments import Grip
from wsp_core.augmenting.timing import Route
from wsp_core.records import Pose
from wsp_core.retiming.records import Rejected
from wsp_core.robot import Vector

_STEP_M, _STEP_RAD = 0.01, 0.05  # Between the points of a bridge.
_JUMP_RAD = 0.35  # More than this between two points is another branch of the arm's solutions.
_CLEARANCE_M = 0.02  # Above what a bridge passes over.
_FINGERS_M = 0.05  # From the tool, sideways.
_ROOM_M = 0.3  # Between a tool at work and another.
_NEAR_M = 0.01  # A shorter bridge need not rise.


class Router:
    """Builds a `Route` from the robot's home, one assignment after another."""

    def __init__(self, reach: Reach, bodies: Bodies) -> None:
        self._reach, self._bodies, self._robot = reach, bodies, reach.guards.robot
        self._homes = {arm.name: reach.homes_like(arm.name)[arm.name] for arm in self._robot.arms}
        self._targets = reach.home.copy()
        self._grips = {name: (pose, self._opening(name)) for name, pose in self._homes.items()}
        self._holding = dict.fromkeys(self._homes, "")
        self.route = Route(self._robot, reach.guards.limits, reach.home)

    def _opening(self, name: str) -> float:
        arm = self._robot.arm(name)
        return arm.gripper.opening(float(self._targets[self._robot.joint_slice(arm).stop]))

    def add(self, assignment: Assignment) -> tuple[int, int]:
        """Returns the segment's first and last point in the route. Raises `Rejected`."""
        arms, poses, motion = assignment.arms, assignment.poses, assignment.motion
        path = [
            {
                arm: (motion.then(pose), opening)
                for arm, (pose, opening) in zip(arms, point, strict=True)
            }
            for point in assignment.segment.path
        ]
        for arm in (name for name in self._homes if name not in arms):
            self._make_room(arm, [pose for grips in path for pose, _ in grips.values()], poses)
        for arm in arms:
            self._bridge(arm, path[0][arm], poses)
        first = len(self.route) - 1
        for grips in path[1:]:
            self._go(grips, is_free=False)
        self._holding |= dict(zip(arms, assignment.segment.holding, strict=True))
        return first, len(self.route) - 1

    def _make_room(self, name: str, work: Sequence[Pose], poses: Poses) -> None:
        """It stands aside, unless it has work in hand, or is still at home and far enough."""
        (tool, opening), arm = self._grips[name], self._robot.arm(name)
        gap_m = min(math.dist(tool.xyz_m, pose.xyz_m) for pose in work)
        if self._holding[name] or (tool == self._homes[name] and gap_m > _ROOM_M):
            return
        joints_rad = self._reach.aside[self._robot.joint_slice(arm)]
        if tool != (aside := self._reach.guards.kinematics.forward(arm, joints_rad)):
            self._bridge(name, (aside, opening), poses)

    def _bridge(self, arm: str, goal: Grip, poses: Poses) -> None:
        """Up, across while it turns and the gripper follows, and down."""
        (start, opening), (end, end_opening) = self._grips[arm], goal
        corners = [(start, opening), goal]
        if math.dist(start.xyz_m[:2], end.xyz_m[:2]) > _NEAR_M:
            floor_m = self._clear_height_m(arm, start, end, poses)
            corners[1:1] = [
                (Pose(xyz_m=(*pose.xyz_m[:2], floor_m), quat_wxyz=pose.quat_wxyz), at)
                for pose, at in ((start, opening), (end, end_opening))
                if pose.xyz_m[2] < floor_m
            ]
        for (a, a_opening), (b, b_opening) in pairwise(corners):
            gap_m, gap_rad = apart(a, b)
            steps = max(1, math.ceil(max(gap_m / _STEP_M, gap_rad / _STEP_RAD)))
            for share in (np.arange(1, steps + 1) / steps).tolist():
                grip = a.towards(b, share), a_opening + share * (b_opening - a_opening)
                self._go({arm: grip}, is_free=True)
        self._grips[arm] = goal

    def _clear_height_m(self, arm: str, start: Pose, end: Pose, poses: Poses) -> float:
        """The least height of the tool at which it, and what it holds, pass over the bodies."""
        below_m, beside_m = 0.0, _FINGERS_M
        if held := self._holding[arm]:
            low_m, high_m = self._bodies.box_m(held, poses[held])
            below_m = max(0.0, start.xyz_m[2] - low_m[2])
            beside_m = max(beside_m, *np.abs(np.subtract([low_m, high_m], start.xyz_m))[:, :2].flat)
        line_m = np.linspace(start.xyz_m[:2], end.xyz_m[:2], 20)
        top_m = self._reach.guards.table_height_m
        for role in poses.keys() - set(self._holding.values()):
            low_m, high_m = self._bodies.box_m(role, poses[role])
            outside_m = np.maximum(low_m[:2] - line_m, line_m - high_m[:2]).max(axis=1)
            top_m = max(top_m, high_m[2]) if outside_m.min() < beside_m else top_m
        return float(top_m + below_m + _CLEARANCE_M)

    def _go(self, grips: Mapping[str, Grip], *, is_free: bool) -> None:
        targets: Vector = self._targets.copy()
        for name, (tool, opening) in grips.items():
            joints = self._robot.joint_slice(arm := self._robot.arm(name))
            if tool != self._grips[name][0]:
                if (solution := self._reach.solve(arm, tool, targets[joints])) is None:
                    raise Rejected("out_of_reach", f"the {name} arm cannot follow the path")
                if np.abs(solution - targets[joints]).max() > _JUMP_RAD:
                    raise Rejected("joint_jump", f"the {name} arm's joints would jump on the path")
                targets[joints] = solution
            targets[joints.stop] = arm.gripper.position_m(opening)
        moves: Sequence[tuple[Grip, Grip]] = [(self._grips[n], grip) for n, grip in grips.items()]
        self.route.add(targets, moves, is_free=is_free)
        self._targets, self._grips = targets, self._grips | dict(grips)
