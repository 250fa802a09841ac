"""A real robot's trusted joint states, from any number of publishers."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wsp_core.clock import SAMPLE_S
from wsp_core.robot_config import RobotConfig

Joints = Mapping[str, float]  # Positions by name, each in its joint's own unit.

_AGREED_RAD = 0.01
_AGREED_OF_TRAVEL = 0.1  # For a gripper.
_RELAY_DELAY_S = 0.1  # A copy of the true state may be this late, and still agree with it.
_VELOCITY_SPAN_S = 0.035  # Over less, encoder noise would pass for motion.
_STEADY_S = 0.25  # After a jump, the state is trusted again when it has been smooth for this long.
_FORGOTTEN_S = 2.0  # A publisher that is silent for longer has left, and a dispute is over.


class JointReport(NamedTuple):
    """One JointState message, and what the middleware says of its delivery."""

    topic: str
    names: Sequence[str]
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    stamp_ns: int = 0  # 0 if the publisher does not stamp its messages.
    sent_s: float = 0.0  # On the publisher's clock.
    number: int | None = None  # Each publisher counts its own messages.


class JointReading(NamedTuple):
    """One joint in its own unit, and when that arrived on the steady clock."""

    position: float
    velocity: float
    received_s: float


@dataclass(eq=False)
class _Source:
    """One publisher. rclpy does not say who sent a message, so its numbering tells them apart."""

    last: JointReport
    received_s: float
    interval_s: float = 0.0
    readings: dict[str, JointReading] = field(default_factory=dict)
    earlier: dict[str, tuple[float, float]] = field(default_factory=dict)  # Time and position.

    def read(self, report: JointReport, now_s: float) -> None:
        self.interval_s = report.sent_s - self.last.sent_s
        self.last, self.received_s = report, now_s
        for at, (name, position) in enumerate(zip(report.names, report.positions, strict=False)):
            if math.isfinite(position):  # Otherwise it goes stale, which holds the robot.
                given = report.velocities[at] if at < len(report.velocities) else 0.0
                derived = self._derive_velocity(name, position, report.sent_s)
                # Some drivers report 0 whatever the joint does.
                velocity = given if given and math.isfinite(given) else derived
                self.readings[name] = JointReading(position, velocity, now_s)

    def _derive_velocity(self, name: str, position: float, sent_s: float) -> float:
        then_s, then = self.earlier.setdefault(name, (sent_s, position))
        if 0 <= (span_s := sent_s - then_s) < _VELOCITY_SPAN_S:
            return self.readings[name].velocity if name in self.readings else 0.0
        self.earlier[name] = (sent_s, position)
        return (position - then) / abs(span_s)


class JointStates:
    """Keeps the last state that can be trusted, in `latest`.

    `latest` stands still while two publishers disagree, after a joint has jumped further than it
    can move, and while stamps do not advance. `name_publishers` describes a topic's publishers.
    """

    def __init__(
        self,
        config: RobotConfig,
        name_publishers: Callable[[str], str] = str,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.latest: dict[str, JointReading] = {}
        self.commanded: dict[str, float] = {}  # A joint may get there as fast as it likes.
        self._config, self._name_publishers, self._clock = config, name_publishers, clock
        self._needed = config.measured_joints
        self._top_speeds = config.top_speeds_rad_s
        self._tolerances = dict.fromkeys(self._top_speeds, _AGREED_RAD) | {
            gripper.joint: _AGREED_OF_TRAVEL * gripper.travel for gripper in config.grippers
        }
        self._sources: list[_Source] = []
        self._frozen: set[str] = set()  # The joints whose last message had an old stamp.
        self._doubt: tuple[float, str, list[str]] = (-math.inf, "", [])  # Until, what, topics.

    def hear(self, report: JointReport) -> None:
        """Takes one message, and trusts it if nothing speaks against it."""
        now_s = self._clock()
        self._sources = [s for s in self._sources if now_s - s.received_s < _FORGOTTEN_S]
        if (source := self._sender(report)) is None:
            self._sources.append(source := _Source(report, -math.inf))
        elif 0 < report.stamp_ns <= source.last.stamp_ns:
            source.last, source.received_s = report, now_s
            self._frozen.update(report.names)
            return
        elif jump := self._jump(source, report):
            self._distrust(now_s + _STEADY_S, jump, report.topic)
        heard_since = [s for s in self._sources if s.received_s >= source.received_s]
        source.read(report, now_s)
        self._frozen.difference_update(report.names)
        for other in heard_since:
            if other is not source and (dispute := self._dispute(other, source)):
                self._distrust(now_s + _FORGOTTEN_S, dispute, other.last.topic, report.topic)
        if now_s >= self._doubt[0]:
            self.latest = self.latest | source.readings  # Replaced whole, for the other thread.
        elif not source.readings.keys() <= self.latest.keys():
            self.latest = source.readings | self.latest  # So that the bridge starts, and says why.

    def _sender(self, report: JointReport) -> _Source | None:
        alike = [s for s in self._sources if s.last[:2] == report[:2]]
        if report.number is None:
            return next(iter(alike), None)
        earlier = (s for s in alike if (s.last.number or 0) < report.number)
        source = max(earlier, key=lambda s: s.last.number or 0, default=None)
        if source is None or source.last.number == report.number - 1:
            return source
        # Messages were dropped, unless this is another publisher that has counted further.
        return None if self._jump(source, report) else source

    def _jump(self, source: _Source, report: JointReport) -> str:
        # A message that was sent late makes the next one seem early.
        span_s = max(report.sent_s - source.last.sent_s, source.interval_s)
        for name, position in zip(report.names, report.positions, strict=False):
            if name in self._top_speeds and (last := source.readings.get(name)):
                top = self._top_speeds[name]
                reach = top * SAMPLE_S + max(2 * top, _given_speed(report, name)) * span_s
                low, high = sorted((last.position, self.commanded.get(name, last.position)))
                if math.isfinite(position) and not low - reach <= position <= high + reach:
                    return f"{name} jumped from {last.position:.2f} to {position:.2f} rad"
        return ""

    def _dispute(self, first: _Source, second: _Source) -> str:
        for name, tolerance in self._tolerances.items():
            if (one := first.readings.get(name)) and (two := second.readings.get(name)):
                apart_s = abs(two.received_s - one.received_s) + _RELAY_DELAY_S
                speed = max(abs(one.velocity), abs(two.velocity))
                speed = min(speed, self._top_speeds.get(name, speed))
                if abs(one.position - two.position) > tolerance + speed * apart_s:
                    values = f"{one.position:.3f} and {two.position:.3f}"
                    return f"two publishers disagree on {name}, with {values}"
        return ""

    def _distrust(self, until_s: float, what: str, *topics: str) -> None:
        if until_s > self._doubt[0]:
            self._doubt = (until_s, what, sorted(set(topics)))

    def missing(self) -> list[str]:
        """The config's joints that have never been reported."""
        return [name for name in self._needed if name not in self.latest]

    def problem(self) -> str:
        """Why `latest` cannot be trusted now, or empty if it can. No joint may be `missing`."""
        now_s, latest, (until_s, what, topics) = self._clock(), self.latest, self._doubt
        if now_s < until_s:
            who = " and ".join(map(self._name_publishers, topics))
            return f"{what}: leave one true source of each joint on {who}"
        name = min(self._needed, key=lambda joint: latest[joint].received_s)
        if (age_s := now_s - latest[name].received_s) <= self._config.limits.stale_state_s:
            return ""
        if name in self._frozen:
            return f"stale state: the stamps of {name} have not advanced for {age_s:.1f} s"
        return f"stale state: {name} was last heard {age_s:.1f} s ago"


def _given_speed(report: JointReport, name: str) -> float:
    at = report.names.index(name)
    speed = abs(report.velocities[at]) if at < len(report.velocities) else 0.0
    return speed if math.isfinite(speed) else 0.0
