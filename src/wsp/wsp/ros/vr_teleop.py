"""A headset's part in a take: its hands drive the arms, and a stereo head follows its gaze."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from wsp_msgs import msg

from wsp.recording import messages
from wsp.ros.inputs import ParsedInput
from wsp.ros.streams import Streams
from wsp.session.open_take import OpenTake
from wsp_core import topics
from wsp_core.control.timeline import Timeline
from wsp_core.inputs.headset import Headset
from wsp_core.inputs.operator_link import InputTiming
from wsp_core.inputs.tracking import Angles, Gaze, Tracking, gaze_of
from wsp_core.records import Pose
from wsp_core.takes import TakeInfo

_WORN_S = 1.0  # After the last sample.
_OLDEST_S = 0.5
_LONGEST_WAIT_S = 0.1  # For a picture, however far behind physics is.


@dataclass(frozen=True)
class StereoFrame:
    captured_unix_s: float
    gaze_rad: Angles
    pictures: Sequence[Any]  # Rectified, as wsp_msgs/Picture.
    recorded: Mapping[str, Any] = field(default_factory=dict)  # Messages, by topic.


class StereoHead(Protocol):
    """A stereo pair on a pan-tilt mount."""

    period_s: float
    topics: Mapping[str, Any]  # The types of what its glimpses have to record.

    def follow(self, gaze_rad: Angles) -> Gaze: ...

    def stereo_frame(self, timeline: Timeline) -> StereoFrame | None:
        """None if there is nothing new."""


class VrTeleop:
    def __init__(self, streams: Streams, head: StereoHead | None) -> None:
        self._streams = streams
        self._head = head
        self._headset, self._take_id = Headset(), ""
        self._heard_s = self._shown_s = self._due_s = -math.inf

    def topics(self, info: TakeInfo) -> dict[str, Any]:
        if info.settings.mode != "continuous":
            return {}
        of_head = {topics.GAZE: msg.Gaze, **self._head.topics} if self._head else {}
        return {topics.TRACKING: msg.Tracking, **of_head}

    @property
    def is_showing(self) -> bool:
        return self._head is not None and time.monotonic() < self._heard_s + _WORN_S

    def hear(self, take: OpenTake, message: Any, timing: InputTiming) -> ParsedInput:
        self._heard_s = time.monotonic()
        tracking = Tracking.model_validate(message)
        # After a stall, TCP delivers all that the operator tried while the picture was frozen.
        age_s = timing.arrived_unix_s - (timing.sampled_unix_s or timing.arrived_unix_s)
        gaze, late = None, age_s > _OLDEST_S + take.info.settings.most_injected_s
        if self._head and tracking.has_head and not late:
            gaze = self._head.follow(gaze_of(tracking.head))
        if (continuous := take.continuous) is None:
            return ParsedInput((), "")
        if take.info.take_id != self._take_id:
            self._headset, self._take_id = Headset(), take.info.take_id
        human = tracking.human and tracking.take_id == self._take_id
        reading = self._headset.read(tracking, continuous.openings, human=human, late=late)
        if continuous.running:
            judged = {
                "hands": tuple(reading.hands),
                "head": tracking.head if tracking.has_head else Pose(),
                "head_tracked": tracking.has_head,
                "sampled_unix_s": messages.stamp_ns(message) / 1e9,
            }
            recorded = messages.to_message(tracking.model_copy(update=judged))
            self._streams.record(topics.TRACKING, recorded)
            if gaze:
                self._streams.record(topics.GAZE, messages.to_message(gaze))
        return ParsedInput(reading.intents, "", reading.holds, tracking.operator_name)

    def show(self, take: OpenTake, *, has_time: bool = True) -> None:
        head, now_s = self._head, time.monotonic()
        if head is None or not self.is_showing or now_s < self._due_s:
            return
        if not has_time and now_s < self._shown_s + _LONGEST_WAIT_S:
            return
        if (stereo_frame := head.stereo_frame(take.timeline)) is None:
            return
        self._shown_s = now_s
        self._due_s = max(self._due_s, now_s - head.period_s / 2) + head.period_s
        tick, captured_s = take.timeline.tick, stereo_frame.captured_unix_s
        self._streams.link.show(
            "stereo", tick, captured_s, stereo_frame.pictures, stereo_frame.gaze_rad
        )
        if take.continuous and take.continuous.running:
            for topic, message in stereo_frame.recorded.items():
                self._streams.record(topic, message)
