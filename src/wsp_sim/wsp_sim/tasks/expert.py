"""The scripted expert that makes the embedded tasks' original episodes."""

import math

import numpy as np

from wsp_core.clock import EPISODE_ROW_TICKS, TICK_S
from wsp_core.control.paths import ease, straight_path
from wsp_core.geometry import rotations
from wsp_core.robot import Vector
from wsp_sim.robots.widowx import TABLE_HEIGHT_M, pointing_down
from wsp_sim.tasks.built_in import BAR_SIZE_M, BLOCK_M, PAD_SIZE_M, STACK_XY_M, Box, Task
from wsp_sim.tasks.cabinet import FLOOR_M, HANDLE_M, Cabinet
from wsp_sim.worlds.embedded import START_OPENING, EmbeddedWorld

_ROW_S = EPISODE_ROW_TICKS * TICK_S
_TOOL_M_S = 0.3
_GRIPPER_ROWS = 6
_GRIP_HEIGHT_M = 0.015  # Of the fingertips, above the bottom of what they hold.
_CLEARANCE_M = 0.001
_BAR_GRIP_M = BAR_SIZE_M[0] / 2 - 0.015  # From the bar's centre.
_HANDOVER_XY_M = (0.0, -0.16)
_PULL_M = 0.18
_LIFT_M = 0.15
_IN_DRAWER_XY_M = (0.07, -0.075)  # From the middle of the cabinet's front.
_REST_ROWS = 2

Xy = tuple[float, float]


class _Choreography:
    """Joint vectors, one for each episode row, with one arm moving at a time."""

    def __init__(self, world: EmbeddedWorld, task: Task) -> None:
        self._world = world
        self._task = task
        self.rows = [world.home]

    def _append(self, columns: slice, path: Vector) -> None:
        for values in path:
            row = self.rows[-1].copy()
            row[columns] = values
            self.rows.append(row)

    def move(self, arm_name: str, xy_m: Xy, height_m: float, yaw_rad: float = 0.0) -> None:
        arm, kinematics = self._world.robot.arm(arm_name), self._world.kinematics
        joints = self._world.robot.joint_slice(arm)
        heading_rad = self._task.start_headings_rad[arm_name] + yaw_rad
        goal = pointing_down((*xy_m, TABLE_HEIGHT_M + height_m), heading_rad)
        start_rad = self.rows[-1][joints]
        distance_m = math.dist(kinematics.forward(arm, start_rad).xyz_m, goal.xyz_m)
        duration_s = 0.15 + distance_m / _TOOL_M_S
        self._append(joints, straight_path(kinematics, arm, start_rad, goal, duration_s, _ROW_S))

    def grip(self, arm_name: str, opening: float) -> None:
        arm = self._world.robot.arm(arm_name)
        at = self._world.robot.joint_slice(arm).stop
        start_m, end_m = self.rows[-1][at], arm.gripper.position_m(opening)
        self._append(slice(at, at + 1), start_m + (end_m - start_m) * ease(_GRIPPER_ROWS))

    def rest(self) -> None:
        self.rows += [self.rows[-1]] * _REST_ROWS

    def work_at(
        self, arm: str, xy_m: Xy, base_m: float, above_m: float, opening: float, yaw_rad: float = 0
    ) -> None:
        """Come down from above, open or close around a thing standing at `base_m`, and rise."""
        self.move(arm, xy_m, above_m, yaw_rad)
        self.move(arm, xy_m, base_m + _GRIP_HEIGHT_M, yaw_rad)
        self.grip(arm, opening)
        self.move(arm, xy_m, above_m, yaw_rad)

    def go_home(self, arm: str) -> None:
        x_m, y_m, z_m = self._task.start_pose(arm).xyz_m
        self.move(arm, (x_m, y_m), z_m - TABLE_HEIGHT_M)


