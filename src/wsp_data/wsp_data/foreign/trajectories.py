"""Where a topic of `JointTrajectory` messages sends each joint, from one moment to the next."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wsp_core.errors import WspError
from wsp_core.robot import Vector

# Teleoperation sends a stream of single points that are soon due. Each of those is a plain target.
_STREAMED_NS = 250_000_000


@dataclass(frozen=True, slots=True)
class Trajectory:
    """One message. With no points, it stops the joints where they are."""

    stamp_ns: int  # When it is to begin. If it does not say, its log time.
    log_ns: int
    names: tuple[str, ...]
    points: Vector  # (points, 1 + 2 * joints): nanoseconds from its start, positions, velocities.


def read_trajectory(stamp_ns: int, log_ns: int, message: Any) -> Trajectory:
    """Raises `WspError`, with the cause alone, for one that a controller would refuse."""
    names, rows = tuple(message.joint_names), []
    for point in message.points:
        if len(getattr(point, "positions", ())) != len(names):
            raise WspError("a point lacks a joint's position")
        due = point.time_from_start
        speeds = (
            point.velocities if len(point.velocities) == len(names) else [math.nan] * len(names)
        )
        rows.append([due.sec * 1e9 + due.nanosec, *point.positions, *speeds])
    points = np.reshape(rows, (len(rows), 1 + 2 * len(names)))
    if not (np.abs(points[:, 1 : 1 + len(names)]) < np.finfo(np.float32).max).all():
        raise WspError("a position is not finite")
    if (np.diff(points[:, 0], prepend=0) < 0).any():
        raise WspError("its points go back in time")
    return Trajectory(stamp_ns, log_ns, names, points)


class Course:
    """One joint's way through its trajectories, each of which replaces the rest of the last.

    As in ros2_control, it runs straight between two points, or on a cubic if both have velocities.
    Times are nanoseconds from any origin.
    """

    def __init__(self) -> None:
        self._times_ns, self._positions, self._speeds = array("d"), array("d"), array("d")

    def follow(self, start_ns: float, points: Iterable[Vector], measured: float) -> None:
        """Each point is a time from the start, a position and a velocity, which may be NaN.

        The first trajectory sets out from `measured`, or if that is NaN from its own first point.
        """
        listed = [point.tolist() for point in points]
        position, speed = self._at(start_ns) if self._times_ns else (measured, math.nan)
        for values in (self._speeds, self._positions, self._times_ns):
            del values[bisect_right(self._times_ns, start_ns) :]
        if len(listed) == 1 and listed[0][0] <= _STREAMED_NS:
            listed = [[0, listed[0][1], math.nan]]
        first = [0, listed[0][1] if listed and math.isnan(position) else position, speed]
        for due_ns, position, speed in (first, *listed):
            self._times_ns.append(start_ns + due_ns)
            self._positions.append(position)
            self._speeds.append(speed)

    def positions(self, times_ns: Iterable[float]) -> list[float]:
        """Where the joint is sent at each of these times."""
        return [self._at(time_ns)[0] for time_ns in times_ns]

    def _at(self, time_ns: float) -> tuple[float, float]:
        after = bisect_right(self._times_ns, time_ns)
        if after in (0, len(self._times_ns)):
            return self._positions[max(after - 1, 0)], 0.0
        ends = slice(after - 1, after + 1)
        (start_ns, end_ns), (start, end) = self._times_ns[ends], self._positions[ends]
        share, span_s = (time_ns - start_ns) / (end_ns - start_ns), (end_ns - start_ns) / 1e9
        leaving, arriving = (speed * span_s - (end - start) for speed in self._speeds[ends])
        if not math.isfinite(leaving + arriving):
            return start + share * (end - start), math.nan
        bend = share * (1 - share) * ((1 - share) * leaving - share * arriving)
        slope = (1 - share) * (1 - 3 * share) * leaving + share * (3 * share - 2) * arriving
        return start + share * (end - start) + bend, (end - start + slope) / span_s
