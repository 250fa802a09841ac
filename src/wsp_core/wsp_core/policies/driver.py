"""Who drives a take that has a policy, and the policy's action for each sample."""

import math
from collections import deque
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS, TICK_S
from wsp_core.inputs.intents import Intent
from wsp_core.policies.records import Driver, DriverName, PolicyInfo
from wsp_core.policies.takeover import Takeover
from wsp_core.robot import Vector

SUCCEEDED = "the task has succeeded"


class PolicyDriver:
    """It begins paused. Its owner asks the policy whenever it `needs_chunk`, and calls `accept`.

    An *action* has each arm's joints in radians, and then its gripper from 0 (shut) to 1 (open).
    """

    def __init__(self, info: PolicyInfo, take_id: str) -> None:
        self.info = info
        self.state = Driver(take_id=take_id)
        self.turn = 0  # It rises at each change of driver, which makes earlier answers stale.
        self.most_s = math.inf  # The policy is paused after driving for this long in one turn.
        self.has_news = False  # Whether it has failed, and no sample says so yet.
        self._takeover = Takeover()
        self._path: deque[Vector] = deque()  # One action for each coming sample.
        self._action: Vector | None = None
        self._inference_s = 0.0
        self._samples = 0  # In this turn.

    @property
    def name(self) -> DriverName:
        """Who drives now."""
        return self.state.name

    def hand_to(self, name: DriverName, cause: str = "", *, failed: bool = False) -> None:
        """Changes the driver, and drops the actions that were still to come."""
        self.state = Driver(take_id=self.state.take_id, name=name, cause=cause, failed=failed)
        self.turn += 1
        self.has_news |= failed
        self._path.clear()
        self._action, self._samples = None, 0
        self._takeover.forget_poses()

    def yields_to(self, intent: Intent) -> bool:
        """Whether an operator's input may act. The first that asks for motion takes over."""
        if self._takeover.is_deliberate(intent) and self.name != "operator":
            self.hand_to("operator")
        return self.name == "operator"

    def needs_chunk(self, tick: int) -> bool:
        """Whether it has run out of actions. Unless time is charged, a row must begin here too."""
        on_grid = self.info.charge_inference or tick % self.info.row_ticks < SAMPLE_TICKS
        return self.name == "policy" and not self._path and on_grid

    def accept(
        self, rows: Vector, present: Sequence[float], tick: int, asked_tick: int, inference_s: float
    ) -> None:
        """Plays rows of actions from `tick`, where the action in force is `present`.

        As in an export, each row is reached one row's time after the one before, on a straight
        line. If time is charged, the first begins `inference_s` after `asked_tick`.
        """
        row_ticks, start = self.info.row_ticks, tick - tick % self.info.row_ticks
        if self.info.charge_inference:
            waited_ticks = math.ceil(inference_s / SAMPLE_S) * SAMPLE_TICKS
            start = Fraction(max(tick, asked_tick + waited_ticks))
        knots = [
            max(start, Fraction(tick)),
            *(start + row_ticks * (n + 1) for n in range(len(rows))),
        ]
        ticks = np.arange(tick + SAMPLE_TICKS, math.ceil(knots[-1]) + SAMPLE_TICKS, SAMPLE_TICKS)
        columns = np.vstack([present, rows]).T
        at = np.array(knots, dtype=float)
        self._path = deque(np.array([np.interp(ticks, at, column) for column in columns]).T)
        self._inference_s = inference_s

    def next_action(self) -> Vector | None:
        """For the coming sample: the last one again while the policy thinks, or else None."""
        if self._path:
            self._action = self._path.popleft()
        return self._action

    def note_sample(self, *, at_frame: bool, succeeded: bool) -> Driver:
        """What to record of the sample that has just run. At a frame, the policy may be paused."""
        name, inference_s, self._inference_s = self.name, self._inference_s, 0.0
        self._samples += 1
        self.has_news = False
        driven_s = self._samples * SAMPLE_S
        if name == "policy" and at_frame and succeeded:
            self.hand_to("paused", SUCCEEDED)
        elif name == "policy" and at_frame and driven_s + TICK_S > self.most_s:
            self.hand_to("paused", f"it has driven for {self.most_s:g} s")
        return self.state.model_copy(update={"name": name, "inference_s": inference_s})
