"""Tracks a motion file with no graph and no wall clock, so a seed always gives the same run."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from wsp_core.clock import TICK_NS, TICK_S
from wsp_humanoid.bodies import BodyFrame
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.control.reference import Fit, ReferenceFrame
from wsp_humanoid.control.tracking import Body, Score, Step, Tracker
from wsp_humanoid.motions.files import Motion


class Playthrough:
    """As on the graph, each frame is retargeted when it is due, from the past alone."""

    def __init__(
        self, motion: Motion, body: Body, network: Network, conditions: Conditions
    ) -> None:
        self.tracker = Tracker(body, network, conditions)
        self._motion, self._conditions = motion, conditions
        self._score = Score()
        self._fits: list[Fit] = []
        self._control_s = 0.0
        if motion.is_of_person:
            from wsp_humanoid.retargeting.whole_body import Retargeter

            self._retargeter = Retargeter()

    def steps(
        self, heard: Callable[[ReferenceFrame | BodyFrame], None] = lambda _: None
    ) -> Iterator[Step]:
        """From tick 0 until the robot has stood still again, or has fallen."""
        frames = self._motion.frames()
        upcoming, step = next(frames, None), self.tracker.last
        end_s = self._motion.duration_s + self._conditions.tail_s
        while True:
            self._score.add(step)
            yield step
            if step.mode == "fallen" or step.tick * TICK_S >= end_s:
                return
            while upcoming and upcoming.stamp_ns <= step.tick * TICK_NS:
                self._offer(upcoming, heard)
                upcoming = next(frames, None)
            began_s = time.perf_counter()
            step = self.tracker.step()
            self._control_s += time.perf_counter() - began_s

    def _offer(
        self, frame: ReferenceFrame | BodyFrame, heard: Callable[[ReferenceFrame | BodyFrame], None]
    ) -> None:
        heard(frame)
        if isinstance(frame, ReferenceFrame):
            self.tracker.hear(frame)
            self._fits += [frame.fit] if frame.fit else []
        elif retargeted := self._retargeter.follow(frame):
            self._offer(retargeted, heard)

    def run(self) -> dict[str, Any]:
        deque(self.steps(), maxlen=0)
        return self.report()

    def report(self) -> dict[str, Any]:
        score, guard = self._score.as_json(), self.tracker.guard
        return {
            "motion": self._motion.name,
            **self._conditions.model_dump(),
            **score,
            "frames": guard.used + guard.skipped.total(),
            "skipped": dict(guard.skipped),
            "real_time_factor": score["duration_s"] / self._control_s,
            "retargeting": summarise_fits(self._fits) if self._fits else None,
        }


def summarise_fits(fits: list[Fit]) -> dict[str, float]:
    solve_ms = [fit.solve_s * 1000 for fit in fits]
    return {
        "frames": len(fits),
        "position_error_m": float(np.mean([fit.error_m for fit in fits])),
        "orientation_error_rad": float(np.mean([fit.error_rad for fit in fits])),
        "mean_ms": float(np.mean(solve_ms)),
        "p99_ms": float(np.percentile(solve_ms, 99)),
    }
