"""A continuous take on the graph: its inputs, its timer, its previews and its safety reports."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from wsp_msgs import msg

from wsp.recording import messages
from wsp.ros.graph_output import GraphOutput
from wsp.ros.inputs import InputListener
from wsp.ros.operator_link import timing_of
from wsp.ros.runtime import INPUT_QOS, LATCHED_QOS, Runtime
from wsp.ros.vr_teleop import VrTeleop
from wsp.ros.waiting import drain
from wsp.session.pacing import Pacer
from wsp_core import topics
from wsp_core.clock import SAMPLE_S
from wsp_core.inputs.devices import ParsedInput
from wsp_core.inputs.operator_link import InputTiming
from wsp_core.policies.records import Driver
from wsp_core.records import Safety
from wsp_core.takes import TakeInfo

_log = logging.getLogger(__name__)

_PREVIEW_TICKS = (10, 20)  # Between two recorded frames, which makes 30 fps.
_REPORT_S = 0.1


class RealTimeLoop:
    """Joins a session's `Pacer` to the node's subscriptions and timers."""

    def __init__(self, runtime: Runtime, pacer: Pacer, output: GraphOutput, vr: VrTeleop) -> None:
        self._pacer, self._output, self._vr = pacer, output, vr
        self._reported: Safety | None = None
        self._reporting = threading.Lock()
        node = runtime.node
        self._safety = node.create_publisher(msg.Safety, topics.SAFETY, LATCHED_QOS)
        self._driver = Driver()  # As it was last published.
        self._drivers = node.create_publisher(msg.Driver, topics.DRIVER_PREVIEW, LATCHED_QOS)
        self._timer = node.create_timer(SAMPLE_S, self._tick, autostart=False)
        node.create_timer(_REPORT_S, self._while_waiting)
        self.inputs = InputListener(runtime, self._submit)
        headset = node.create_subscription(
            msg.Tracking, topics.HEADSET, self._on_headset, INPUT_QOS
        )
        self._from_the_page = (headset, self.inputs.subscriptions[topics.DRIVE])
        pacer.listen = self._listen

    def _listen(self, duration_s: float) -> None:
        time.sleep(duration_s)
        drain(*self.inputs.subscriptions.values())

    def _on_headset(self, message: Any, delivery: Any) -> None:
        if (take := self._pacer.take) is not None:
            timing = timing_of(message, delivery)
            parsed = self._vr.read(take, message, timing)
            self._submit(topics.HEADSET, lambda _: parsed, timing.arrived_unix_s, timing)
            if not self._pacer.is_running:
                self._vr.show(take)

    def _submit(
        self,
        topic: str,
        read: Callable[[TakeInfo], ParsedInput],
        arrived_unix_s: float,
        timing: InputTiming | None,
    ) -> None:
        was_running, parsed = self._pacer.is_running, self._pacer.submit(read, arrived_unix_s)
        if not self._pacer.is_running:
            return
        if parsed and timing:
            self._output.link.unanswered.append(timing)
        if parsed and parsed.raw_json:
            self._output.raw_input(topic, parsed)
        if not was_running:
            self._timer.reset()
            self._tick()

    def steer(self, action: str) -> None:
        """Pauses the policy, or hands the arms back to it. Raises `Refusal`."""
        self._pacer.steer(action)
        self._timer.reset()
        self._report()

    def _tick(self) -> None:
        pacer, take = self._pacer, self._pacer.take
        if take is None or not pacer.is_running:
            self._timer.cancel()
            return
        timeline, tick = take.timeline, take.timeline.tick
        pacer.run_due(lambda: drain(*self._from_the_page))
        is_due = timeline.tick != tick and timeline.tick % take.info.frame_ticks in _PREVIEW_TICKS
        if self._vr.is_showing:
            self._vr.show(take, has_time=pacer.has_time)
        elif is_due and pacer.has_time and not timeline.hardware:
            camera = take.info.robot.cameras[0].name
            self._output.preview(timeline.read_telemetry(), {camera: timeline.world.render(camera)})
        self._report()

    def _while_waiting(self) -> None:
        take = self._pacer.take
        if take and take.continuous and not self._pacer.is_running and not take.info.on_hardware:
            self._output.waiting_state(take.timeline.sample)
        self._report()

    def _report(self) -> None:
        self._pacer.safety()
        self.publish_safety()
        if (driver := self._pacer.driver) != self._driver:
            self._driver = driver
            self._drivers.publish(messages.to_message(driver))
            if driver.failed:
                _log.warning(driver.cause)

    def publish_safety(self) -> None:
        """Publishes any change. The stop's thread calls it too, while this one may be busy."""
        with self._reporting:
            if (safety := self._pacer.last_safety()) != self._reported:
                self._reported = safety
                self._safety.publish(messages.to_message(safety))
