"""A stereo pair on a pan-tilt mount, simulated or real, which follows a headset's gaze."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from wsp_core import topics
from wsp_core.control.timeline import Timeline
from wsp_core.inputs.tracking import Angles, Gaze
from wsp_core.streams import StreamSpec
from wsp_core.takes import TakeInfo


@dataclass(frozen=True)
class StereoFrame:
    """What both eyes saw at one moment."""

    captured_unix_s: float
    gaze_rad: Angles
    pictures: Sequence[Any]  # Rectified, as wsp_msgs/Picture.
    recorded: Mapping[str, Any] = field(default_factory=dict)  # Messages, by topic.


class StereoHead(Protocol):
    """The robot's eyes, for an operator in VR."""

    period_s: float  # The least time between two frames.
    streams: Sequence[StreamSpec]  # What its frames have to record.

    def follow(self, gaze_rad: Angles) -> Gaze:
        """Turns towards a gaze, and says where it is aimed and where it looks."""

    def stereo_frame(self, timeline: Timeline) -> StereoFrame | None:
        """The newest frame, or None if there is nothing new."""


def headset_streams(info: TakeInfo, head: StereoHead | None) -> list[StreamSpec]:
    """What a take records if a headset drives it, as one can only in continuous mode."""
    if info.settings.mode != "continuous":
        return []
    of_head = [StreamSpec(topics.GAZE, "wsp_msgs/msg/Gaze"), *head.streams] if head else []
    return [StreamSpec(topics.TRACKING, "wsp_msgs/msg/Tracking"), *of_head]
