"""Runs a continuous take against the steady clock, and says what is holding the robot back."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress

from wsp.session.open_take import OpenTake
from wsp_core.clock import SAMPLE_S, TICK_S
from wsp_core.control.continuous_controller import ContinuousController
from wsp_core.errors import Refusal, WspError, unknown_name
from wsp_core.inputs.devices import ParsedInput
from wsp_core.io.processes import ctrl_c_deferred
from wsp_core.policies.records import Driver
from wsp_core.records import CommandResult, Safety
from wsp_core.safety.interlock import Interlock
from wsp_core.takes import TakeInfo

_log = logging.getLogger(__name__)

_MOST_BEHIND_S = 0.1  # Further than this is written off, and recorded as a shortfall.
_MOST_STEPS_AT_ONCE = 3
_GUARD_SHOWN_S = 0.4
_REFUSAL_SHOWN_S = 2.0
_LEAST_FACTOR = 0.95
_LISTEN_S = 0.12  # Long enough to hear any input that is fast enough to drive.
_ANSWER_WAIT_S = 0.01  # A quick policy's answer is then played without missing a period.


class Pacer:
    """Its owner submits inputs as they come, and calls `run_due` once in each sample period."""

    def __init__(self, send_result: Callable[[CommandResult], None], interlock: Interlock) -> None:
        self.take: OpenTake | None = None
        # The owner's way to wait for this many seconds, and then submit the inputs that have come.
        self.listen: Callable[[float], object] = lambda _: None
        self._send_result = send_result
        self._info: TakeInfo | None = None  # Of the latest continuous take, open or not.
        self._is_opening = False
        self._interlock = interlock
        self._due_s = 0.0
        self._lost_s = 0.0  # While a simulator stalls, its inputs are waiting and not silent.
        self._factor = 0.0
        self._shown_until_s: dict[str, float] = {}
        self._guards: tuple[str, ...] = ()

    @property
    def is_running(self) -> bool:
        """Whether a continuous take's clock has started, which its first moving input does."""
        return bool(self.take and self.take.continuous and self.take.continuous.running)

    @property
    def has_time(self) -> bool:
        """Whether the next sample is not yet due."""
        return time.monotonic() < self._due_s

    def _now_s(self) -> float:
        return time.monotonic() - self._lost_s

    def expect(self, info: TakeInfo) -> None:
        """Before a take opens: bars the inputs that are under way, and voids what is waiting."""
        if info.settings.mode == "continuous":
            self._info = info
            self.listen(0.0)
            self._is_opening = True
            self.listen(_LISTEN_S)
            self._is_opening = False
            self._interlock.rest.bar_held()
        self._interlock.start_afresh()

    def _overhear(self, read: Callable[[TakeInfo], ParsedInput], now_s: float) -> None:
        """Between takes an input moves nothing, but it can be seen at rest, or under way."""
        interlock = self._interlock
        interlock.rest.note_halts(len(interlock.halts), now_s)
        if self._info:
            with suppress(WspError):
                blocked = self._is_opening or bool(interlock.blocker)
                interlock.rest.admit(read(self._info).intents, {}, now_s, blocked=blocked)

    def submit(
        self, read: Callable[[TakeInfo], ParsedInput], arrived_unix_s: float = math.inf
    ) -> ParsedInput | None:
        """Acts on an input. Returns None if it was refused, or no continuous take is open."""
        take, now_s, was_running = self.take, self._now_s(), self.is_running
        if take is None or (controller := take.continuous) is None:
            self._overhear(read, now_s)
            return None
        try:
            parsed = read(take.info)
            for arm, why in parsed.holds.items():
                controller.hold(why, now_s, arm)
            controller.submit(parsed.intents, now_s, stale=self._interlock.is_stale(arrived_unix_s))
        except WspError as error:
            if str(error) not in self._shown_until_s:
                _log.warning(str(error))
            self._shown_until_s[str(error)] = now_s + _REFUSAL_SHOWN_S
            return None
        finally:
            if controller.running and not was_running:
                self._due_s, self._factor = time.monotonic(), 0.0
        controller.operator_name = parsed.operator_name or controller.operator_name
        return parsed

    def run_due(self, before_each: Callable[[], object]) -> None:
        """Runs the samples that are due. `before_each` may submit inputs that are waiting."""
        if self.take is None or (controller := self.take.continuous) is None:
            return
        # To catch up on hardware would be to send it several samples' motion at once.
        on_hardware, behind_s = self.take.info.on_hardware, time.monotonic() - self._due_s
        if on_hardware and behind_s > _MOST_BEHIND_S:
            controller.halt()
        if behind_s > (SAMPLE_S if on_hardware else _MOST_BEHIND_S):
            controller.slipped_s += behind_s
            self._due_s += behind_s
            self._lost_s += 0 if on_hardware else behind_s
        for _ in range(1 if on_hardware else _MOST_STEPS_AT_ONCE):
            if self._due_s > time.monotonic() + SAMPLE_S / 2:
                break
            before_each()
            if controller.policy and self._clock_waits(self.take, controller):
                self._due_s = time.monotonic() + SAMPLE_S / 2
                break
            self._step(controller, ending=False)

    def _clock_waits(self, take: OpenTake, controller: ContinuousController) -> bool:
        """A simulator's clock stands still while its policy thinks, or is paused."""
        assert controller.policy is not None
        controller.blocker(self._now_s())
        is_charged = controller.policy.info.charge_inference
        if take.policy and take.policy.serve(0.0 if is_charged else _ANSWER_WAIT_S):
            return not is_charged
        is_paused = controller.policy.name == "paused" and not controller.is_unfinished
        return is_paused and not take.info.on_hardware

    def steer(self, action: str) -> None:
        """Does `pause` or `hand_back` in a take that has a policy. Raises `Refusal`."""
        if action not in (actions := ("pause", "hand_back")):
            raise Refusal(unknown_name("action", action, actions))
        take, was_running = self.take, self.is_running
        if not (take and take.continuous and take.info.policy):
            raise Refusal(
                "no take with a policy is open: start wsp with --policy, and start a take"
            )
        if action == "hand_back" and take.policy is None:
            raise Refusal(
                f"this take's policy is {take.info.policy.name}: "
                "to hand back, start wsp with that --policy"
            )
        take.continuous.steer(self._now_s(), to_policy=action == "hand_back")
        if not was_running:
            self._due_s, self._factor = time.monotonic(), 0.0

    def run_policy(self, *, asking: bool) -> None:
        """As fast as it can, until the policy is paused or, unless `asking`, needs actions."""
        take = self.take
        assert take and take.policy and take.continuous and take.continuous.policy
        link, controller, driver = take.policy, take.continuous, take.continuous.policy
        take.timeline.is_watched = False
        while asking or not driver.needs_chunk(take.timeline.tick):
            while asking and link.serve(1.0):
                pass
            if driver.name == "paused" and not controller.is_unfinished:
                return
            with ctrl_c_deferred():
                self._step(controller, ending=False)

    @property
    def driver(self) -> Driver:
        """Who drives the open take. Its `take_id` is empty unless that has a policy."""
        take = self.take
        if not (take and take.continuous and (driver := take.continuous.policy)):
            return Driver()
        is_slow = driver.name == "policy" and take.policy and take.policy.is_slow
        return driver.state.model_copy(update={"cause": "thinking"}) if is_slow else driver.state

    def _step(self, controller: ContinuousController, *, ending: bool) -> None:
        result = controller.step(self._due_s - self._lost_s, time.time(), ending=ending)
        self._due_s += SAMPLE_S
        if result is not None:
            self._send_result(result)
            factor = (result.after.tick - result.before.tick) * TICK_S / result.wall_s
            if factor < _LEAST_FACTOR and not 0 < self._factor < _LEAST_FACTOR:
                _log.warning(f"running at {factor:.0%} of real time: try smaller cameras")
            self._factor = round(factor, 2)

    def finish(self) -> None:
        """Brakes, runs on to a whole frame, and lets go of the take."""
        take, self.take, self._factor = self.take, None, 0.0
        while take and take.continuous and take.continuous.is_unfinished:
            self._step(take.continuous, ending=True)

    def safety(self) -> Safety:
        """The state of the stop, the standing notices, and the guards that have acted just now."""
        now_s, interlock, shown = self._now_s(), self._interlock, self._shown_until_s
        interlock.rest.note_halts(len(interlock.halts), now_s)
        if self.take and self.take.continuous:
            shown |= dict.fromkeys(self.take.continuous.guards(now_s), now_s + _GUARD_SHOWN_S)
        self._shown_until_s = {name: until_s for name, until_s in shown.items() if until_s > now_s}
        self._guards = tuple(self._shown_until_s)
        return self.last_safety()

    def last_safety(self) -> Safety:
        """As `safety`, with the guards that it last found. Any thread may call this."""
        interlock = self._interlock
        return Safety(
            stopped=interlock.stopped,
            is_hardware=interlock.is_hardware,
            armed=interlock.armed,
            cause=interlock.cause,
            guards=(
                *interlock.notices.copy().values(),
                *(() if interlock.blocker else self._guards),
            ),
            real_time_factor=self._factor,
        )
