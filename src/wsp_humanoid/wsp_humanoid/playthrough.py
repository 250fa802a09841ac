"""Tracks a motion file with no graph and no wall clock, so a seed always gives the same run."""

import time
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from wsp_core.clock import TICK_NS, TICK_S
from wsp_core.records import Record
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Act
from wsp_humanoid.control.reference import Fit, ReferenceFrame
from wsp_humanoid.control.tracking import Body, Score, Step, Tracker
from wsp_humanoid.motions.files import Motion, MotionFrame


class FitSummary(Record):
    """How well a person's motion was retargeted: mean errors, and the time to solve a frame."""

    frames: int
    position_error_m: float
    orientation_error_rad: float
    mean_ms: float
    p99_ms: float


class RunReport(Conditions):
    """One motion's result, with the conditions that it ran under. `Score` defines the errors."""

    motion: str
    fell: bool
    joint_error_live: float | None
    joint_error_received: float | None
    frames_used: int
    frames_skipped: int
    duration_s: float
    frames: int
    skipped: dict[str, int]  # By reason.
    real_time_factor: float  # Of the policy and the physics alone.
    retargeting: FitSummary | None  # None for a motion that is already the robot's.
    foot_slip_m_s: float | None = None  # The mean speed of a foot that bears weight, in a sweep.


class Playthrough:
    """One run. As on the graph, each frame is retargeted when it is due, from the past alone."""

    def __init__(self, motion: Motion, body: Body, network: Act, conditions: Conditions) -> None:
        self.tracker = Tracker(body, network, conditions)
        self._motion, self._conditions = motion, conditions
        self.end_s = motion.duration_s + conditions.tail_s  # Unless the robot falls.
        self._score = Score()
        self._fits: list[Fit] = []
        self._control_s = 0.0
        if motion.is_of_person:
            from wsp_humanoid.retargeting.whole_body import Retargeter

            self._retargeter = Retargeter()

    def steps(self, on_frame: Callable[[MotionFrame], None] = lambda _: None) -> Iterator[Step]:
        """Steps from tick 0 until the robot stands still again, or has fallen.

        `on_frame` is given each frame of the motion as it is due, and each retargeted one.
        """
        frames = self._motion.frames()
        upcoming, step = next(frames, None), self.tracker.last
        while True:
            self._score.add(step)
            yield step
            if step.mode == "fallen" or step.tick * TICK_S >= self.end_s:
                return
            while upcoming and upcoming.stamp_ns <= step.tick * TICK_NS:
                self._offer(upcoming, on_frame)
                upcoming = next(frames, None)
            began_s = time.perf_counter()
            step = self.tracker.step()
            self._control_s += time.perf_counter() - began_s

    def _offer(self, frame: MotionFrame, on_frame: Callable[[MotionFrame], None]) -> None:
        on_frame(frame)
        if isinstance(frame, ReferenceFrame):
            self.tracker.submit(frame)
            self._fits += [frame.fit] if frame.fit else []
        elif retargeted := self._retargeter.follow(frame):
            self._offer(retargeted, on_frame)

    def run(self) -> RunReport:
        """Takes every step, and returns the report."""
        deque(self.steps(), maxlen=0)
        return self.report()

    def report(self) -> RunReport:
        """The result of the steps taken so far."""
        score, guard = self._score.as_json(), self.tracker.guard
        return RunReport(
            motion=self._motion.name,
            **self._conditions.model_dump(),
            **score,
            frames=guard.used + guard.skipped.total(),
            skipped=guard.skipped,
            real_time_factor=score["duration_s"] / self._control_s,
            retargeting=_summarise_fits(self._fits) if self._fits else None,
        )


def _summarise_fits(fits: list[Fit]) -> FitSummary:
    solve_ms = [fit.solve_s * 1000 for fit in fits]
    return FitSummary(
        frames=len(fits),
        position_error_m=float(np.mean([fit.error_m for fit in fits])),
        orientation_error_rad=float(np.mean([fit.error_rad for fit in fits])),
        mean_ms=float(np.mean(solve_ms)),
        p99_ms=float(np.percentile(solve_ms, 99)),
    )
