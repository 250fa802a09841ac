"""A publisher for each of a table's streams."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from wsp.recording.interfaces import message_class
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS
from wsp_core.streams import StreamSpec


class Publishers:
    """It leaves out streams whose types are not installed, as tf2_msgs is not on the wheels."""

    def __init__(self, node: Any, streams: Iterable[StreamSpec]) -> None:
        self._publishers = {}
        for stream in streams:
            qos = LATCHED_QOS if stream.latched else STREAM_QOS
            with suppress(ImportError):
                kind = message_class(stream.type)
                self._publishers[stream.topic] = node.create_publisher(kind, stream.topic, qos)

    def publish(self, topic: str, message: Any) -> None:
        """Publishes a message, serialised or not, if there is a publisher of its topic."""
        if topic in self._publishers:
            self._publishers[topic].publish(message)
