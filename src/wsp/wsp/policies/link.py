"""Joins an open take to its policy: shows it the take, and hands its actions to the driver."""

from collections.abc import Callable
from typing import Any

from wsp.policies.calls import PolicyCall
from wsp.policies.layouts import LAYOUTS, Layout
from wsp.policies.observations import Frames, Observation, observe
from wsp_core.control.timeline import Timeline
from wsp_core.errors import WspError
from wsp_core.policies.chunks import check_units
from wsp_core.policies.driver import PolicyDriver
from wsp_core.robot import Robot

_SLOW_S = 1.0


class PolicyLink:
    """Its owner calls `serve` before each sample."""

    def __init__(
        self,
        ask: Callable[[Observation, Layout, Robot, bool], PolicyCall],
        driver: PolicyDriver,
        timeline: Timeline,
        recorded: Frames,
    ) -> None:
        """`ask` begins an inference, after a reset if its last argument is true."""
        self.layout = LAYOUTS[driver.info.layout](
            timeline.info.robot, driver.info.cameras, driver.info.fps
        )
        self.error: WspError | None = None  # The last.
        self._ask, self._driver, self._timeline = ask, driver, timeline
        self._recorded = recorded
        self._asked: tuple[PolicyCall, Observation, int] | None = None  # With the tick.
        self._turn = -1  # The driver's, when the policy was last asked.
        self._has_played = False
        self._seen: tuple[int, Observation] | None = None  # After its tick.

    @property
    def is_slow(self) -> bool:
        """Whether it has kept the arms waiting for long enough to be worth saying."""
        is_wanted = self._turn == self._driver.turn
        return bool(is_wanted and self._asked and self._asked[0].waited_s > _SLOW_S)

    def observe(self) -> Observation:
        """What the policy would be shown now."""
        if self._seen is None or self._seen[0] != self._timeline.tick:
            seen = observe(self._timeline, self._driver.info, self._recorded)
            self._seen = self._timeline.tick, seen
        return self._seen[1]

    def serve(self, wait_s: float) -> bool:
        """Asks for actions if they are due, and says whether they are still awaited after `wait_s`.

        If the policy fails, it is paused with the cause, and so the arms hold.
        """
        driver, timeline = self._driver, self._timeline
        if not driver.needs_chunk(timeline.tick):
            return False
        try:
            if self._asked is None or self._turn != driver.turn:
                seen, afresh = self.observe(), self._turn != driver.turn
                call = self._ask(seen, self.layout, timeline.info.robot, afresh)
                self._asked, self._turn = (call, seen, timeline.tick), driver.turn
            call, seen, asked_tick = self._asked
            if not call.has_ended(wait_s):
                return True
            self._asked, answer = None, call.answer()
            self.play(answer.actions, seen, asked_tick, answer.seconds)
        except WspError as error:
            self.error = error
            driver.hand_to("paused", f"the policy {driver.info.name}: {error}", failed=True)
        return False

    def play(self, actions: Any, seen: Observation, asked_tick: int, inference_s: float) -> None:
        """Checks the answer to `seen`, all of it, and has it played. Raises `PolicyError`."""
        timeline, info, robot = self._timeline, self._driver.info, self._timeline.info.robot
        rows = self.layout.actions(actions, seen, timeline.world.kinematics)
        if not self._has_played:  # Later on, a wild row is for the guards.
            check_units(rows, robot)
        self._has_played = True
        present = robot.to_action(timeline.standing_targets())
        self._driver.accept(
            rows[: info.rows or None], present, timeline.tick, asked_tick, inference_s
        )
