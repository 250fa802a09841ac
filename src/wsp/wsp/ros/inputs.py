"""Subscribes to every input device's topics, and to the emergency stop."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from wsp.recording.interfaces import message_class
from wsp.ros.operator_link import arrival_unix_s, timing_of
from wsp.ros.runtime import INPUT_QOS, LATCHED_QOS, QUIET_SUBSCRIPTION, STREAM_QOS, Runtime
from wsp.settings.configuration import find_config
from wsp_core import topics
from wsp_core.inputs.devices import INPUTS, InputOptions, InputSource, ParsedInput
from wsp_core.inputs.joysticks import JoyInput
from wsp_core.inputs.operator_link import InputTiming
from wsp_core.takes import TakeInfo

_log = logging.getLogger(__name__)

_DEEP_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)

# Gets a topic, a function that reads its message for a take or refuses it, when that arrived in
# Unix seconds, and its timing if it has a stamp.
Submit = Callable[[str, Callable[[TakeInfo], ParsedInput], float, InputTiming | None], None]


class InputListener:
    """Listens for the built-in devices, and for those of installed plug-ins."""

    def __init__(self, runtime: Runtime, submit: Submit) -> None:
        human = frozenset(runtime.settings.human_inputs.replace(",", " ").split())
        self._options = InputOptions(find_config("joy", runtime.settings.joy_config), human)
        self._submit = submit
        self._resolve = runtime.node.resolve_topic_name  # The stop's node has no remapping.
        self.subscriptions = {
            topic: runtime.node.create_subscription(
                message_class(kind),
                topic,
                partial(self._on_message, device, topic),
                INPUT_QOS,
                event_callbacks=QUIET_SUBSCRIPTION,
            )
            for device in [INPUTS.load(name)(self._options) for name in INPUTS]
            for topic, kind in device.topics.items()
        }

    def _on_message(self, device: InputSource, topic: str, message: Any, delivery: Any) -> None:
        device.observe(topic, message)
        timing = timing_of(message, delivery) if hasattr(message, "header") else None
        self._submit(topic, partial(device.read, topic, message), arrival_unix_s(delivery), timing)

    def listen_for_stop(self, node: Any, stop: Callable[[], None]) -> None:
        """On its topic from any publisher, latched or not, reliable or not, and on a joystick."""
        joystick = JoyInput(self._options)

        def on_stop(message: Any) -> None:
            if message.data:
                stop()

        def on_joy(message: Any) -> None:
            if joystick.stops(message.buttons):
                stop()

        # The root's too, as a stop button cannot know which namespace a graph took.
        names = dict.fromkeys([self._resolve(topics.ESTOP), f"/{topics.ESTOP}"])
        for name, qos in product(names, (STREAM_QOS, LATCHED_QOS, _DEEP_QOS)):
            node.create_subscription(Bool, name, on_stop, qos, event_callbacks=QUIET_SUBSCRIPTION)
        _log.info(f"True on {' or '.join(names)} stops this graph")
        node.create_subscription(Joy, self._resolve(topics.JOY), on_joy, _DEEP_QOS)
