"""Turns a discrete command into joint actions."""

import math
from dataclasses import dataclass

import numpy as np

from wsp_core import rotations
from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS, TICK_S
from wsp_core.commands import Motion, StepSizes, check_scale, find_motion
from wsp_core.paths import ease, straight_path
from wsp_core.records import Command, Pose, Telemetry
from wsp_core.robot import Robot, Vector
from wsp_core.world import Kinematics

_ROW_S = SAMPLE_TICKS * TICK_S
_FRAME_ROWS = TASK3_FRAME_TICKS // SAMPLE_TICKS

# Mean speeds. Peaks are 1.9 times these, gentle enough for a block held by friction.
_TOOL_M_S = 0.2
_TOOL_RAD_S = 0.7
_GRIPPER_PER_S = 1.0
_SHORTEST_S = 0.12
_SETTLE_ROWS = 4

# Further than this from its target, the tool is being held back by something.
_BLOCKED_M = 0.001


@dataclass(frozen=True)
class Plan:
    rows: Vector  # Joint vectors, one each sample period, for a whole number of frames.
    step: float
    tool_pose: Pose


@dataclass(frozen=True)
class Controller:
    robot: Robot
    kinematics: Kinematics
    steps: StepSizes

    def plan(self, command: Command, targets: Vector, now: Telemetry) -> Plan:
        """Raises `Refusal` if the command is unknown or the arm cannot do all of it."""
        arm = self.robot.arm(command.arm)
        motion = find_motion(command.name)
        step = self.steps.of(motion) * check_scale(command.scale)
        joints = self.robot.joint_slice(arm)
        goal = self.kinematics.forward(arm, targets[joints])

        if motion.family == "gripper":
            columns = slice(joints.stop, joints.stop + 1)
            before = arm.gripper.opening(targets[joints.stop])
            after = min(1.0, max(0.0, before + motion.axis[0] * step))
            rows = gripper_ticks(abs(after - before)) // SAMPLE_TICKS
            start_m, end_m = targets[joints.stop], arm.gripper.position_m(after)
            path = (end_m - (end_m - start_m) * (1 - ease(rows)))[:, None]
        else:
            columns = joints
            goal = _goal(motion, step, goal, now.arm(arm.name).tool_pose)
            speed = _TOOL_RAD_S if motion.family == "rotation" else _TOOL_M_S
            duration_s = max(_SHORTEST_S, step / speed)
            path = straight_path(self.kinematics, arm, targets[joints], goal, duration_s, _ROW_S)

        total_rows = math.ceil((len(path) + _SETTLE_ROWS) / _FRAME_ROWS) * _FRAME_ROWS
        all_rows = np.tile(targets, (total_rows, 1))
        all_rows[:, columns] = path[-1]
        all_rows[: len(path), columns] = path
        return Plan(all_rows, step, goal)


def gripper_ticks(change: float) -> int:
    """How long the gripper takes over a share of its travel."""
    return round(max(_SHORTEST_S, change / _GRIPPER_PER_S) / _ROW_S) * SAMPLE_TICKS


def _goal(motion: Motion, step: float, target: Pose, measured: Pose) -> Pose:
    # Counting from the target keeps steps from drifting. A blocked tool counts from where it
    # is instead, or pressing on would wind the target ever deeper into the obstacle.
    slack_m = _BLOCKED_M if motion.family == "rotation" else min(_BLOCKED_M, step / 5)
    blocked = math.dist(target.xyz_m, measured.xyz_m) > slack_m
    origin_m = measured.xyz_m if blocked else target.xyz_m
    change = rotations.scaled(motion.axis, step)
    if motion.family == "rotation":
        turned = rotations.multiply(target.quat_wxyz, rotations.from_rotation_vector(change))
        return Pose(xyz_m=origin_m, quat_wxyz=turned)
    return Pose(xyz_m=rotations.add(origin_m, change), quat_wxyz=target.quat_wxyz)
