"""A real robot's stereo head: gaze goes out as joint targets, and two of its cameras come back."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from typing_extensions import override
from wsp_msgs import msg

from wsp.recording import images, messages
from wsp.ros.hardware.cameras import CameraFeed
from wsp.ros.stereo_head import StereoFrame, StereoHead
from wsp_core.control.timeline import Timeline
from wsp_core.errors import WspError
from wsp_core.geometry.stereo import Lens
from wsp_core.hardware.drives import Drives
from wsp_core.hardware.joint_states import JointStates
from wsp_core.inputs.tracking import Angles, Gaze, Gimbal
from wsp_core.robot_config import HeadConfig
from wsp_core.streams import StreamSpec
from wsp_core.world import RgbImage
from wsp_data.media.calibration import read_calibration, rectifier
from wsp_data.media.video import decode_jpeg

_REMEMBERED = 64  # Angles, to look back to when a picture was captured.
_RECTIFIED_QUALITY = 85
_LEASH_RAD = 0.2


def _eyes(config: HeadConfig, feeds: Sequence[CameraFeed]) -> list[CameraFeed]:
    return [next(feed for feed in feeds if feed.name == eye) for eye in config.eyes]


def calibrate_eyes(config: HeadConfig, config_file: Path, feeds: Sequence[CameraFeed]) -> None:
    """Gives the eyes the calibration that `head.calibration` names, in place of their drivers'."""
    names = (
        config_file.parent / Path(n.strip()).expanduser() for n in config.calibration.split(",")
    )
    eyes = _eyes(config, feeds)
    size_px = (eyes[0].calibration.width, eyes[0].calibration.height)
    for eye, lens in zip(eyes, read_calibration(",".join(map(str, names)), size_px), strict=True):
        eye.recalibrate(messages.camera_info(lens))


class RobotHead(StereoHead):
    """Two of the robot's cameras, and the controller of the joints that turn them."""

    period_s = 0.0  # The cameras set the pace.
    streams: Sequence[StreamSpec] = ()  # Its cameras are recorded like any other.

    def __init__(
        self, config: HeadConfig, feeds: Sequence[CameraFeed], states: JointStates, drives: Drives
    ) -> None:
        self._config, self._states, self._drives = config, states, drives
        self._feeds = _eyes(config, feeds)
        self._lenses = [Lens.model_validate(feed.calibration) for feed in self._feeds]
        if not self._lenses[0].p[0] > 0 < self._lenses[1].baseline_m:
            raise WspError(
                f"the CameraInfo of {config.eyes[1]} gives no baseline to the right: "
                "check the order of head.eyes, or name a file in head.calibration"
            )
        self._rectifiers: list[Callable[[RgbImage], RgbImage] | None] = [
            None if lens.is_rectified else rectifier(lens) for lens in self._lenses
        ]
        self._gimbal = Gimbal(config)
        self._angles: deque[tuple[float, Angles]] = deque(maxlen=_REMEMBERED)
        self._shown_s = [0.0, 0.0]

    def _measured_rad(self) -> Angles:
        yaw, pitch = (self._states.latest[name] for name in self._config.controller.joints)
        return yaw.position * self._config.signs[0], pitch.position * self._config.signs[1]

    def _measure(self) -> Angles:
        received_s = self._states.latest[self._config.controller.joints[0]].received_s
        self._angles.append((received_s, angles := self._measured_rad()))
        return angles

    def _send(self, angles_rad: Angles) -> None:
        parts = zip(self._config.controller.joints, angles_rad, self._config.signs, strict=True)
        self._drives.turn_head({name: angle_rad * sign for name, angle_rad, sign in parts})

    def follow(self, gaze_rad: Angles) -> Gaze:
        """It moves only while the robot is armed, and its target stays near where it is."""
        gimbal, measured_rad = self._gimbal, self._measure()
        with self._drives.lock:
            if self._drives.armed:
                gimbal.follow(gaze_rad, time.monotonic())
                gimbal.keep_near(measured_rad, _LEASH_RAD)
                self._send(gimbal.target_rad)
            else:
                gimbal.target_rad = measured_rad
        return Gaze(target_rad=gimbal.target_rad, measured_rad=measured_rad)

    @override
    def stereo_frame(self, timeline: Timeline) -> StereoFrame | None:
        self._measure()
        frames = [feed.newest for feed in self._feeds if feed.newest]
        times_s = [captured_s for captured_s, _ in frames]
        if any(now_s <= shown_s for now_s, shown_s in zip(times_s, self._shown_s, strict=True)):
            return None
        self._shown_s, captured_s = times_s, min(times_s)
        pictures = []
        for (_, image), lens, rectify in zip(frames, self._lenses, self._rectifiers, strict=True):
            if rectify:
                try:
                    rgb = rectify(decode_jpeg(bytes(image.data)))
                except WspError:
                    return None  # The headset keeps its last pair until a whole one comes.
                image = images.jpeg_message(rgb, _RECTIFIED_QUALITY)
            pictures.append(msg.Picture(bounds=lens.bounds, data=image.data))
        _, gaze_rad = min(self._angles, key=lambda entry: abs(entry[0] - captured_s))
        return StereoFrame(min(map(CameraFeed.unix_s, self._feeds, times_s)), gaze_rad, pictures)
