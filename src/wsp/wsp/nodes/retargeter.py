"""The retargeter: a person's body poses, or a headset's head and hands, as references."""

import logging
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from wsp_msgs import msg

from wsp.recording import humanoid_messages as messages
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS, Runtime, run_node
from wsp_core import extras, topics
from wsp_core.errors import Refusal
from wsp_core.inputs.tracking import Tracking
from wsp_humanoid.control.reference import ReferenceFrame

_log = logging.getLogger(__name__)


# A tenth of a second at 120 Hz: a slow moment costs frames, and does not add to the delay for good.
_POSES_QOS = QoSProfile(depth=12, reliability=ReliabilityPolicy.BEST_EFFORT)


class _RetargeterNode:
    def __init__(self, runtime: Runtime) -> None:
        extras.require("humanoid", "mink")
        from wsp_humanoid.retargeting.upper_body import UpperBody
        from wsp_humanoid.retargeting.whole_body import Retargeter

        self._runtime, node = runtime, runtime.node
        self._whole, self._upper = Retargeter(), UpperBody()
        self._take_id = ""
        self._warned: set[str] = set()
        self._references = node.create_publisher(msg.Reference, topics.REFERENCE, STREAM_QOS)
        node.create_subscription(msg.Take, topics.HUMANOID_TAKE, self._on_take, LATCHED_QOS)
        node.create_subscription(msg.BodyPoses, topics.BODY_POSES, self._on_poses, _POSES_QOS)
        node.create_subscription(msg.Tracking, topics.HEADSET, self._on_tracking, _POSES_QOS)

    def _on_take(self, take: Any) -> None:
        self._take_id = take.take_id
        self._whole.restart()
        self._upper.restart()
        self._warned.clear()

    def _on_poses(self, message: Any) -> None:
        try:
            self._publish(self._whole.follow(messages.to_body_frame(message)))
        except Refusal as error:
            if str(error) not in self._warned:
                self._warned.add(str(error))
                _log.warning(str(error))

    def _on_tracking(self, message: Any) -> None:
        tracking = Tracking.model_validate(message)
        human = tracking.human and tracking.take_id == self._take_id
        self._publish(self._upper.follow(tracking, messages.captured_ns(message), human=human))

    def _publish(self, frame: ReferenceFrame | None) -> None:
        if frame:
            self._references.publish(messages.of_frame(frame))


def _run(runtime: Runtime) -> None:
    _RetargeterNode(runtime)
    runtime.spin()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("retargeter", _run)


if __name__ == "__main__":
    main()
