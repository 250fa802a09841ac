"""The robot's latest joint states, by name, from any number of publishers."""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from wsp.ros.hardware.connection import RobotConnection


class JointReading(NamedTuple):
    """One joint in its own unit, and when that arrived on the steady clock."""

    position: float
    velocity: float
    received_s: float


class JointStates:
    """Waits for every needed joint to be reported. Raises `WspError` if one is not."""

    def __init__(
        self, connection: RobotConnection, topics: Sequence[str], needed: Sequence[str]
    ) -> None:
        self.latest: dict[str, JointReading] = {}
        self._needed = needed
        names = [
            connection.subscribe(t, ["sensor_msgs/msg/JointState"], self._on_state, 20)
            for t in topics
        ]
        self._where = " and ".join(names)
        connection.wait_for(self._missing)

    def _on_state(self, message: Any) -> None:
        now_s, updated = time.monotonic(), dict(self.latest)
        for at, (name, position) in enumerate(zip(message.name, message.position, strict=False)):
            if not math.isfinite(position):
                continue  # It goes stale, which holds the robot.
            velocity = message.velocity[at] if at < len(message.velocity) else math.nan
            if not math.isfinite(velocity):
                last = updated.get(name)
                velocity = (
                    (position - last.position) / max(now_s - last.received_s, 1e-3) if last else 0.0
                )
            updated[name] = JointReading(position, velocity, now_s)
        self.latest = updated  # Whole, for the other thread.

    def _missing(self) -> str:
        if not (latest := self.latest):
            return f"{self._where} is silent: start the robot's joint state broadcaster"
        if missing := [name for name in self._needed if name not in latest]:
            return f"{self._where} has no {missing[0]}: it has {', '.join(sorted(latest))}"
        return ""

    def stale(self, most_s: float) -> str:
        """Says which joint's state is older than this. Empty if none is."""
        latest = self.latest
        name = min(self._needed, key=lambda joint: latest[joint].received_s)
        age_s = time.monotonic() - latest[name].received_s
        return f"stale state: {name} was last heard {age_s:.1f} s ago" if age_s > most_s else ""
