"""Scripted operators that do the same things by steps, by velocities or through a headset."""

import math
from types import SimpleNamespace

import numpy as np

from wsp_core.clock import SAMPLE_S, TICK_S
from wsp_core.geometry import rotations
from wsp_core.inputs.devices import ParsedInput
from wsp_core.inputs.headset import Headset
from wsp_core.inputs.intents import Intent
from wsp_core.inputs.tracking import Hand, Tracking
from wsp_core.records import Pose

_ALONG = (("left", "right", 0.06), ("down", "up", 0.06), ("delift", "lift", 0.02))
_TURNS = ("roll", "pitch", "yaw")


class TimeIsUp(Exception):
    pass


class Clock(SimpleNamespace):
    """Stands in for the pacer's `time`, so that a continuous take is the same on any machine."""

    now_s = 100.0

    def monotonic(self):
        return self.now_s

    time = monotonic


class Operator:
    """Raises `TimeIsUp` at the first move after the take has lasted `seconds`."""

    def __init__(self, session, random, seconds, clock):
        self.session, self.random, self._seconds, self._clock = session, random, seconds, clock
        self.arms = [arm.name for arm in session.take.info.robot.arms]

    def tool_m(self, arm):
        return np.array(self.session.state.arm(arm).tool_pose.xyz_m)

    def opening(self, arm):
        return self.session.state.arm(arm).gripper_target

    def _check_time(self):
        if self.session.take.timeline.tick * TICK_S >= self._seconds:
            raise TimeIsUp


class Stepper(Operator):
    mode = "step"

    def _step(self, arm, name, scale):
        while scale >= 0.05:
            self._check_time()
            self.session.step(arm, name, min(scale, 2.5))
            scale -= 2.5

    def move(self, arm, shift_m):
        for distance_m, (back, forth, step_m) in zip(shift_m, _ALONG, strict=True):
            self._step(arm, forth if distance_m > 0 else back, abs(distance_m) / step_m)

    def turn(self, arm, axis, angle_rad):
        name = f"{_TURNS[axis]}_{'pos' if angle_rad > 0 else 'neg'}"
        self._step(arm, name, abs(math.degrees(angle_rad)) / 8)

    def grip(self, arm, opening):
        change = opening - self.opening(arm)
        self._step(arm, "open" if change > 0 else "close", abs(change) / 0.2)

    def wait(self, seconds):
        """The time between steps is in no take."""


class Glider(Operator):
    """Holds keys down, at a speed of its own for each move."""

    mode = "continuous"

    def send(self, *intents):
        self._check_time()
        self.session.pacer.submit(lambda _: ParsedInput(intents))
        if self.session.pacer.is_running:
            self.session.pacer.run_due(lambda: None)
        self._clock.now_s += SAMPLE_S

    def _hold(self, arm, seconds, **totals):
        count = max(1, round(seconds / SAMPLE_S))
        rates = {name: (np.array(v) / (count * SAMPLE_S)).tolist() for name, v in totals.items()}
        for _ in range(count):
            self.send(Intent(arm, "script", **rates))
        self.send(Intent(arm, "script"))

    def move(self, arm, shift_m):
        seconds = np.linalg.norm(shift_m) / self.random.uniform(0.07, 0.2)
        self._hold(arm, seconds, linear_m_s=shift_m)

    def turn(self, arm, axis, angle_rad):
        seconds = abs(angle_rad) / self.random.uniform(0.3, 0.8)
        self._hold(arm, seconds, angular_rad_s=np.eye(3)[axis] * angle_rad)

    def grip(self, arm, opening):
        change = opening - self.opening(arm)
        self._hold(arm, abs(change) / self.random.uniform(0.8, 2), gripper_per_s=change)

    def wait(self, seconds):
        for _ in range(round(seconds / SAMPLE_S) if self.session.pacer.is_running else 0):
            self.send()


class Wearer(Operator):
    """Holds both clutches of a headset, with hands that tremble and drift a little."""

    mode = "continuous"
    send = Glider.send

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._headset, self._samples = Headset(), 0
        # Forward, left and up from the head, a rotation vector in those axes, and the trigger.
        self._hands = {
            arm: np.array([0.3, side_m, -0.3, 0, 0, 0, 1 - self.opening(arm)])
            for arm, side_m in zip(self.arms, (0.2, -0.2), strict=False)
        }
        self._tremor = self.random.uniform(0, 2 * math.pi, (2, len(self.arms), 3))
        self._track(squeeze=0.0)

    def _track(self, squeeze=1.0):
        self._samples += 1
        turns = 2 * math.pi * self._samples * SAMPLE_S
        shakes_m = 2e-4 * np.sin(9 * turns + self._tremor[0])
        shakes_m += 1e-3 * np.sin(0.4 * turns + self._tremor[1])
        hands = tuple(
            Hand(
                side=arm,
                tracked=True,
                pose=Pose(
                    xyz_m=(hand[:3] + shake_m).tolist(),
                    quat_wxyz=rotations.from_rotation_vector(hand[3:6].tolist()),
                ),
                squeeze=squeeze,
                trigger=hand[6],
            )
            for (arm, hand), shake_m in zip(self._hands.items(), shakes_m, strict=True)
        )
        tracking = Tracking(session="trial", head_tracked=True, hands=hands)
        take = self.session.take
        self.send(*self._headset.read(tracking, take.continuous.openings, human=False).intents)

    def _reach(self, arm, change, seconds):
        start, count = self._hands[arm].copy(), max(8, round(seconds / SAMPLE_S))
        for share in np.arange(1, count + 1) / count:
            self._hands[arm] = start + np.array(change) * share**2 * (3 - 2 * share)
            self._track()

    def move(self, arm, shift_m):
        x_m, y_m, z_m = shift_m
        seconds = np.linalg.norm(shift_m) / self.random.uniform(0.07, 0.16)
        self._reach(arm, (y_m, -x_m, z_m, 0, 0, 0, 0), seconds)

    def turn(self, arm, axis, angle_rad):
        self._reach(arm, np.eye(7)[3 + axis] * angle_rad, abs(angle_rad) / 0.5)

    def grip(self, arm, opening):
        self._reach(arm, np.eye(7)[6] * (1 - opening - self._hands[arm][6]), 0.5)

    def wait(self, seconds):
        for _ in range(round(seconds / SAMPLE_S)):
            self._track()
