"""One humanoid take on its way into a bag, and onto the graph."""

import array
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import String

from wsp.recording import humanoid_messages as messages
from wsp.recording.bag_writers import choose_writer
from wsp.recording.images import JPEG_FORMAT
from wsp.recording.interfaces import bag_topic
from wsp.recording.messages import camera_info, header
from wsp.recording.serializing import exact_cdr
from wsp.settings.models import Settings
from wsp_core import topics
from wsp_core.clock import WINDOW_TICKS
from wsp_core.errors import WspError
from wsp_core.geometry.transforms import TransformTree
from wsp_core.io.files import writable_folder
from wsp_core.takes import EndState
from wsp_core.world import RgbImage
from wsp_data.bags import folders
from wsp_data.bags.cdr import tf_cdr, tf_topic
from wsp_data.media.video import encode_jpeg
from wsp_humanoid import g1
from wsp_humanoid.control.tracking import Score, Step
from wsp_humanoid.sim import model
from wsp_humanoid.takes import CAMERA_NAME, HumanoidEnd, HumanoidInfo

# Each with its type, and whether it is latched.
OUTPUTS = {
    topics.HUMANOID_TAKE: ("wsp_msgs/msg/Take", True),
    topics.ROBOT_DESCRIPTION: ("std_msgs/msg/String", True),
    topics.HUMANOID_STATE: ("wsp_msgs/msg/HumanoidState", True),
    topics.JOINT_ACTIONS: ("sensor_msgs/msg/JointState", False),
    topics.JOINT_STATES: ("sensor_msgs/msg/JointState", False),
    topics.image(CAMERA_NAME): ("sensor_msgs/msg/CompressedImage", True),
    topics.camera_info(CAMERA_NAME): ("sensor_msgs/msg/CameraInfo", False),
}
INPUTS = {
    topics.REFERENCE: "wsp_msgs/msg/Reference",
    topics.BODY_POSES: "wsp_msgs/msg/BodyPoses",
    topics.HEADSET: "wsp_msgs/msg/Tracking",
}


def bag_root(settings: Settings) -> Path:
    return writable_folder(Path(settings.bag_root).expanduser().absolute(), "--bag-root")


class HumanoidRecording:
    """Writing raises OSError. What was flushed, every half second, then stays as after a crash."""

    def __init__(
        self,
        info: HumanoidInfo,
        settings: Settings,
        publish: Callable[[str, bytes], None] = lambda _topic, _cdr: None,
    ) -> None:
        self.info, self.score = info, Score()
        self.folder = bag_root(settings) / info.take_id
        self._settings, self._publish, self._tick = settings, publish, 0
        if problem := self.space_problem():
            raise WspError(f"{problem}: make room, or choose another --bag-root")
        self._writer = choose_writer(settings.bag_writer)[1](self.folder)
        for topic in (
            *(bag_topic(name, kind, latched=latched) for name, (kind, latched) in OUTPUTS.items()),
            *(bag_topic(name, kind) for name, kind in INPUTS.items()),
            tf_topic(topics.TF_STATIC, latched=True),
            tf_topic(topics.TF),
        ):
            self._writer.add_topic(topic)
        self._tree = TransformTree(model.urdf())
        self._send(topics.HUMANOID_TAKE, messages.of_take(info, None))
        self._send(topics.ROBOT_DESCRIPTION, String(data=model.urdf()))
        self._send(topics.TF_STATIC, tf_cdr(info.start_stamp_ns, self._tree.fixed()))

    def space_problem(self) -> str:
        free_mb = shutil.disk_usage(self.folder.parent).free >> 20
        is_full = free_mb < self._settings.least_space_mb
        return f"only {free_mb} MB are free in {self.folder.parent}" if is_full else ""

    def _send(self, topic: str, message: Any) -> None:
        cdr = message if isinstance(message, bytes) else exact_cdr(message)
        self.store(topic, cdr)
        self._publish(topic, cdr)

    def store(self, topic: str, cdr: bytes) -> None:
        """An input keeps its sender's stamp, and is logged at the tick when it arrived."""
        self._writer.write(f"/{topic}", self.info.stamp_ns(self._tick), cdr)

    def add(self, step: Step, render: Callable[[], RgbImage]) -> None:
        self._tick, state = step.tick, step.state
        self.score.add(step)
        stamp_ns, names = self.info.stamp_ns(step.tick), g1.JOINT_NAMES
        stamp, joints_rad = header(stamp_ns, topics.WORLD_FRAME), state.joints_rad.tolist()
        # The picture comes first, so that a step which survives a crash has its own.
        if step.tick % self.info.frame_ticks == 0:
            self._add_picture(stamp_ns, render())
            root = (topics.WORLD_FRAME, model.ROOT_LINK, state.root.xyz_m, state.root.quat_wxyz)
            moving = self._tree.moving(dict(zip(names, joints_rad, strict=True)))
            self._send(topics.TF, tf_cdr(stamp_ns, [root, *moving]))
        targets_rad, speeds = step.targets_rad.tolist(), state.joints_rad_s.tolist()
        self._send(topics.JOINT_ACTIONS, JointState(header=stamp, name=names, position=targets_rad))
        measured = JointState(header=stamp, name=names, position=joints_rad, velocity=speeds)
        self._send(topics.JOINT_STATES, measured)
        self._send(topics.HUMANOID_STATE, messages.of_step(step, stamp))
        if step.tick % WINDOW_TICKS == 0:
            self._writer.flush()

    def _add_picture(self, stamp_ns: int, rgb: RgbImage) -> None:
        camera = self.info.camera
        image, calibration = CompressedImage(format=JPEG_FORMAT), camera_info(camera)
        image.header = calibration.header = header(stamp_ns, camera.optical_frame)
        image.data = array.array("B", encode_jpeg(rgb, self._settings.jpeg_quality))
        self._send(topics.image(camera.name), image)
        self._send(topics.camera_info(camera.name), calibration)

    def ending(
        self, state: EndState, skipped: Mapping[str, int], operator_name: str = "", cause: str = ""
    ) -> HumanoidEnd:
        return HumanoidEnd.model_validate(
            {
                **self.score.as_json(),
                "state": state,
                "cause": cause,
                "ended_unix_s": time.time(),
                "operator_name": operator_name,
                "last_tick": self._tick,
                "human": self.score.last.human,
                "skipped": dict(skipped),
            }
        )

    def close(self, end: HumanoidEnd) -> Path | None:
        """Returns where the bag now lies. One whose clock never ran is removed."""
        self.store(topics.HUMANOID_TAKE, exact_cdr(messages.of_take(self.info, end)))
        self._writer.close()
        if not end.last_tick:
            shutil.rmtree(self.folder)
            return None
        if end.state == "discarded":
            return folders.move_take(self.folder, self.folder.parent / folders.BIN_FOLDER)
        return self.folder

    def abandon(self) -> None:
        self._writer.abandon()
