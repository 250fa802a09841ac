"""A headset's part in a take: its hands drive the arms, and a stereo head follows its gaze."""

import math
import time
from typing import Any

from wsp.recording import messages
from wsp.ros.graph_output import GraphOutput
from wsp.session.open_take import OpenTake
from wsp_core import topics
from wsp_core.inputs.devices import ParsedInput
from wsp_core.inputs.headset import Headset
from wsp_core.inputs.operator_link import InputTiming
from wsp_core.inputs.tracking import Tracking, gaze_of
from wsp_core.records import Pose

_WORN_S = 1.0  # After the last sample.
_OLDEST_S = 0.5
_LONGEST_WAIT_S = 0.1  # For a picture, however far behind physics is.


class VrTeleop:
    """Reads a headset's samples as input, and sends it the stereo head's pictures."""

    def __init__(self, output: GraphOutput) -> None:
        self._output, self._head = output, output.head
        self._headset, self._take_id = Headset(), ""
        self._tracked_s = self._shown_s = self._due_s = -math.inf

    @property
    def is_showing(self) -> bool:
        """Whether someone is wearing the headset, so that it gets the pictures."""
        return self._head is not None and time.monotonic() < self._tracked_s + _WORN_S

    def read(self, take: OpenTake, message: Any, timing: InputTiming) -> ParsedInput:
        """Turns the head to a `Tracking` message's gaze, and returns what its hands ask for."""
        self._tracked_s = time.monotonic()
        tracking = Tracking.model_validate(message)
        # After a stall, TCP delivers all that the operator tried while the picture was frozen.
        age_s = timing.arrived_unix_s - (timing.sampled_unix_s or timing.arrived_unix_s)
        gaze, late = None, age_s > _OLDEST_S + take.info.settings.most_injected_s
        if self._head and tracking.has_head and not late:
            gaze = self._head.follow(gaze_of(tracking.head))
        if (controller := take.continuous) is None:
            return ParsedInput(())
        if take.info.take_id != self._take_id:
            self._headset, self._take_id = Headset(), take.info.take_id
        human = tracking.human and tracking.take_id == self._take_id
        reading = self._headset.read(tracking, controller.openings, human=human, late=late)
        if controller.running:
            judged = {
                "hands": tuple(reading.hands),
                "head": tracking.head if tracking.has_head else Pose(),
                "head_tracked": tracking.has_head,
                "sampled_unix_s": messages.stamp_ns(message) / 1e9,
            }
            recorded = messages.to_message(tracking.model_copy(update=judged))
            self._output.record(topics.TRACKING, recorded)
            if gaze:
                self._output.record(topics.GAZE, messages.to_message(gaze))
        return ParsedInput(reading.intents, "", reading.holds, tracking.operator_name)

    def show(self, take: OpenTake, *, has_time: bool = True) -> None:
        """Sends a stereo frame if one is due. Without time to spare, it sends them less often."""
        head, now_s = self._head, time.monotonic()
        if head is None or not self.is_showing or now_s < self._due_s:
            return
        if not has_time and now_s < self._shown_s + _LONGEST_WAIT_S:
            return
        if (frame := head.stereo_frame(take.timeline)) is None:
            return
        self._shown_s = now_s
        self._due_s = max(self._due_s, now_s - head.period_s / 2) + head.period_s
        tick, captured_s = take.timeline.tick, frame.captured_unix_s
        self._output.link.show("stereo", tick, captured_s, frame.pictures, frame.gaze_rad)
        if take.continuous and take.continuous.running:
            for topic, message in frame.recorded.items():
                self._output.record(topic, message)
