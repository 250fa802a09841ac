"""Positions for a forward or trajectory controller, kept on a leash from the measured state."""

import math
from typing import Protocol

from typing_extensions import override

from wsp_core.clock import SAMPLE_S
from wsp_core.hardware.drive import Drive, DriveContext, Grip
from wsp_core.hardware.joint_states import Joints
from wsp_core.robot_config import ControllerConfig

_STALLED_S = 1.0
_ROUNDING_RAD = 1e-9


class PositionPort(Protocol):
    """Our end of a controller that takes positions."""

    def problem(self) -> str:
        """Why the controller would not obey, or empty if it would."""

    def publish(self, start: Joints | None, end: Joints) -> None:
        """Asks for `end` in one sample period. Without `start`, it begins where the joints are."""


class PositionDrive(Drive):
    """Commands follow the targets, but never lead a joint by more than its leash.

    The leash is one sample period's travel at top speed, plus the controller's `slack_rad`, plus
    what the joint covers in `lag_s` at its measured velocity. Grippers have none, as they must
    be able to squeeze.
    """

    def __init__(self, config: ControllerConfig, port: PositionPort, context: DriveContext) -> None:
        self._config, self._port, self._context = config, port, context
        speeds = context.config.top_speeds_rad_s
        self._top_speeds = {name: speeds[name] for name in config.joints if name in speeds}
        self._arm_joints = [n for n in self._top_speeds if n in context.config.joint_names]
        self._grips = {
            gripper.joint: Grip(gripper, context.states)
            for gripper in context.config.grippers
            if gripper.joint in config.joints
        }
        self._wanted: dict[str, float] = {}
        self._sent: dict[str, float] = {}
        self._has_sent = self._is_held_back = False
        self._sent_s = self._progress_s = -math.inf
        self._progress: Joints = {}

    @override
    def problem(self) -> str:
        return self._port.problem()

    @override
    def resting_targets(self) -> dict[str, float]:
        latest = self._context.states.latest
        measured = {name: latest[name].position for name in self._top_speeds}
        return measured | {name: grip.resting_target() for name, grip in self._grips.items()}

    @override
    def start(self, targets: Joints) -> None:
        resting = self.resting_targets()
        self._wanted = {name: targets.get(name, position) for name, position in resting.items()}
        self._sent = self._wanted | {name: resting[name] for name in self._grips}
        self._has_sent = False
        self._note_progress()

    @override
    def send(self, targets: Joints) -> None:
        # Fingers that rest beyond the configured travel stay there until they are asked to move.
        grips = {n: targets[n] for n in self._grips if targets[n] != self._wanted[n]}
        self._wanted = {name: targets[name] for name in self._wanted}
        self._advance(grips)

    def _advance(self, grips: Joints) -> None:
        """Goes as far towards the targets as the leash allows, in a straight line."""
        self._sent_s = self._context.clock()
        if (share := self._share_allowed()) is None:
            return
        before = self._sent
        after = {n: before[n] + share * (self._wanted[n] - before[n]) for n in self._top_speeds}
        if share == 1:
            after = {name: self._wanted[name] for name in self._top_speeds}
        self._publish(before if self._is_on_leash(before) else None, before | after | dict(grips))

    def _share_allowed(self) -> float | None:
        """None if no point of the way is on the leash, so no command follows a joint that sags."""
        least, most = 0.0, 1.0
        for name, top_rad_s in self._top_speeds.items():
            low, high = (bound - self._sent[name] for bound in self._leash(name))
            if abs(way := self._wanted[name] - self._sent[name]) > _ROUNDING_RAD:
                first, last = sorted((low / way, high / way))
                fastest = (top_rad_s * SAMPLE_S + _ROUNDING_RAD) / abs(way)
                least, most = max(least, first), min(most, last, fastest)
            elif not low - _ROUNDING_RAD <= 0 <= high + _ROUNDING_RAD:
                return None
        return most if least <= most else None

    def _leash(self, name: str) -> tuple[float, float]:
        reading, top_rad_s = self._context.states.latest[name], self._top_speeds[name]
        velocity = min(top_rad_s, max(-top_rad_s, reading.velocity))
        lead_rad = velocity * self._context.config.limits.lag_s
        step_rad = top_rad_s * SAMPLE_S + self._config.slack_rad + _ROUNDING_RAD
        return (
            reading.position - step_rad + min(0.0, lead_rad),
            reading.position + step_rad + max(0.0, lead_rad),
        )

    def _is_on_leash(self, positions: Joints) -> bool:
        leashes = {name: self._leash(name) for name in self._top_speeds}
        return all(low <= positions[name] <= high for name, (low, high) in leashes.items())

    def _publish(self, start: Joints | None, end: dict[str, float]) -> None:
        self._port.publish(start, end)
        self._sent, self._has_sent = end, True
        self._context.states.commanded.update(end)

    @override
    def watch(self) -> str:
        now_s, latest = self._context.clock(), self._context.states.latest
        for name in self._arm_joints:
            gap_rad = abs(self._wanted[name] - latest[name].position)
            if gap_rad > self._context.config.limits.max_tracking_error_rad:
                return f"tracking error: {name} is {gap_rad:.2f} rad from its target"
        behind = [name for name in self._top_speeds if self._sent[name] != self._wanted[name]]
        moved = any(abs(self._sent[n] - self._progress[n]) > self._step_rad(n) / 4 for n in behind)
        if moved or not behind:
            self._note_progress()
        elif now_s - self._progress_s > _STALLED_S + self._context.config.limits.stale_state_s:
            name = max(self._top_speeds, key=lambda n: abs(self._sent[n] - latest[n].position))
            return (
                f"tracking error: {name} does not follow {self._config.topic}: free the joint, "
                "or raise the controller's slack_rad if it needs a greater lead"
            )
        if behind and now_s - self._sent_s > 1.5 * SAMPLE_S:
            self._advance({})
        self._say_if_held_back()
        return ""

    @override
    def is_catching_up(self) -> bool:
        return any(self._sent[name] != self._wanted[name] for name in self._top_speeds)

    def _step_rad(self, name: str) -> float:
        return self._top_speeds[name] * SAMPLE_S

    def _note_progress(self) -> None:
        self._progress, self._progress_s = self._sent, self._context.clock()

    def _say_if_held_back(self) -> None:
        """The take records the targets, so it must also say when they were not what was sent."""
        steps = {
            n: abs(self._wanted[n] - self._sent[n]) / self._step_rad(n) for n in self._top_speeds
        }
        name = max(steps, key=steps.__getitem__, default="")
        if name and steps[name] > 2 and not self._is_held_back:
            self._is_held_back = True
            self._context.report(self._config.topic, f"commands are held back, as {name} lags")
        elif self._is_held_back and not any(steps.values()):
            self._is_held_back = False
            self._context.report(self._config.topic, "")

    @override
    def hold(self, *, trusted: bool) -> None:
        """With no state to believe it sends nothing, which leaves the last command in force."""
        if self._is_held_back:
            self._is_held_back = False
            self._context.report(self._config.topic, "")
        if not self._has_sent:
            return
        if trusted and not self.problem():  # A controller with other joints would misread it.
            self._publish(None, self._sent | {n: self._position_now(n) for n in self._top_speeds})
        for name, grip in self._grips.items():
            grip.keep(self._sent[name])

    def _position_now(self, name: str) -> float:
        """The joint has moved on since it was measured, but not past its last command."""
        position, velocity, received_s = self._context.states.latest[name]
        age_s = min(self._context.clock() - received_s, self._context.config.limits.lag_s)
        low, high = sorted((position, self._sent[name]))
        near, far = self._leash(name)
        return min(high, far, max(low, near, position + velocity * age_s))
