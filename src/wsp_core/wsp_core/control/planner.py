"""Turns a discrete command into joint actions."""

import math
from dataclasses import dataclass

import numpy as np

from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS, TASK3_FRAME_TICKS
from wsp_core.control.commands import SCREEN_AXES, CommandSpec, check_scale, find_command
from wsp_core.control.paths import ease, joint_path, slowed, straight_path
from wsp_core.errors import Refusal
from wsp_core.geometry import rotations, short_arms
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Command, Pose, Telemetry
from wsp_core.robot import Arm, Robot, Vector
from wsp_core.safety.guards import SINGULARITY, Guards, breaches
from wsp_core.takes import TakeSettings
from wsp_core.world import Kinematics

_FRAME_ROWS = TASK3_FRAME_TICKS // SAMPLE_TICKS

# Mean speeds. Peaks are 1.9 times these, gentle enough for a block held by friction.
_TOOL_M_S = 0.2
_TOOL_RAD_S = 0.7
_GRIPPER_PER_S = 1.0
_SHORTEST_S = 0.12
_SETTLE_ROWS = 4

# Further than this from its target, the tool is being held back by something.
_BLOCKED_M = 0.001
_LONGEST_SCREEN_STEP_M = 0.4


@dataclass(frozen=True)
class StepPlan:
    """The joint targets that carry out one command, and what they aim at."""

    rows: Vector  # Joint vectors, one each sample period, for a whole number of frames.
    step: float  # Metres, radians, or a share of the gripper's travel.
    tool_pose: Pose  # Where the tool should end, in the world frame.
    on_screen: bool  # Whether the move is to be judged in the head camera's image.


@dataclass(frozen=True)
class StepPlanner:
    """Plans commands without moving anything. With `guards`, paths are checked and slowed."""

    robot: Robot
    kinematics: Kinematics
    settings: TakeSettings
    guards: Guards | None = None

    def plan(self, command: Command, targets: Vector, now: Telemetry) -> StepPlan:
        """Plan from the robot's present joint `targets`, and its measured state `now`.

        Raises `Refusal` if the command is unknown, or if the arm cannot do all of it.
        """
        settings, arm = self.settings, self.robot.arm(command.arm)
        motion = find_command(command.name)
        step = settings.of(motion) * check_scale(command.scale)
        columns = self.robot.joint_slice(arm)
        start_rad = targets[columns]
        goal = self.kinematics.forward(arm, start_rad)
        fixed = settings.control_mode == "fixed_delta" and motion.family in ("planar", "vertical")
        on_screen = motion.family == "planar" and (fixed or settings.move_frame == "screen")

        if motion.family == "gripper":
            if not arm.gripper.present:
                raise Refusal(f"the {arm.name} arm has no gripper: add one to the robot's config")
            columns = slice(columns.stop, columns.stop + 1)
            path = _gripper_path(arm, targets[columns.start], motion.axis[0] * step)
        elif fixed:
            end_rad = start_rad + self._fixed_delta(command, arm)
            path = joint_path(arm, start_rad, end_rad, _duration_s(motion, step), SAMPLE_S)
            goal = self.kinematics.forward(arm, end_rad)
        else:
            change = rotations.scaled(motion.axis, step)
            if on_screen:
                change = self._screen_shift_m(command, now)
                step = math.hypot(*change)
            goal = _goal(motion, change, goal, now.arm(arm.name).tool_pose)
            duration_s = _duration_s(motion, step)
            try:
                path = straight_path(self.kinematics, arm, start_rad, goal, duration_s, SAMPLE_S)
            except Refusal as error:
                if motion.family == "planar" and (other := self._arm_towards(arm, change, targets)):
                    raise Refusal(f"{error}, or go on from here with the {other} arm") from error
                raise
            if short_arms.is_short(arm):  # Its tool's yaw has followed.
                goal = self.kinematics.forward(arm, path[-1])

        if self.guards and motion.family != "gripper":
            path = _guarded(self.guards, arm, targets, path)
        total_rows = math.ceil((len(path) + _SETTLE_ROWS) / _FRAME_ROWS) * _FRAME_ROWS
        all_rows = np.tile(targets, (total_rows, 1))
        all_rows[:, columns] = path[-1]
        all_rows[: len(path), columns] = path
        return StepPlan(all_rows, step, goal, on_screen)

    def _arm_towards(self, arm: Arm, shift_m: Vec3, targets: Vector) -> str:
        """The name of an arm whose base lies in the direction `shift_m` from this one's, if any."""
        bases_m = {
            a.name: self.kinematics.skeleton(a, targets[self.robot.joint_slice(a)])[0]
            for a in self.robot.arms
        }
        for name, base_m in bases_m.items():
            between_m = base_m - bases_m[arm.name]
            if between_m @ shift_m > 0.5 * np.linalg.norm(between_m) * math.hypot(*shift_m):
                return name
        return ""

    def _fixed_delta(self, command: Command, arm: Arm) -> Vector:
        delta_rad = self.settings.fixed_deltas_rad.get(command.name, ())
        if len(delta_rad) != len(arm.joints):
            raise Refusal(
                f"the fixed-delta source has no {command.name} for an arm of {len(arm.joints)} "
                "joints: give a trace that has all six translations"
            )
        return np.array([value * command.scale for value in delta_rad])

    def _screen_shift_m(self, command: Command, now: Telemetry) -> Vec3:
        """The level move, in the world frame, along a row or column of the head camera's image."""
        arm, camera = now.arm(command.arm), now.cameras[0].optical_pose
        step_px = self.settings.screen_step_px * command.scale
        uv_px = np.add(arm.tool_uv_px, np.multiply(SCREEN_AXES[command.name][:2], step_px))
        ray = rotations.rotate(camera.quat_wxyz, self.robot.cameras[0].ray(uv_px.tolist()))
        offset_m = rotations.subtract(arm.tool_pose.xyz_m, camera.xyz_m)
        if not self.robot.cameras[0].posed:
            raise Refusal("moving on screen needs the camera's pose: add it to the robot's config")
        if arm.tool_depth_m > 0 and offset_m[2] * ray[2] > 0:
            shift_m = rotations.subtract(rotations.scaled(ray, offset_m[2] / ray[2]), offset_m)
            if math.hypot(*shift_m) <= _LONGEST_SCREEN_STEP_M:
                return shift_m
        raise Refusal("the tool is too nearly level with the camera to move on screen: lower it")


