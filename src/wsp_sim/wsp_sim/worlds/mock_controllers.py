"""ros2_control's position controllers, by their documented rules, for the mock robot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wsp_core.errors import Refusal
from wsp_core.robot import Vector

_WHOLE_TRAVEL_S = 0.5
_REACHED_OF_TRAVEL = 0.02
_STALL_S = 0.5


@dataclass(frozen=True)
class Point:
    """A point of a trajectory. `velocities` may be empty."""

    positions: Sequence[float]
    velocities: Sequence[float]
    from_start_s: float


class PositionController:
    """The targets of some joints over time. A bad command raises `Refusal`, and changes nothing.

    While it is not `active` it drops every command, without a word.
    """

    def __init__(self, joints: Sequence[str], positions: Sequence[float]) -> None:
        self.joints, self.active = list(joints), True
        self._times_s, self._points = [0.0], np.array([positions])

    def at(self, time_s: float) -> Vector:
        """The targets at a time, in a straight line between points, in the order of `joints`."""
        return np.array([np.interp(time_s, self._times_s, joint) for joint in self._points.T])

    def forward(self, values: Sequence[float]) -> None:
        """Sets the targets at once, as a forward position controller does."""
        if self.active:
            self._check(values)
            self._times_s, self._points = [0.0], np.array([values])

    def switch(self, *, active: bool, measured: Sequence[float]) -> None:
        """Activates or deactivates it. Either way, the joints stay where they are."""
        self.active, self._times_s, self._points = active, [0.0], np.array([measured])

    def follow(
        self,
        names: Sequence[str],
        points: Sequence[Point],
        stamp_s: float,
        now_s: float,
        measured: Sequence[float],
    ) -> None:
        """Replaces the running trajectory with one that starts at `stamp_s`. Zero means now.

        The way to its first point begins at the `measured` positions, and not at the last targets.
        """
        if not self.active:
            return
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
        before = self.at(now_s)  # For physics that is running late.
        self._points = np.array([before, measured, *(positions for _, positions in ahead)])
        self._times_s = [now_s - 2e-6, now_s - 1e-6, *(time_s for time_s, _ in ahead)]

    def _check(self, values: Sequence[float]) -> None:
        if len(values) != len(self.joints):
            raise Refusal(f"it has {len(values)} positions for {len(self.joints)} joints")
        if not all(map(math.isfinite, values)):
            raise Refusal("it is not finite")


class GripperGoal:
    """One goal of a gripper's action. The fingers go to it at a steady pace."""

    def __init__(
        self,
        controller: PositionController,
        position: float,
        fingers: float,
        travel: float,
        now_s: float,
    ) -> None:
        self._position, self._tolerance = position, _REACHED_OF_TRAVEL * travel
        duration_s = abs(position - fingers) / travel * _WHOLE_TRAVEL_S
        self._stalls_s = now_s + duration_s + _STALL_S
        controller.follow(
            controller.joints, [Point([position], [], duration_s)], 0, now_s, [fingers]
        )

    def outcome(self, fingers: float, now_s: float) -> Literal["reached", "stalled"] | None:
        """How it has ended, or None while it runs."""
        if abs(fingers - self._position) <= self._tolerance:
            return "reached"
        return "stalled" if now_s > self._stalls_s else None
