"""Chooses which input drives an arm, refuses doubtful ones, and gives a goal for each sample."""

import math
from dataclasses import dataclass

import numpy as np

from wsp_core.clock import SAMPLE_S
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import QuatWxyz, Vec3
from wsp_core.inputs.intents import Intent
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_core.safety import guards
from wsp_core.safety.limits import Limits

# How far a goal that velocities move may run ahead of an arm that a guard holds back.
_LEASH_M = 0.02
_LEASH_RAD = 0.1
_LINK_LOST_S = 0.5
_SHOWN_S = 1.0
_PERSON_KEEPS_S = 0.5  # Or a program would snatch the arm back between two presses of a key.
_NONE = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class ArmGoal:
    """Where an arm should go in one sample: a tool pose in the world frame, joints, or nowhere."""

    goal: Pose | Vector | None = None
    shift_m: Vec3 = (0.0, 0.0, 0.0)  # What was asked for in this sample, in the world frame.
    turn_rad: Vec3 = (0.0, 0.0, 0.0)
    gripper: float | None = None
    source: str = ""
    human: bool = True


class InputArbiter:
    """Lets one source at a time drive one arm, and a person before a program.

    Times are seconds on a steady clock.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._intent: Intent | None = None
        self._last_input_s: dict[str, float] = {}
        self._goal: Pose | None = None
        self._anchor: tuple[Pose, Pose, QuatWxyz] | None = None  # Device, tool and frame.
        self._followed: QuatWxyz | None = None  # What `turn_goal` has added since the anchor.
        self._gripper: Intent | None = None
        self._barred: dict[str, str] = {}  # Why a source needs its clutch pressed again.
        self._fault = ("", -math.inf)
        self._person = ("", -math.inf)  # The source by which one last asked for motion, and when.

    def faults(self, now_s: float) -> list[str]:
        """Why input was refused or held within the last second, for the operator to see."""
        name, since_s = self._fault
        return [name] if now_s < since_s + _SHOWN_S else []

    def show(self, why: str, now_s: float) -> None:
        """Adds a reason to `faults`."""
        self._fault = (why, now_s)

    def let_go(self) -> None:
        """Drops the current input."""
        self._intent = self._goal = self._anchor = self._gripper = None

    def hold(self, why: str, now_s: float) -> None:
        """Drops the current input, and shows why."""
        self.let_go()
        self.show(why, now_s)

    def submit(self, intent: Intent, now_s: float, targets_rad: Vector) -> bool:
        """Offers an intent, and says whether it will move anything.

        `targets_rad` are the arm's current joint targets.
        """
        source, current = intent.source, self._intent
        gap_s, self._last_input_s[source] = now_s - self._last_input_s.get(source, now_s), now_s
        if intent.is_neutral:
            self._barred.pop(source, None)
        elif intent.human:
            self._person = (source, now_s)
        elif source != self._person[0] and now_s - self._person[1] <= _PERSON_KEEPS_S:
            return False
        if current and current.source != source and not intent.is_neutral:
            if intent.human and not current.human:
                self._gripper = None
            elif now_s - self._last_input_s[current.source] <= self._limits.input_timeout_s:
                return False
            self._intent = self._goal = self._anchor = current = None

        if fault := self._fault_in(intent, gap_s, targets_rad):
            if intent.pose:
                self._barred.setdefault(source, fault)
            if not intent.is_neutral or not intent.is_finite:
                self.hold(fault, now_s)
            return False
        if intent.gripper is not None:
            self._gripper = intent
        if not intent.is_neutral:
            if current and (current.pose is None) != (intent.pose is None):
                self._goal = self._anchor = None
            if intent.pose and current is None:
                self._fault = ("", -math.inf)  # A new clutch has answered it.
            self._intent = intent
        elif current and current.source == source:
            self._intent = self._goal = self._anchor = None
        return not intent.is_neutral or intent.gripper is not None

    def _fault_in(self, intent: Intent, gap_s: float, targets_rad: Vector) -> str:
        limits, last = self._limits, self._intent.pose if self._intent else None
        if not intent.is_finite:
            return guards.NON_FINITE
        if intent.source in self._barred:
            return self._barred[intent.source]
        if (
            intent.joints_rad
            and np.abs(intent.joints_rad - targets_rad).max() > limits.max_jump_rad
        ):
            return guards.JUMP
        if intent.pose and last:
            if gap_s > _LINK_LOST_S:
                return guards.RELEASE
            turn_rad = math.hypot(*rotations.turn_between(last.quat_wxyz, intent.pose.quat_wxyz))
            if (
                math.dist(last.xyz_m, intent.pose.xyz_m) > limits.max_jump_m
                or turn_rad > limits.max_jump_rad
            ):
                return guards.JUMP
        return ""

    def goal(self, now_s: float, sent: Pose, opening: float, camera_wxyz: QuatWxyz) -> ArmGoal:
        """The goal for this sample.

        `sent` and `opening` (0 shut, 1 open) are where the tool's and the gripper's targets are
        now. `camera_wxyz` is the orientation of the operator's camera in the world.
        """
        intent, grip = self._intent, self._gripper
        if intent and now_s - self._last_input_s[intent.source] > self._limits.input_timeout_s:
            if self._anchor or self._goal or intent.pose is None:
                self._fault = (guards.SILENCE, now_s)
            # A pose is remembered, so that what comes next can be checked against it.
            self._intent = intent if intent.pose else None
            self._goal = self._anchor = intent = None
        gripper = None
        if intent and intent.gripper_per_s:
            gripper, self._gripper, grip = opening + intent.gripper_per_s * SAMPLE_S, None, None
        elif grip and grip.gripper is not None:
            gripper = min(1.0, max(0.0, grip.gripper))
            if abs(gripper - opening) < 1e-9:
                self._gripper = gripper = grip = None
        drivers = [item for item in (intent, grip) if item]
        human = all(item.human for item in drivers)
        source = "+".join(dict.fromkeys(item.source for item in drivers))
        if intent is None or intent.joints_rad is not None:
            joints = np.array(intent.joints_rad) if intent else None
            return ArmGoal(joints, gripper=gripper, source=source, human=human)

        frames = {"camera": camera_wxyz, "tool": sent.quat_wxyz}
        frame = frames.get(intent.frame, (1.0, 0.0, 0.0, 0.0))
        before = self._goal or sent
        if intent.pose is not None:
            self._goal = self._follow(intent.pose, sent, frame)
            shift_m = rotations.subtract(self._goal.xyz_m, before.xyz_m)
            turn_rad = rotations.turn_between(before.quat_wxyz, self._goal.quat_wxyz)
        else:
            shift_m, turn_rad = (
                rotations.rotate(frame, rotations.scaled(velocity, SAMPLE_S))
                for velocity in (intent.linear_m_s, intent.angular_rad_s)
            )
            moves = any(shift_m) or any(turn_rad)
            self._goal = _leashed(_moved(before, shift_m, turn_rad), sent) if moves else None
        return ArmGoal(self._goal, shift_m, turn_rad, gripper, source, human)

    def turn_goal(self, turn_rad: Vec3) -> Pose | None:
        """Turn the goal by a rotation vector of the world, until the input lets go. Returns it."""
        turn = rotations.from_rotation_vector(turn_rad)
        self._followed = rotations.multiply(turn, self._followed) if self._followed else turn
        self._goal = self._goal and _moved(self._goal, _NONE, turn_rad)
        return self._goal

    def _follow(self, device: Pose, sent: Pose, frame: QuatWxyz) -> Pose:
        if self._anchor is None:
            self._anchor, self._followed = (device, sent, frame), None
        origin, tool, frame = self._anchor
        shift_m = rotations.subtract(device.xyz_m, origin.xyz_m)
        turn_rad = rotations.turn_between(origin.quat_wxyz, device.quat_wxyz)
        goal = _moved(tool, rotations.rotate(frame, shift_m), rotations.rotate(frame, turn_rad))
        if self._followed is None:
            return goal
        return Pose(xyz_m=goal.xyz_m, quat_wxyz=rotations.multiply(self._followed, goal.quat_wxyz))


def _moved(pose: Pose, shift_m: Vec3, turn_rad: Vec3) -> Pose:
    turned = rotations.multiply(rotations.from_rotation_vector(turn_rad), pose.quat_wxyz)
    return Pose(xyz_m=rotations.add(pose.xyz_m, shift_m), quat_wxyz=rotations.normalised(turned))


def _leashed(goal: Pose, sent: Pose) -> Pose:
    shift_m = rotations.subtract(goal.xyz_m, sent.xyz_m)
    turn_rad = rotations.turn_between(sent.quat_wxyz, goal.quat_wxyz)
    return _moved(
        sent,
        rotations.scaled(shift_m, 1 / max(1.0, math.hypot(*shift_m) / _LEASH_M)),
        rotations.scaled(turn_rad, 1 / max(1.0, math.hypot(*turn_rad) / _LEASH_RAD)),
    )
