"""What a study adds on purpose: a late reference, late actions, and pushes on the hands."""

from collections import deque

import numpy as np

from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS, TICK_HZ, TICK_S
from wsp_core.errors import WspError
from wsp_core.records import Record
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.control.reference import STALE_S, Setpoint

_STALE_TICKS = round(STALE_S * TICK_HZ)
_START_NOISE_RAD = 0.02
_PUSH_TICKS = round(0.3 * TICK_HZ)
_PUSH_EVERY_TICKS = 2 * TICK_HZ
_COMING_TO_REST_S = 1.5


class Conditions(Record):
    """The faults of one run. The seed draws the start pose, the jitter and the pushes."""

    delay_s: float = 0.0
    jitter_s: float = 0.0
    action_delay_s: float = 0.0
    push_n: float = 0.0
    predict: bool = False
    seed: int = 0

    @property
    def action_delay_steps(self) -> int:
        """The action delay in control steps."""
        return round(self.action_delay_s / SAMPLE_S)

    @property
    def injected(self) -> str:
        """The delays in words, or empty if there are none."""
        delays_s = {"delay": self.delay_s, "jitter": self.jitter_s}
        delays_s["action delay"] = self.action_delay_s
        return ", ".join(f"{s * 1000:g} ms of {name}" for name, s in delays_s.items() if s)

    def check(self) -> None:
        """Raises `WspError` unless the action delay is a whole number of control steps."""
        if abs(self.action_delay_steps * SAMPLE_S - self.action_delay_s) > 1e-9:
            raise WspError(
                f"action_delay cannot be {self.action_delay_s:g}: "
                f"use a whole number of control steps of {SAMPLE_S:g} s"
            )

    @property
    def tail_s(self) -> float:
        """From a motion's last frame until the robot should be standing again."""
        return self.delay_s + self.jitter_s + _COMING_TO_REST_S

    def start_pose_rad(self) -> Vector:
        """The default pose, with a little noise on each of the 29 joints."""
        noise = np.random.default_rng([self.seed, 0]).uniform(-1, 1, len(g1.MOTORS))
        return g1.DEFAULT_POSE_RAD + _START_NOISE_RAD * noise

    def hand_forces_n(self, tick: int) -> Vector:
        """The (2, 3) world forces in the step that ends at `tick`: one push in each period."""
        forces_n = np.zeros((len(g1.SIDES), 3))
        period, within = divmod(tick - SAMPLE_TICKS, _PUSH_EVERY_TICKS)
        if self.push_n:
            random = np.random.default_rng([self.seed, 2, period])
            if 0 <= within - random.integers(_PUSH_EVERY_TICKS - _PUSH_TICKS) < _PUSH_TICKS:
                direction = random.normal(size=3)
                hand = random.integers(len(g1.SIDES))
                forces_n[hand] = self.push_n * direction / np.linalg.norm(direction)
        return forces_n


class DelayLine:
    """Delivers setpoints late and in order, as TCP does: a late one holds up those behind it."""

    def __init__(self, delay_s: float = 0.0, jitter_s: float = 0.0, seed: int = 0) -> None:
        self._delay_s, self._jitter_s = delay_s, jitter_s
        self._random = np.random.default_rng([seed, 1])
        self._queue: deque[tuple[float, Setpoint]] = deque()
        self._newest: Setpoint | None = None
        self._arrived_tick = 0

    def send(self, setpoint: Setpoint, tick: int) -> None:
        """Puts a setpoint on the line at that tick."""
        late_s = self._delay_s + self._jitter_s * self._random.random()
        self._queue.append((tick * TICK_S + late_s, setpoint))

    def newest(self, tick: int) -> Setpoint | None:
        """The newest to have arrived, or None if it is stale. A jump among them is kept."""
        now_s, jumped = tick * TICK_S, False
        while self._queue and self._queue[0][0] <= now_s + 1e-9:
            self._newest, self._arrived_tick = self._queue.popleft()[1], tick
            jumped |= self._newest.after_jump
        if self._newest is None or tick - self._arrived_tick > _STALE_TICKS:
            return None
        return Setpoint(self._newest.command, jumped)
