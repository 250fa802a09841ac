"""Publishes a take's streams, and counts them for the recorder."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, JointState
from wsp_msgs import msg

from wsp.recording import images, messages
from wsp.recording.interfaces import type_name
from wsp.ros.operator_link import OperatorLink
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, QUIET_PUBLISHER, STREAM_QOS
from wsp_core import topics
from wsp_core.records import ArmRequest, Command, CommandResult, Telemetry
from wsp_core.robot import Vector
from wsp_core.takes import TakeInfo
from wsp_core.world import RgbImage, Sample


class Streams:
    """A `Sink` on the graph."""

    def __init__(self, node: Any, jpeg_quality: int, *, on_hardware: bool = False) -> None:
        self._node = node
        self._on_hardware = on_hardware
        self._jpeg_quality = jpeg_quality
        self._publishers: dict[str, Any] = {}
        self._advertise(
            {
                topics.RESULTS: msg.CommandResult,
                topics.TELEMETRY: msg.Telemetry,
                topics.JOINT_ACTIONS: JointState,
                topics.JOINT_STATES: JointState,
                topics.SCENE_STATE: msg.SceneState,
                topics.INPUTS: msg.Input,
                topics.REQUESTS: msg.Request,
                topics.LINK: msg.LinkReport,
                topics.INPUT_TIMINGS: msg.InputTiming,
            }
        )
        self._previews: dict[str, Any] = {}
        self._telemetry_preview = node.create_publisher(
            msg.Telemetry, topics.TELEMETRY_PREVIEW, LATCHED_QOS
        )
        self._clock = None if on_hardware else node.create_publisher(Clock, topics.CLOCK, 1)
        self._sent: Counter[str] = Counter()
        self._tick = 0  # Of the state that was last sampled or shown.
        self._sampled = (-1, 0.0)  # The last sample's tick, and when it was taken.
        self._unsent: list[tuple[int, Vector, Sample]] = []
        self.link = OperatorLink(node, self.record)

    def _advertise(self, types: dict[str, Any]) -> None:
        for topic, kind in types.items():
            if topic not in self._publishers:
                self._publishers[topic] = self._node.create_publisher(
                    kind, self.source(topic), STREAM_QOS, event_callbacks=QUIET_PUBLISHER
                )

    def source(self, topic: str) -> str:
        """A real robot has its own topics of the standard names."""
        return f"wsp/{topic}" if self._on_hardware and not topic.startswith("wsp/") else topic

    def begin(self, info: TakeInfo, more: Mapping[str, Any]) -> None:
        """`more` has the types of further topics, for `record`."""
        robot = info.robot
        self._advertise(
            {
                **{topics.tool_pose(arm.name): PoseStamped for arm in robot.arms},
                **{topics.image(camera.name): CompressedImage for camera in robot.cameras},
                **{topics.camera_info(camera.name): CameraInfo for camera in robot.cameras},
                **more,
            }
        )
        for camera in robot.cameras:
            if camera.name not in self._previews:
                self._previews[camera.name] = self._node.create_publisher(
                    CompressedImage, topics.preview(camera.name), PREVIEW_QOS
                )
        self._info = info
        self._joint_names = info.robot.joint_names
        self._camera_infos = {c.name: (c, messages.camera_info(c)) for c in info.robot.cameras}
        self._sent.clear()
        self._tick, self._sampled = 0, (-1, 0.0)
        self.link.begin(info.take_id)

    def manifest(self) -> list[Any]:
        """What the recorder should store. The validator owes a verdict for each result."""
        streams = [
            msg.Stream(
                topic=topic,
                source=self.source(topic),
                type=type_name(publisher.msg_type),
                sent=self._sent[topic],
            )
            for topic, publisher in self._publishers.items()
        ]
        verdicts = self._sent[topics.RESULTS]
        return [
            *streams,
            msg.Stream(
                topic=topics.VERDICTS,
                source=topics.VERDICTS,
                type=type_name(msg.Verdict),
                sent=verdicts,
            ),
        ]

    def heard_by(self, node_name: str, topic: str | None = None) -> bool:
        """Whether a node listens and DDS has matched it. Until then, messages vanish."""
        for name in [topic] if topic else self._publishers:
            publisher = self._publishers[name]
            listeners = self._node.get_subscriptions_info_by_topic(publisher.topic_name)
            if node_name not in (listener.node_name for listener in listeners):
                return False
            if publisher.get_subscription_count() < len(listeners):
                return False
        return True

    def _publish(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(message)
        self._sent[topic] += 1

    def record(self, topic: str, message: Any) -> None:
        """What lies on no grid, stamped where the take stands."""
        message.header = self._header(self._tick, message.header.frame_id)
        self._publish(topic, message)

    def _show(
        self, camera: str, tick: int, image: Any, captured_unix_s: float | None = None
    ) -> None:
        self._previews[camera].publish(image)
        if camera == self._info.robot.cameras[0].name:
            if captured_unix_s is None:
                captured_unix_s = self._sampled[1] if tick == self._sampled[0] else 0.0
            self.link.show("flat", tick, captured_unix_s, [msg.Picture(data=image.data)])

    def _header(self, tick: int, frame_id: str = topics.WORLD_FRAME) -> Any:
        return messages.header(self._info.stamp_ns(tick), frame_id)

    def sample(self, tick: int, targets: Vector, sample: Sample) -> None:
        self._tick, self._sampled = tick, (tick, time.time())
        if tick:
            self.link.on_targets(self._sampled[1])
        self._unsent.append((tick, targets, sample))
        # A simulated step is in no real time, and the operator is waiting for its picture.
        if self._on_hardware or self._info.settings.mode != "step":
            self._send_samples()

    def _send_samples(self) -> None:
        for unsent in self._unsent:
            self._send_sample(*unsent)
        self._unsent.clear()

    def _send_sample(self, tick: int, targets: Vector, sample: Sample) -> None:
        stamp = self._header(tick)
        if self._clock:
            self._clock.publish(Clock(clock=stamp.stamp))
        actions = JointState(header=stamp, name=self._joint_names, position=targets.tolist())
        self._publish(topics.JOINT_ACTIONS, actions)
        states = JointState(
            header=stamp,
            name=sample.joint_names,
            position=sample.positions,
            velocity=sample.velocities,
        )
        self._publish(topics.JOINT_STATES, states)
        objects = [messages.to_message(item) for item in sample.objects]
        self._publish(topics.SCENE_STATE, msg.SceneState(header=stamp, tick=tick, objects=objects))

    def telemetry(self, telemetry: Telemetry) -> None:
        self._send_samples()
        stamp = self._header(telemetry.tick)
        message = messages.to_message(telemetry, stamp)
        self._telemetry_preview.publish(message)
        self._publish(topics.TELEMETRY, message)
        for arm in message.arms:
            self._publish(topics.tool_pose(arm.name), PoseStamped(header=stamp, pose=arm.tool_pose))

    def _jpeg(self, tick: int, camera: str, rgb: RgbImage) -> Any:
        image = images.jpeg_message(rgb, self._jpeg_quality)
        image.header = self._header(tick, self._camera_infos[camera][0].optical_frame)
        return image

    def image(self, tick: int, camera: str, rgb: RgbImage) -> None:
        image, calibration = self._jpeg(tick, camera, rgb), self._camera_infos[camera][1]
        calibration.header = image.header
        self._show(camera, tick, image)
        self._publish(topics.image(camera), image)
        self._publish(topics.camera_info(camera), calibration)

    def preview(self, telemetry: Telemetry, pictures: dict[str, RgbImage]) -> None:
        self._tick = telemetry.tick
        self._telemetry_preview.publish(
            messages.to_message(telemetry, self._header(telemetry.tick))
        )
        for camera, rgb in pictures.items():
            self._show(camera, telemetry.tick, self._jpeg(telemetry.tick, camera, rgb))

    def native_image(self, camera: str, stamp_ns: int, image: Any, calibration: Any) -> None:
        """A real camera's frame, at the moment of the take when it was captured."""
        frame_id = self._camera_infos[camera][0].optical_frame
        image.header = calibration.header = messages.header(stamp_ns, frame_id)
        self._publish(topics.image(camera), image)
        self._publish(topics.camera_info(camera), calibration)

    def native_preview(self, camera: str, tick: int, image: Any, captured_unix_s: float) -> None:
        image.header = self._header(tick, self._camera_infos[camera][0].optical_frame)
        self._show(camera, tick, image, captured_unix_s)

    def waiting_state(self, sample: Sample) -> None:
        """Stamped before the take, so that it is not recorded."""
        state = JointState(
            header=self._header(-1), name=sample.joint_names, position=sample.positions
        )
        self._publishers[topics.JOINT_STATES].publish(state)

    def raw_input(self, tick: int, topic: str, human: bool, raw_json: str) -> None:
        message = msg.Input(
            topic=topic, human=human, received_unix_s=time.time(), raw_json=raw_json
        )
        message.header = self._header(tick)
        self._publish(topics.INPUTS, message)

    def requests(self, tick: int, requests: Sequence[ArmRequest]) -> None:
        arms = [messages.to_message(request) for request in requests]
        self._publish(topics.REQUESTS, msg.Request(header=self._header(tick), arms=arms))

    def result(self, result: CommandResult) -> None:
        message = messages.to_message(result, self._header(result.after.tick))
        message.command.header = message.before.header = self._header(result.before.tick)
        message.after.header = message.header
        self._publish(topics.RESULTS, message)

    def refusal_outside_take(self, command: Command, reason: str) -> None:
        message = msg.CommandResult(command=messages.to_message(command), refusal=reason)
        self._publishers[topics.RESULTS].publish(message)
