"""The one way out to the motors. It sends only while armed, and disarms when anything is amiss."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from typing_extensions import override

from wsp_core.errors import WspError
from wsp_core.hardware.drive import Drive, DriveContext
from wsp_core.hardware.joint_states import Joints, JointStates
from wsp_core.robot import Robot, Vector
from wsp_core.robot_config import ControllerConfig, RobotConfig
from wsp_core.safety.interlock import Interlock

_NOT_READY = "robot"  # The subject of the notice that says why arming would be refused.
_MOST_EVENTS = 100


class Drives(Interlock):
    """A robot's controllers behind its interlock. It is used from several threads, under `lock`.

    `open_drive` makes the drive of one controller, and `blindness` says why the operator cannot
    see, if that is so. Call `watch` once a sample period or more. `events` collects sentences
    for the take.
    """

    def __init__(
        self,
        config: RobotConfig,
        robot: Robot,
        states: JointStates,
        open_drive: Callable[[ControllerConfig, DriveContext], Drive],
        blindness: Callable[[], str],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        super().__init__(is_hardware=True)
        self.lock = threading.RLock()
        self.events: deque[str] = deque(maxlen=_MOST_EVENTS)
        self._robot, self._states, self._blindness = robot, states, blindness
        context = DriveContext(config, states, self._report, clock)
        self._arms = [open_drive(controller, context) for controller in config.controllers]
        self._head = [open_drive(config.head.controller, context)] if config.head else []
        self._drives = [*self._arms, *self._head]
        self._targets = self._resting_targets()
        self._targets_are_known = False  # Whether the session has read them since arming.

    def measured(self) -> Vector:
        """The last trusted joint vector."""
        return self._vector({name: found.position for name, found in self._states.latest.items()})

    def _vector(self, joints: Joints) -> Vector:
        return np.array([joints.get(name, 0.0) for name in self._robot.joint_names])

    def _named(self, values: Vector) -> dict[str, float]:
        return dict(zip(self._robot.joint_names, values.tolist(), strict=True))

    def standing_targets(self) -> Vector:
        """The targets in force. While disarmed, they follow the measured pose."""
        with self.lock:
            if not self.armed:
                self._targets = self._resting_targets()
            self._targets_are_known = True
            return self._targets

    def _resting_targets(self) -> Vector:
        targets = self._vector({n: x for d in self._arms for n, x in d.resting_targets().items()})
        for arm in self._robot.arms:
            at, gripper = self._robot.joint_slice(arm).stop, arm.gripper
            targets[at] = gripper.position_m(min(1.0, max(0.0, gripper.opening(targets[at]))))
        return targets

    def problem(self) -> str:
        """Why the robot may not move: its state, its camera or a controller. Empty if it may."""
        unready = filter(None, (drive.problem() for drive in self._drives))
        return self._states.problem() or self._blindness() or next(unready, "")

    @override
    def arm(self) -> None:
        """Lets motion through, from the measured pose. Raises `WspError` on a `problem`."""
        with self.lock:
            if not (self.armed or self.stopped):
                if problem := self.problem():
                    raise WspError(f"the robot cannot be armed: {problem}")
                self._targets, self._targets_are_known = self._resting_targets(), False
                self.notices.pop(_NOT_READY, None)
                for drive in self._drives:
                    drive.start(self._named(self._targets))
            super().arm()

    @override
    def disarm(self, cause: str) -> None:
        """Holds the robot where it is, and sends nothing more."""
        with self.lock:
            if self.armed:
                super().disarm(cause)
                trusted = not self._states.problem()
                for drive in self._drives:
                    drive.hold(trusted=trusted)
                if cause:
                    self.events.append(f"the robot is held and disarmed: {cause}")

    def send(self, targets: Vector) -> None:
        """Commands one sample period's motion to a joint vector, if the robot is armed.

        After arming, targets count only once `standing_targets` has been read again: those that
        come sooner were worked out from a pose that the robot may have left.
        """
        with self.lock:
            if self._targets_are_known and self._send(self._arms, self._named(targets)):
                self._targets = targets

    def is_catching_up(self) -> bool:
        """Whether the robot may yet move for targets that it has been given."""
        with self.lock:
            return self.armed and any(drive.is_catching_up() for drive in self._arms)

    def turn_head(self, targets: Joints) -> None:
        """Commands the head's two joints, if the robot is armed."""
        with self.lock:
            self._send(self._head, targets)

    def _send(self, drives: Sequence[Drive], targets: Joints) -> bool:
        if self.armed and (problem := self.problem()):
            self.disarm(problem)
        for drive in drives if self.armed else ():
            drive.send(targets)
        return self.armed

    def watch(self) -> None:
        """Disarms if anything is amiss, and keeps a notice of what would refuse arming."""
        with self.lock:
            faults = filter(None, (drive.watch() for drive in self._drives))
            if self.armed:
                if fault := self.problem() or next(faults, ""):
                    self.disarm(fault)
            else:
                self.show(_NOT_READY, self.problem())

    def _report(self, topic: str, sentence: str) -> None:
        self.show(topic, sentence)
        if sentence:
            self.events.append(sentence)

    def show(self, subject: str, sentence: str) -> None:
        """Sets the notice about a subject, or with an empty sentence takes it away."""
        if sentence:
            self.notices[subject] = sentence
        else:
            self.notices.pop(subject, None)
