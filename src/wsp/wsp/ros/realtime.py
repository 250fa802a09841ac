"""Runs a continuous take against the wall clock, and says what is holding the robot back."""

import logging
import time
from collections.abc import Callable
from typing import Any

from wsp_msgs import msg

from wsp.recording import messages
from wsp.ros.inputs import Inputs, ParsedInput
from wsp.ros.operator_link import timing_of
from wsp.ros.runtime import INPUT_QOS, LATCHED_QOS, Runtime, drain
from wsp.ros.streams import Streams
from wsp.ros.vr_teleop import VrTeleop
from wsp.session.open_take import OpenTake
from wsp_core import topics
from wsp_core.clock import SAMPLE_S, TICK_S
from wsp_core.errors import Refusal
from wsp_core.inputs.operator_link import InputTiming
from wsp_core.records import Safety
from wsp_core.safety.interlock import Interlock
from wsp_core.takes import TakeInfo

_log = logging.getLogger(__name__)


_MOST_BEHIND_S = 0.1  # Further than this is written off, and recorded as a shortfall.
_MOST_STEPS_AT_ONCE = 3
_PREVIEW_TICKS = (10, 20)  # Between two recorded frames, which makes 30 fps.
_REPORT_S = 0.1
_GUARD_SHOWN_S = 0.4
_LEAST_FACTOR = 0.95


class RealTime:
    def __init__(
        self, runtime: Runtime, streams: Streams, interlock: Interlock, immersion: VrTeleop
    ) -> None:
        self.take: OpenTake | None = None
        self._runtime = runtime
        self._streams = streams
        self._interlock = interlock
        self._immersion = immersion
        self._due_s = 0.0
        self._lost_s = 0.0  # While a simulator stalls, its inputs are waiting and not silent.
        self._factor = 0.0
        self._shown: dict[str, float] = {}
        self._reported: Safety | None = None
        node = runtime.node
        self._safety = node.create_publisher(msg.Safety, topics.SAFETY, LATCHED_QOS)
        self._timer = node.create_timer(SAMPLE_S, self._tick, autostart=False)
        node.create_timer(_REPORT_S, self._while_waiting)
        self.inputs = Inputs(runtime, self._hear)
        self._headset = node.create_subscription(
            msg.Tracking, topics.HEADSET, self._on_headset, INPUT_QOS
        )

    def _now_s(self) -> float:
        return time.monotonic() - self._lost_s

    def _on_headset(self, message: Any, delivery: Any) -> None:
        if (take := self.take) is not None:
            timing = timing_of(message, delivery)
            heard = self._immersion.hear(take, message, timing)
            self._hear(topics.HEADSET, lambda _: heard, timing)
            if not (take.continuous and take.continuous.running):
                self._immersion.show(take)

    def _hear(
        self, topic: str, read: Callable[[TakeInfo], ParsedInput], timing: InputTiming | None
    ) -> None:
        take, now_s = self.take, self._now_s()
        if take is None or (continuous := take.continuous) is None:
            return
        was_running = continuous.running
        try:
            heard = read(take.info)
            for arm, why in heard.holds.items():
                continuous.hold(why, now_s, arm)
            for intent in heard.intents:
                continuous.hear(intent, now_s)
        except Refusal as error:
            if str(error) not in self._shown:
                _log.warning(str(error))
            self._shown[str(error)] = now_s + 2.0
        else:
            continuous.operator_name = heard.operator_name or continuous.operator_name
            if continuous.running and timing:
                self._streams.link.unanswered.append(timing)
            if continuous.running and heard.raw_json:
                human = any(intent.human for intent in heard.intents)
                self._streams.raw_input(take.timeline.tick, topic, human, heard.raw_json)
        if continuous.running and not was_running:
            self._due_s, self._factor = time.monotonic(), 0.0
            self._timer.reset()
            self._tick()

    def _tick(self) -> None:
        take = self.take
        if take is None or take.continuous is None or not take.continuous.running:
            self._timer.cancel()
            return
        # To catch up on hardware would be to send it several samples' motion at once.
        on_hardware, behind_s = take.info.on_hardware, time.monotonic() - self._due_s
        if on_hardware and behind_s > _MOST_BEHIND_S:
            take.continuous.halt()
        if behind_s > (SAMPLE_S if on_hardware else _MOST_BEHIND_S):
            take.continuous.slipped_s += behind_s
            self._due_s += behind_s
            self._lost_s += 0 if on_hardware else behind_s
        line, tick = take.timeline, take.timeline.tick
        for _ in range(1 if on_hardware else _MOST_STEPS_AT_ONCE):
            if self._due_s > time.monotonic() + SAMPLE_S / 2:
                break
            drain(self._headset, self.inputs.drives)
            self._step(take, ending=False)
        is_due = line.tick != tick and line.tick % take.info.frame_ticks in _PREVIEW_TICKS
        has_time = time.monotonic() < self._due_s
        if self._immersion.is_showing:
            self._immersion.show(take, has_time=has_time)
        elif is_due and has_time and not line.hardware:
            camera = take.info.robot.cameras[0].name
            self._streams.preview(line.read_telemetry(), {camera: line.world.render(camera)})
        self.report()

    def _step(self, take: OpenTake, *, ending: bool) -> None:
        assert take.continuous is not None
        result = take.continuous.step(self._due_s - self._lost_s, time.time(), ending=ending)
        self._due_s += SAMPLE_S
        if result is not None:
            self._streams.result(result)
            factor = (result.after.tick - result.before.tick) * TICK_S / result.wall_s
            if factor < _LEAST_FACTOR and not 0 < self._factor < _LEAST_FACTOR:
                _log.warning(f"running at {factor:.0%} of real time: try smaller cameras")
            self._factor = round(factor, 2)

    def finish(self) -> None:
        """Brakes, and runs on to a whole frame."""
        take, self.take, self._factor = self.take, None, 0.0
        while take and take.continuous and take.continuous.is_unfinished:
            self._step(take, ending=True)

    def _while_waiting(self) -> None:
        take = self.take
        if take and take.continuous and not take.continuous.running and not take.info.on_hardware:
            self._streams.waiting_state(take.timeline.sample)
        self.report()

    def report(self) -> None:
        now_s, interlock = self._now_s(), self._interlock
        if self.take and self.take.continuous:
            self._shown |= dict.fromkeys(self.take.continuous.guards(now_s), now_s + _GUARD_SHOWN_S)
        self._shown = {name: until_s for name, until_s in self._shown.items() if until_s > now_s}
        safety = Safety(
            stopped=interlock.stopped,
            is_hardware=interlock.is_hardware,
            armed=interlock.armed,
            cause=interlock.cause,
            guards=() if interlock.blocker else tuple(self._shown),
            real_time_factor=self._factor,
        )
        if safety != self._reported:
            self._reported = safety
            self._safety.publish(messages.to_message(safety))
