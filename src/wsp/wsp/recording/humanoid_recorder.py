"""Records the humanoid's takes, in the process that runs its physics."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from sensor_msgs.msg import JointState

from wsp.recording import humanoid_messages, images, messages
from wsp.recording.recorder import Recorder
from wsp.recording.serializing import exact_cdr
from wsp_core import topics
from wsp_core.clock import WINDOW_TICKS
from wsp_core.takes import EndState
from wsp_core.world import RgbImage
from wsp_data.bags.recording import Recording
from wsp_humanoid import g1
from wsp_humanoid.control.tracking import Score, Step
from wsp_humanoid.sim import model
from wsp_humanoid.streams import INPUTS, OUTPUTS
from wsp_humanoid.takes import HumanoidEnd, HumanoidInfo


class HumanoidRecorder(Recorder):
    """Writing raises OSError. What was flushed, every half second, then stays as after a crash."""

    def open(self, info: HumanoidInfo) -> None:
        """Begins a bag. Raises `WspError` if the disk is too full."""
        folder = self._new_folder(info.take_id)
        self.info, self._score, self._at_ns = info, Score(), info.start_stamp_ns
        self._recording = Recording(folder, self._make_writer(folder))
        opening = messages.take_message(info, None, info.start_stamp_ns)
        self._begin(self._recording, [*OUTPUTS, *INPUTS], opening, model.urdf())

    def store(self, topic: str, cdr: bytes) -> None:
        """Stores an input. It keeps its sender's stamp, and is logged at the tick when it came."""
        self._recording.write(topic, self._at_ns, cdr)

    def add(self, step: Step, render: Callable[[], RgbImage]) -> None:
        """Stores a control step, with a picture from `render` if one is due."""
        at_ns = self._at_ns = self.info.stamp_ns(step.tick)
        self._score.add(step)
        stamp, names, state = messages.header(at_ns, topics.WORLD_FRAME), g1.JOINT_NAMES, step.state
        joints_rad, speeds = state.joints_rad.tolist(), state.joints_rad_s.tolist()
        # The picture comes first, so that a step which survives a crash has its own.
        if step.tick % self.info.frame_ticks == 0:
            self._add_picture(render())
            root = (topics.WORLD_FRAME, model.ROOT_LINK, state.root.xyz_m, state.root.quat_wxyz)
            positions = dict(zip(names, joints_rad, strict=True))
            self._send_transforms(self._recording, at_ns, positions, [root])
        targets = JointState(header=stamp, name=names, position=step.targets_rad.tolist())
        measured = JointState(header=stamp, name=names, position=joints_rad, velocity=speeds)
        for topic, message in (
            (topics.JOINT_ACTIONS, targets),
            (topics.JOINT_STATES, measured),
            (topics.HUMANOID_STATE, humanoid_messages.of_step(step, stamp)),
        ):
            self._send(self._recording, topic, at_ns, message)
        if step.tick % WINDOW_TICKS == 0:
            self._recording.writer.flush()

    def _add_picture(self, rgb: RgbImage) -> None:
        camera, recording = self.info.camera, self._recording
        image = images.jpeg_message(rgb, self._settings.jpeg_quality)
        calibration = messages.camera_info(camera)
        image.header = calibration.header = messages.header(self._at_ns, camera.optical_frame)
        self._send(recording, topics.image(camera.name), self._at_ns, image)
        self._send(recording, topics.camera_info(camera.name), self._at_ns, calibration)

    def close(
        self, state: EndState, skipped: Mapping[str, int], operator_name: str = "", cause: str = ""
    ) -> tuple[HumanoidEnd, Path | None]:
        """Returns how the take ended, and its bag unless the clock never ran.

        `skipped` counts reference frames by reason. If the disk fails, the take is `interrupted`.
        """
        recording, last = self._recording, self._score.last
        facts = {"state": state, "cause": cause, "operator_name": operator_name}
        counts = {"last_tick": last.tick, "human": last.human, "skipped": dict(skipped)}
        end = HumanoidEnd.model_validate(
            {**self._score.as_json(), **facts, **counts, "ended_unix_s": time.time()}
        )
        try:
            self.store(topics.HUMANOID_TAKE, self._closing(end))
            recording.writer.close()
            folder = recording.put_away(empty=not last.tick, discarded=state == "discarded")
        except OSError as error:
            recording.writer.abandon()
            cause = f"writing the bag failed ({error.strerror or error}): run wsp recover on it"
            end = end.model_copy(update={"state": "interrupted", "cause": cause})
            folder = recording.folder
        self._publish(topics.HUMANOID_TAKE, self._closing(end))
        return end, folder

    def _closing(self, end: HumanoidEnd) -> bytes:
        return exact_cdr(messages.take_message(self.info, end, self._at_ns))
