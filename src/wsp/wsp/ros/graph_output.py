"""Publishes a session's takes: every stream for the recorder node, and previews for the page."""

import logging
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import String
from typing_extensions import override
from wsp_msgs import msg

from wsp.recording import messages
from wsp.recording.interfaces import message_class, type_name
from wsp.recording.output import TakeOutput
from wsp.ros.operator_link import OperatorLink
from wsp.ros.recorder_client import RecorderClient
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, QUIET_PUBLISHER, STREAM_QOS, Runtime
from wsp.ros.stereo_head import StereoHead, headset_streams
from wsp_core import topics
from wsp_core.inputs.devices import ParsedInput
from wsp_core.records import Command, Telemetry
from wsp_core.robot import Vector
from wsp_core.streams import EVERY_SESSION, VERDICTS, StreamSpec, session_streams
from wsp_core.takes import EndState, TakeInfo
from wsp_core.world import RgbImage, Sample
from wsp_data.sensors.live import SensorWatch

_log = logging.getLogger(__name__)

_MATCH_DEADLINE_S = 5.0


def _own_name(topic: str) -> str:
    return topic if topic.startswith("wsp/") else f"wsp/{topic}"


class GraphOutput(TakeOutput):
    """The recorder hears every stream under `wsp/`, as other nodes may share a standard name.

    The standard names get a copy, unless `on_hardware`, where they are the robot's own.
    """

    def __init__(
        self, runtime: Runtime, head: StereoHead | None, *, on_hardware: bool = False
    ) -> None:
        super().__init__(runtime.settings.jpeg_quality)
        self.head, self.last_undo = head, msg.Undo()
        self._runtime, self._on_hardware, node = runtime, on_hardware, runtime.node
        self._recorder = RecorderClient(runtime)
        self._publishers: dict[str, Any] = {}
        self._copies: dict[str, Any] = {}
        self._advertise(EVERY_SESSION)
        self._previews: dict[str, Any] = {}
        self._takes = node.create_publisher(msg.Take, topics.TAKE, LATCHED_QOS)
        self._undos = node.create_publisher(msg.Undo, topics.UNDOS, STREAM_QOS)
        description = topics.ROBOT_DESCRIPTION
        self._description = node.create_publisher(
            String, _own_name(description) if on_hardware else description, LATCHED_QOS
        )
        self._telemetry_preview = node.create_publisher(
            msg.Telemetry, topics.TELEMETRY_PREVIEW, LATCHED_QOS
        )
        self._clock = None if on_hardware else node.create_publisher(Clock, topics.CLOCK, 1)
        self._tick = 0  # Of the state that was last sampled or shown.
        self._sampled = (-1, 0.0)  # The last sample's tick, and when it was taken.
        self._unsent: list[tuple[int, Vector, Sample]] = []
        self.link = OperatorLink(node, self.record)
        self.watch: SensorWatch | None = None  # While a take is open.

    def _advertise(self, streams: Iterable[StreamSpec]) -> None:
        for stream in streams:
            if (topic := stream.topic) not in self._publishers:
                self._publishers[topic] = self._publisher(stream.type, _own_name(topic))
                if not self._on_hardware and topic != _own_name(topic):
                    self._copies[topic] = self._publisher(stream.type, topic)

    def _publisher(self, kind: str, name: str) -> Any:
        return self._runtime.node.create_publisher(
            message_class(kind), name, STREAM_QOS, event_callbacks=QUIET_PUBLISHER
        )

    def _deliver(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(message)
        if (copy := self._copies.get(topic)) and copy.get_subscription_count():
            copy.publish(message)

    @override
    def open(self, info: TakeInfo, urdf: str, resumed: Path | None) -> None:
        super().open(info, urdf, resumed)
        self._advertise([*session_streams(info), *headset_streams(info, self.head)])
        for camera in self._cameras.keys() - self._previews.keys():
            self._previews[camera] = self._runtime.node.create_publisher(
                CompressedImage, topics.preview(camera), PREVIEW_QOS
            )
        self._tick, self._sampled = 0, (-1, 0.0)
        self.link.begin(info.take_id)
        opening, bag = messages.take_message(info, None, info.start_stamp_ns), str(resumed or "")
        self._ask_recorder(topics.OPEN_BAG, take=opening, robot_description=urdf, resume_bag=bag)
        # If a listener never matches, go on: anything that the recorder misses is counted.
        self._runtime.wait(self._all_are_matched, _MATCH_DEADLINE_S)
        self._description.publish(String(data=urdf))
        self._takes.publish(opening)
        self.watch = SensorWatch(info)
        states = self._copies.get(topics.JOINT_STATES)
        if states and self._runtime.node.count_publishers(states.topic_name) > 1:
            _log.warning(
                f"another node now publishes {states.topic_name} too. The take leaves it out, but "
                "other listeners hear both: start wsp again, and it takes a namespace"
            )

    @override
    def rewind(self, tick: int, number: int, undos: int) -> None:
        self.last_undo = self._undo_message(tick, number, undos)
        self._ask_recorder(topics.REWIND_BAG, undo=self.last_undo)
        self._undos.publish(self.last_undo)

    @override
    def resumed_at(self, tick: int, number: int, undos: int) -> None:
        self._undos.publish(self._undo_message(tick, number, undos))

    @override
    def close(self, state: EndState, operator_name: str) -> Path | None:
        discard, self.watch = state == "discarded", None
        closed = self._ask_recorder(topics.CLOSE_BAG, discard=discard, operator_name=operator_name)
        self._takes.publish(closed.take)
        return Path(closed.bag) if closed.bag else None

    def _ask_recorder(self, service: str, **fields: object) -> Any:
        """With what it should have stored by now. The validator owes a verdict for each result."""
        types = {topic: type_name(p.msg_type) for topic, p in self._publishers.items()}
        sent = {**self._sent, topics.VERDICTS: self._sent[topics.RESULTS]}
        streams = [
            msg.Stream(topic=t, source=_own_name(t), type=kind, sent=sent.get(t, 0))
            for t, kind in (types | {VERDICTS.topic: VERDICTS.type}).items()
        ]
        return self._recorder.call(service, streams=streams, **fields)

    def _all_are_matched(self) -> bool:
        """Until DDS has matched a listener, what is published to it vanishes."""
        wanted = [("validator", topics.RESULTS), *(("recorder", t) for t in self._publishers)]
        for node_name, topic in wanted:
            publisher = self._publishers[topic]
            listeners = self._runtime.node.get_subscriptions_info_by_topic(publisher.topic_name)
            if node_name not in (listener.node_name for listener in listeners):
                return False
            if publisher.get_subscription_count() < len(listeners):
                return False
        count = self._runtime.node.count_subscribers
        return all(c.get_subscription_count() >= count(c.topic_name) for c in self._copies.values())

    def record(self, topic: str, message: Any) -> None:
        """Sends a message that lies on no grid, stamped where the take stands."""
        message.header = self._header(self._tick, message.header.frame_id)
        self._send(topic, message)

    def _show(
        self, camera: str, tick: int, image: Any, captured_unix_s: float | None = None
    ) -> None:
        self._previews[camera].publish(image)
        if self.watch:
            self.watch.image(camera, image)
        if camera == self._info.robot.cameras[0].name:
            if captured_unix_s is None:
                captured_unix_s = self._sampled[1] if tick == self._sampled[0] else 0.0
            self.link.show("flat", tick, captured_unix_s, [msg.Picture(data=image.data)])

    @override
    def sample(self, tick: int, targets: Vector, sample: Sample) -> None:
        self._tick, self._sampled = tick, (tick, time.time())
        if tick:
            self.link.on_targets(self._sampled[1])
        self._unsent.append((tick, targets, sample))
        if self.watch:
            self.watch.sample(tick, targets, sample)
        # A simulated step is not in real time, so its samples can wait for the operator's picture.
        if self._on_hardware or self._info.settings.mode != "step":
            self._send_samples()

    def _send_samples(self) -> None:
        for tick, targets, sample in self._unsent:
            if self._clock:
                self._clock.publish(Clock(clock=self._header(tick).stamp))
            super().sample(tick, targets, sample)
        self._unsent.clear()

    @override
    def telemetry(self, telemetry: Telemetry) -> None:
        super().telemetry(telemetry)
        if self.watch:
            self.watch.telemetry(telemetry)

    def _send_telemetry(self, message: Any) -> None:
        self._send_samples()
        self._telemetry_preview.publish(message)
        super()._send_telemetry(message)

    @override
    def image(self, tick: int, camera: str, rgb: RgbImage) -> None:
        self._show(camera, tick, image := self._jpeg(tick, camera, rgb))
        self._send_frame(camera, image, self._cameras[camera][1])

    @override
    def preview(self, telemetry: Telemetry, pictures: dict[str, RgbImage]) -> None:
        tick = self._tick = telemetry.tick
        if self.watch:
            self.watch.telemetry(telemetry)
        self._telemetry_preview.publish(messages.to_message(telemetry, self._header(tick)))
        for camera, rgb in pictures.items():
            self._show(camera, tick, self._jpeg(tick, camera, rgb))

    def native_image(self, camera: str, stamp_ns: int, image: Any, calibration: Any) -> None:
        """Records a real camera's frame, at the moment of the take when it was captured."""
        image.header = messages.header(stamp_ns, self._cameras[camera][0].optical_frame)
        self._send_frame(camera, image, calibration)

    def native_preview(self, camera: str, tick: int, image: Any, captured_unix_s: float) -> None:
        """Shows a real camera's frame, and does not record it."""
        image.header = self._header(tick, self._cameras[camera][0].optical_frame)
        self._show(camera, tick, image, captured_unix_s)

    def waiting_state(self, sample: Sample) -> None:
        """Publishes the joints while the clock waits, stamped too early to be recorded."""
        at, names = self._header(-1), sample.joint_names
        self._deliver(
            topics.JOINT_STATES, JointState(header=at, name=names, position=sample.positions)
        )

    def raw_input(self, topic: str, parsed: ParsedInput) -> None:
        """Records a device's own values."""
        human = any(intent.human for intent in parsed.intents)
        message = msg.Input(topic=topic, human=human, raw_json=parsed.raw_json)
        message.header, message.received_unix_s = self._header(self._tick), time.time()
        self._send(topics.INPUTS, message)

    def refusal_outside_take(self, command: Command, reason: str) -> None:
        """Answers a command that no take could run. It is not recorded."""
        result = msg.CommandResult(command=messages.to_message(command), refusal=reason)
        self._deliver(topics.RESULTS, result)
