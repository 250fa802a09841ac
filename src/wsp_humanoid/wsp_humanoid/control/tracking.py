"""The control loop. The policy and the physics take turns: only the reference can be late."""

from collections import deque
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from wsp_core.clock import SAMPLE_TICKS, TICK_S
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.control.blending import Blender, Mode
from wsp_humanoid.control.faults import Conditions, DelayLine
from wsp_humanoid.control.guard import ReferenceGuard
from wsp_humanoid.control.policy import Act, TrackingPolicy
from wsp_humanoid.control.predictor import Predictor
from wsp_humanoid.control.reference import JOINTS, STANDING, ReferenceFrame


class Body(Protocol):
    """What the tracker drives: a simulated robot, or a real one."""

    limits_rad: Vector

    def state(self) -> g1.State:
        """The robot as it is measured now."""

    def advance(self, targets_rad: Vector, hand_forces_n: Vector) -> None:
        """Runs one control step, with 29 joint targets and (2, 3) world forces on the hands."""


@dataclass(frozen=True)
class Step:
    """The state at a tick, and what acted in the step that led to it. See HumanoidState.msg."""

    tick: int
    state: g1.State
    targets_rad: Vector
    hand_forces_n: Vector
    command: Vector
    mode: Mode
    live_rad: Vector | None = None
    received_rad: Vector | None = None
    frames_used: int = 0
    frames_skipped: int = 0
    human: bool = False


class Tracker:
    """Takes a reference through the guard, the delay, the predictor and the blend to the policy."""

    def __init__(self, body: Body, network: Act, conditions: Conditions) -> None:
        self.guard = ReferenceGuard(body.limits_rad)
        self._body, self._conditions = body, conditions
        self._policy = TrackingPolicy(network)
        self._live = DelayLine()
        self._link = DelayLine(conditions.delay_s, conditions.jitter_s, conditions.seed)
        mean_delay_s = conditions.delay_s + conditions.jitter_s / 2
        self._predictor = Predictor(mean_delay_s if conditions.predict else 0.0)
        self._blender = Blender()
        self._delayed_targets = deque([g1.DEFAULT_POSE_RAD] * conditions.action_delay_steps)
        self._scripted = False
        forces_n = np.zeros((len(g1.SIDES), 3))
        self.last = Step(0, body.state(), g1.DEFAULT_POSE_RAD, forces_n, STANDING, "standing")

    def submit(self, frame: ReferenceFrame) -> None:
        """Takes a reference frame, as of the present tick."""
        self._scripted |= not frame.human
        if setpoint := self.guard.judge(frame):
            self._live.send(setpoint, self.last.tick)
            self._link.send(setpoint, self.last.tick)

    def step(self) -> Step:
        """Runs the policy and the physics for one control step. The result is also `last`."""
        tick = self.last.tick
        live, received = self._live.newest(tick), self._predictor.step(self._link.newest(tick))
        command, mode = self._blender.step(received)
        self._delayed_targets.append(self._policy.act(command, self.last.state))
        targets_rad = self._delayed_targets.popleft()
        forces_n = self._conditions.hand_forces_n(tick + SAMPLE_TICKS)
        self._body.advance(targets_rad, forces_n)
        state = self._body.state()
        self.last = Step(
            tick=tick + SAMPLE_TICKS,
            state=state,
            targets_rad=targets_rad,
            hand_forces_n=forces_n,
            command=command,
            mode="fallen" if state.has_fallen else mode,
            live_rad=live.command[JOINTS] if live else None,
            received_rad=received.command[JOINTS] if received else None,
            frames_used=self.guard.used,
            frames_skipped=self.guard.skipped.total(),
            human=self.guard.used > 0 and not self._scripted,
        )
        return self.last


def joint_error_rad(step: Step, reference_rad: Vector | None) -> float | None:
    """The mean absolute error of the joints, or None if the reference was stale."""
    if reference_rad is None:
        return None
    return float(np.abs(step.state.joints_rad - reference_rad).mean())


class Score:
    """A run's joint errors. Each is the mean over the steps at which that reference was fresh."""

    def __init__(self) -> None:
        self._sums_rad = {"live": 0.0, "received": 0.0}
        self._counts = {"live": 0, "received": 0}

    def add(self, step: Step) -> None:
        """Counts the next step."""
        self.last = step
        for name, reference_rad in (("live", step.live_rad), ("received", step.received_rad)):
            if (error_rad := joint_error_rad(step, reference_rad)) is not None:
                self._sums_rad[name] += error_rad
                self._counts[name] += 1

    def as_json(self) -> dict[str, Any]:
        """The figures so far, by the names that reports give them. It needs one step at least."""
        last = self.last
        return {
            "fell": last.mode == "fallen",
            **{
                f"joint_error_{name}": self._sums_rad[name] / count if count else None
                for name, count in self._counts.items()
            },
            "frames_used": last.frames_used,
            "frames_skipped": last.frames_skipped,
            "duration_s": round(last.tick * TICK_S, 3),
        }
