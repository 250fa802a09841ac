"""The session's end of the operator's link: it sends views, and records the times of both ways."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from wsp_msgs import msg

from wsp.recording import messages
from wsp.ros.runtime import PREVIEW_QOS
from wsp_core import topics
from wsp_core.inputs.operator_link import InputTiming
from wsp_core.inputs.tracking import Angles

_OTHER_CLOCK_S = 60.0  # A stamp further off than this says nothing of delay.


def arrival_unix_s(delivery: Mapping[str, int]) -> float:
    """When a message reached this process, by rclpy's message info."""
    return delivery["received_timestamp"] / 1e9 or time.time()


def timing_of(message: Any, delivery: Mapping[str, int], busy_until_s: float = 0.0) -> InputTiming:
    """When an input was sampled and when it arrived. `delivery` is rclpy's message info."""
    arrived_s = arrival_unix_s(delivery)
    sampled_s = messages.stamp_ns(message) / 1e9
    return InputTiming(
        sampled_unix_s=sampled_s if abs(arrived_s - sampled_s) < _OTHER_CLOCK_S else 0.0,
        arrived_unix_s=arrived_s,
        queued_s=max(0.0, busy_until_s - arrived_s),
    )


class OperatorLink:
    """Publishes the operator's views, and records the timing of pictures and inputs."""

    def __init__(self, node: Any, record: Callable[[str, Any], None]) -> None:
        """`record` stamps a message in the take's time, and publishes it for the recorder."""
        self._record = record
        self._views = {
            kind: node.create_publisher(msg.View, topic, PREVIEW_QOS)
            for kind, topic in topics.VIEWS.items()
        }
        self._sent: Counter[str] = Counter()
        self.begin("")

    def begin(self, take_id: str) -> None:
        """Starts afresh for a take."""
        self._take_id = take_id
        self._began_unix_s: float | None = None
        self.unanswered: list[InputTiming] = []  # Inputs that no joint targets have followed yet.

    def on_targets(self, now_unix_s: float) -> None:
        """Records the inputs that new joint targets answer, after each sample but the first."""
        self._began_unix_s = self._began_unix_s or now_unix_s
        for timing in self.unanswered:
            answered = timing.model_copy(update={"commanded_unix_s": now_unix_s})
            self._record(topics.INPUT_TIMINGS, messages.to_message(answered))
        self.unanswered.clear()

    def show(
        self,
        kind: str,
        tick: int,
        captured_unix_s: float,
        pictures: Sequence[Any],
        gaze_rad: Angles = (0.0, 0.0),
    ) -> None:
        """Publishes a `flat` or `stereo` view, if a console listens."""
        if self._views[kind].get_subscription_count():
            self._sent[kind] += 1
            view = msg.View(take_id=self._take_id, sequence=self._sent[kind], pictures=pictures)
            view.tick, view.captured_unix_s, view.gaze_rad = tick, captured_unix_s, gaze_rad
            self._views[kind].publish(view)

    def record_report(self, report: Any) -> None:
        """Records a `LinkReport`, less what was shown before the take's first input."""
        began_s = self._began_unix_s
        if report.take_id == self._take_id and began_s is not None:
            report.frames = [f for f in report.frames if not 0 < f.captured_unix_s < began_s]
            self._record(topics.LINK, report)
