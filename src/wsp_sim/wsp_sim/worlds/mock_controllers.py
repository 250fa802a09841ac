"""ros2_control's position controllers, by their documented rules, for the mock robot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsp_core.errors import Refusal
from wsp_core.robot import Vector


@dataclass(frozen=True)
class Point:
    """A point of a trajectory. `velocities` may be empty."""

    positions: Sequence[float]
    velocities: Sequence[float]
    from_start_s: float


class PositionController:
    """The targets of some joints over time. A bad command raises `Refusal`, and changes nothing."""

    def __init__(self, joints: Sequence[str], positions: Sequence[float]) -> None:
        self.joints = list(joints)
        self._times_s, self._points = [0.0], np.array([positions])

    def at(self, time_s: float) -> Vector:
        """The targets at a time, in a straight line between points, in the order of `joints`."""
        return np.array([np.interp(time_s, self._times_s, joint) for joint in self._points.T])

    def forward(self, values: Sequence[float]) -> None:
        """Sets the targets at once, as a forward position controller does."""
        self._check(values)
        self._times_s, self._points = [0.0], np.array([values])

    def follow(
        self, names: Sequence[str], points: Sequence[Point], stamp_s: float, now_s: float
    ) -> None:
        """Replaces the running trajectory with one that starts at `stamp_s`. Zero means now."""
        if sorted(names) != sorted(self.joints):
            raise Refusal(f"it names {list(names)}, and every one of {self.joints} is required")
        if not points:
            raise Refusal("it has no points")
        for point in points:
            self._check(point.positions)
            if len(point.velocities) not in (0, len(names)):
                raise Refusal(
                    f"a point has {len(point.velocities)} velocities for {len(names)} joints"
                )
        times_s = [(stamp_s or now_s) + point.from_start_s for point in points]
        if (np.diff(times_s) <= 0).any():
            raise Refusal("its times do not strictly increase")
        if any(points[-1].velocities):
            raise Refusal("its last velocity is not zero")
        if times_s[-1] < now_s:
            raise Refusal("it ends in the past")
        order = [list(names).index(joint) for joint in self.joints]
        ahead = [
            (t, np.array(p.positions)[order])
            for t, p in zip(times_s, points, strict=True)
            if t >= now_s
        ]
        self._points = np.array([self.at(now_s), *(positions for _, positions in ahead)])
        self._times_s = [now_s - 1e-6, *(time_s for time_s, _ in ahead)]

    def _check(self, values: Sequence[float]) -> None:
        if len(values) != len(self.joints):
            raise Refusal(f"it has {len(values)} positions for {len(self.joints)} joints")
        if not all(map(math.isfinite, values)):
            raise Refusal("it is not finite")
