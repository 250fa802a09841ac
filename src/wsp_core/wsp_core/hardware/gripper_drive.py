"""Goals for a gripper's action server, from targets that change every sample."""

import math
from collections.abc import Callable
from functools import partial
from typing import Protocol

from typing_extensions import override

from wsp_core.hardware.drive import Drive, DriveContext, Grip
from wsp_core.hardware.joint_states import Joints
from wsp_core.robot_config import ControllerConfig

_RESTING_S = 0.1  # A target rests when it has stayed this long
_RESTING_OF_TRAVEL = 0.01  # within this share of the travel, which allows for a trembling finger.
_GOAL_EVERY_S = 0.1
_STARTING_S = 0.5  # Fingers may not show that they are moving until this long after a goal.
_STILL_OF_TRAVEL_S = 0.05
_UNANSWERED_S = 5.0


class GripperPort(Protocol):
    """Our end of a gripper's action."""

    def problem(self) -> str:
        """Why the gripper would not obey, or empty if it would."""

    def send_goal(self, position: float, on_end: Callable[[str], None]) -> None:
        """When the goal ends, `on_end` gets what went wrong with it, or an empty text."""

    def cancel_goal(self) -> None:
        """Cancels the newest goal."""


class GripperDrive(Drive):
    """Sends one goal at a time, and a closing one only when the target has come to rest.

    A Franka's hand takes each closing goal for a grasp, and does not let a new goal replace it.
    A controller that `preempts` gets goals while the target moves, so it follows more closely.
    """

    def __init__(self, config: ControllerConfig, port: GripperPort, context: DriveContext) -> None:
        self._config, self._port, self._context = config, port, context
        (self._joint,) = config.joints
        self._gripper = next(g for g in context.config.grippers if g.joint == self._joint)
        self._grip = Grip(self._gripper, context.states)
        self._goal: float | None = None  # The one that the gripper is left with.
        self._wanted = self._answered = self._anchor = 0.0  # `_answered` needs no further goal.
        self._anchor_s = self._goal_s = -math.inf
        self._goals = self._ended = 0

    @override
    def problem(self) -> str:
        return self._port.problem()

    @override
    def resting_targets(self) -> Joints:
        return {self._joint: self._grip.resting_target()}

    @override
    def start(self, targets: Joints) -> None:
        self._goal = self._grip.kept_target()
        self._wanted = self._answered = self._anchor = targets[self._joint]

    @override
    def send(self, targets: Joints) -> None:
        self._wanted = targets[self._joint]
        if abs(self._wanted - self._anchor) > _RESTING_OF_TRAVEL * self._gripper.travel:
            self._anchor, self._anchor_s = self._wanted, self._context.clock()

    @override
    def watch(self) -> str:
        if self._is_goal_due():
            self._goal = self._answered = self._wanted
            self._goal_s, self._goals = self._context.clock(), self._goals + 1
            self._port.send_goal(self._goal, partial(self._on_end, self._goals, self._goal))
        return ""

    @override
    def is_catching_up(self) -> bool:
        return self._needs_goal or self._is_starting

    @property
    def _needs_goal(self) -> bool:
        return abs(self._wanted - self._answered) > _RESTING_OF_TRAVEL * self._gripper.travel

    @property
    def _is_starting(self) -> bool:
        return self._is_busy and self._context.clock() - self._goal_s < _STARTING_S

    def _is_goal_due(self) -> bool:
        now_s, gripper = self._context.clock(), self._gripper
        if not self._needs_goal or now_s - self._goal_s < _GOAL_EVERY_S:
            return False
        if self._config.preempts:
            return True
        fingers = self._context.states.latest[self._joint].position
        opens = (self._wanted - fingers) * (gripper.open - gripper.closed) > 0
        return not self._is_busy and (opens or now_s - self._anchor_s >= _RESTING_S)

    @property
    def _is_busy(self) -> bool:
        return self._ended < self._goals and self._context.clock() - self._goal_s < _UNANSWERED_S

    def _on_end(self, number: int, position: float, failure: str) -> None:
        if number > self._ended and number == self._goals:  # A replaced goal's end means nothing.
            self._ended = number
            said = f"the goal of {position:.3g} for {self._joint} {failure}"
            self._context.report(self._config.topic, said if failure else "")

    @override
    def hold(self, *, trusted: bool) -> None:
        """Fingers that stand still keep their goal: cancelling it would loosen a grasp."""
        speed = abs(self._context.states.latest[self._joint].velocity) / self._gripper.travel
        if self._is_starting or (self._is_busy and (speed > _STILL_OF_TRAVEL_S or not trusted)):
            self._port.cancel_goal()
            self._goal, self._ended = None, self._goals
        self._grip.keep(self._goal)