def _guarded(guards: Guards, arm: Arm, targets: Vector, path: Vector) -> Vector:
    """Refuse a path that leaves the bounds, and slow one that is too quick."""
    start_rad, others = targets[guards.robot.joint_slice(arm)], guards.others(arm, targets)
    margins = guards.margins(arm, start_rad, others)
    least = min(guards.limits.singular_stop, guards.dexterity(arm, start_rad))
    for row in path:
        found = breaches(margins, guards.margins(arm, row, others))
        if found or guards.dexterity(arm, row) < least:
            guard = found[0] if found else SINGULARITY
            raise Refusal(f"the {guard} guard stops that: try a smaller step or another direction")
    tool_m = np.array([guards.kinematics.forward(arm, row).xyz_m for row in (start_rad, *path)])
    peak_m_s = float(np.linalg.norm(np.diff(tool_m, axis=0), axis=1).max()) / SAMPLE_S
    excess = peak_m_s / guards.limits.max_tool_speed_m_s
    return slowed(start_rad, path, SAMPLE_S, guards.limits, excess)


def gripper_ticks(change: float) -> int:
    """The physics ticks that a gripper is given to move by `change`, a share of its travel."""
    return round(max(_SHORTEST_S, change / _GRIPPER_PER_S) / SAMPLE_S) * SAMPLE_TICKS


def _gripper_path(arm: Arm, start_m: float, change: float) -> Vector:
    before = arm.gripper.opening(start_m)
    after = min(1.0, max(0.0, before + change))
    rows = gripper_ticks(abs(after - before)) // SAMPLE_TICKS
    end_m = arm.gripper.position_m(after)
    return (end_m - (end_m - start_m) * (1 - ease(rows)))[:, None]


def _duration_s(motion: CommandSpec, step: float) -> float:
    return max(_SHORTEST_S, step / (_TOOL_RAD_S if motion.family == "rotation" else _TOOL_M_S))


def _goal(motion: CommandSpec, change: Vec3, target: Pose, measured: Pose) -> Pose:
    # Starting from the target keeps steps from drifting. A blocked tool starts from where it is
    # instead, or each further step would put the target deeper into the obstacle.
    turns = motion.family == "rotation"
    slack_m = _BLOCKED_M if turns else min(_BLOCKED_M, math.hypot(*change) / 5)
    blocked = math.dist(target.xyz_m, measured.xyz_m) > slack_m
    origin_m = measured.xyz_m if blocked else target.xyz_m
    if turns:
        turned = rotations.multiply(target.quat_wxyz, rotations.from_rotation_vector(change))
        return Pose(xyz_m=origin_m, quat_wxyz=turned)
    return Pose(xyz_m=rotations.add(origin_m, change), quat_wxyz=target.quat_wxyz)
