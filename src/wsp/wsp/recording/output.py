"""A session's takes as ROS messages. Subclasses carry them to a recorder, over DDS or directly."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from typing_extensions import override
from wsp_msgs import msg

from wsp.recording import images, messages
from wsp_core import topics
from wsp_core.control.timeline import Sink
from wsp_core.policies.records import Driver
from wsp_core.records import ArmRequest, CommandResult, Telemetry
from wsp_core.robot import Vector
from wsp_core.takes import EndState, TakeInfo
from wsp_core.world import RgbImage, Sample
from wsp_data.bags.cdr import driver_cdr, joint_state_cdr, request_cdr, scene_state_cdr


class TakeOutput(Sink, ABC):
    """Encodes each stream of the open take, stamped in physics time, and counts what it sent."""

    def __init__(self, jpeg_quality: int) -> None:
        self.newest_frames: dict[str, tuple[int, Any]] = {}  # By camera: a tick, and its message.
        self._jpeg_quality = jpeg_quality
        self._sent: Counter[str] = Counter()

    @abstractmethod
    def open(self, info: TakeInfo, urdf: str, resumed: Path | None) -> None:
        """Has a bag opened for the take, or the bag `resumed` reopened. Raises `WspError`."""
        self._info, self._joint_names = info, info.robot.joint_names
        self._cameras = {c.name: (c, messages.camera_info(c)) for c in info.robot.cameras}
        self._sent.clear()
        self.newest_frames.clear()

    @abstractmethod
    def rewind(self, tick: int, number: int, undos: int) -> None:
        """Voids what came after a tick and a result's number. `undos` counts this one too."""

    def resumed_at(self, tick: int, number: int, undos: int) -> None:
        """Tells anyone watching where a reopened take stands."""

    @abstractmethod
    def close(self, state: EndState, operator_name: str) -> Path | None:
        """Has the bag closed, and returns it unless the take was empty. Raises `WspError`."""

    @abstractmethod
    def _deliver(self, topic: str, message: Any) -> None:
        """`message` is a ROS message, or one that is serialised already."""

    def _send(self, topic: str, message: Any) -> None:
        self._deliver(topic, message)
        self._sent[topic] += 1

    def _header(self, tick: int, frame_id: str = topics.WORLD_FRAME) -> Any:
        return messages.header(self._info.stamp_ns(tick), frame_id)

    def _undo_message(self, tick: int, number: int, undos: int) -> Any:
        at = self._header(tick, "")
        return msg.Undo(header=at, take_id=self._info.take_id, number=number, undos=undos)

    def _jpeg(self, tick: int, camera: str, rgb: RgbImage) -> Any:
        image = images.jpeg_message(rgb, self._jpeg_quality)
        image.header = self._header(tick, self._cameras[camera][0].optical_frame)
        return image

    def _send_frame(self, camera: str, image: Any, calibration: Any) -> None:
        calibration.header = image.header
        self.newest_frames[camera] = self._info.tick_at(messages.stamp_ns(image)), image
        self._send(topics.image(camera), image)
        self._send(topics.camera_info(camera), calibration)

    def _send_telemetry(self, message: Any) -> None:
        self._send(topics.TELEMETRY, message)
        for arm in message.arms:
            pose = PoseStamped(header=message.header, pose=arm.tool_pose)
            self._send(topics.tool_pose(arm.name), pose)

    @override
    def sample(self, tick: int, targets: Vector, sample: Sample) -> None:
        at_ns, measured = self._info.stamp_ns(tick), (sample.positions, sample.velocities)
        self._send(
            topics.JOINT_ACTIONS, joint_state_cdr(at_ns, self._joint_names, targets.tolist())
        )
        self._send(topics.JOINT_STATES, joint_state_cdr(at_ns, sample.joint_names, *measured))
        self._send(topics.SCENE_STATE, scene_state_cdr(at_ns, tick, sample.objects))

    @override
    def telemetry(self, telemetry: Telemetry) -> None:
        self._send_telemetry(messages.to_message(telemetry, self._header(telemetry.tick)))

    @override
    def image(self, tick: int, camera: str, rgb: RgbImage) -> None:
        self._send_frame(camera, self._jpeg(tick, camera, rgb), self._cameras[camera][1])

    @override
    def preview(self, telemetry: Telemetry, pictures: dict[str, RgbImage]) -> None:
        pass

    @override
    def requests(self, tick: int, requests: Sequence[ArmRequest]) -> None:
        self._send(topics.REQUESTS, request_cdr(self._info.stamp_ns(tick), requests))

    @override
    def driver(self, tick: int, driver: Driver) -> None:
        self._send(topics.DRIVERS, driver_cdr(self._info.stamp_ns(tick), driver))

    def result(self, result: CommandResult) -> None:
        """Sends the result of a command, or of a window of continuous motion."""
        message = messages.to_message(result, self._header(result.after.tick))
        message.command.header = message.before.header = self._header(result.before.tick)
        message.after.header = message.header
        self._send(topics.RESULTS, message)