def _stack(plan: _Choreography, blocks: list[Box]) -> None:
    arms = ["left" if block.xy_m[0] < 0 else "right" for block in blocks]
    for level, (block, arm) in enumerate(zip(blocks, arms, strict=True)):
        above_m = max(level, 1) * BLOCK_M + 0.06
        plan.work_at(arm, block.xy_m, 0.0, above_m, 0.3, block.yaw_rad)
        plan.work_at(arm, STACK_XY_M, level * BLOCK_M + _CLEARANCE_M, above_m, START_OPENING)
        if arms[level + 1 : level + 2] != [arm]:
            plan.go_home(arm)


def _hand_over(plan: _Choreography, boxes: list[Box]) -> None:
    bar, pad = boxes
    to_left_end = rotations.rotate(bar.pose.quat_wxyz, (-_BAR_GRIP_M, 0, 0))
    left_end_m = (bar.xy_m[0] + to_left_end[0], bar.xy_m[1] + to_left_end[1])
    plan.work_at("left", left_end_m, 0.0, 0.07, 0.1, bar.yaw_rad)

    x_m, y_m = _HANDOVER_XY_M
    plan.move("left", (x_m - _BAR_GRIP_M, y_m), 0.07)
    plan.move("right", (x_m + _BAR_GRIP_M, y_m), 0.13)
    plan.move("right", (x_m + _BAR_GRIP_M, y_m), 0.07)
    plan.grip("right", 0.1)
    plan.grip("left", START_OPENING)
    plan.move("left", (x_m - _BAR_GRIP_M, y_m), 0.13)
    plan.go_home("left")

    right_end_m = (pad.xy_m[0] + _BAR_GRIP_M, pad.xy_m[1])
    plan.work_at("right", right_end_m, PAD_SIZE_M[2] + _CLEARANCE_M, 0.07, START_OPENING)
    plan.go_home("right")


def _put_in_cabinet(plan: _Choreography, block: Box, cabinet: Cabinet) -> None:
    x_m, y_m = cabinet.xy_m
    shut_m, open_m = ((x_m, y_m + HANDLE_M[1] - travel_m) for travel_m in (0.0, _PULL_M))
    tips_m = HANDLE_M[2] - 0.008
    plan.move("left", shut_m, 0.11)
    plan.move("left", shut_m, tips_m)
    plan.grip("left", 0.05)
    plan.move("left", open_m, tips_m)
    plan.grip("left", START_OPENING)
    plan.move("left", open_m, 0.11)
    plan.go_home("left")

    # It rests where a gate may make it wait: once lifted, and before it comes down.
    lifted_m = _GRIP_HEIGHT_M + _LIFT_M
    inside_m = (x_m + _IN_DRAWER_XY_M[0], y_m + _IN_DRAWER_XY_M[1])
    plan.move("right", block.xy_m, 0.11, block.yaw_rad)
    plan.move("right", block.xy_m, _GRIP_HEIGHT_M, block.yaw_rad)
    plan.grip("right", 0.2)
    plan.move("right", block.xy_m, lifted_m, block.yaw_rad)
    plan.rest()
    plan.move("right", inside_m, lifted_m)
    plan.rest()
    plan.move("right", inside_m, FLOOR_M + _CLEARANCE_M + _GRIP_HEIGHT_M)
    plan.grip("right", 0.6)
    plan.move("right", inside_m, lifted_m)
    plan.go_home("right")


_SCRIPTS = {"stack_blocks_two": _stack, "stack_blocks_three": _stack, "handover_block": _hand_over}


def expert_rows(world: EmbeddedWorld, task: Task, seed: int) -> Vector:
    """Joint vectors that solve a task from its start, one each episode row."""
    plan = _Choreography(world, task)
    if cabinet := task.cabinet(seed):
        _put_in_cabinet(plan, task.layout(seed)[0], cabinet)
    else:
        _SCRIPTS[task.name](plan, task.layout(seed))
    return np.array(plan.rows)
