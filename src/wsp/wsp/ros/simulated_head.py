"""The simulator's stereo head. It stands where the head camera does, and has no body."""

import math
import time
from collections.abc import Sequence
from typing import Any

from typing_extensions import override
from wsp_msgs import msg

from wsp.recording import images, messages
from wsp.ros.stereo_head import StereoFrame, StereoHead
from wsp.settings.models import Settings, size_px
from wsp_core import topics
from wsp_core.control.timeline import Timeline
from wsp_core.geometry.stereo import EYES, Lens, eye_poses
from wsp_core.inputs.tracking import Angles, Gaze, Gimbal, HeadLimits
from wsp_core.robot import Camera
from wsp_core.streams import StreamSpec, camera_streams

_SIZE_PX = (320, 240)
_FOVY_DEG = 70.0
_BASELINE_M = 0.064


class SimulatedHead(StereoHead):
    """Two pinhole cameras that turn at once to wherever the gaze is, within a head's limits."""

    streams: Sequence[StreamSpec] = [s for eye in EYES for s in camera_streams(eye, on_grid=False)]

    def __init__(self, settings: Settings) -> None:
        size, fovy_deg, self._baseline_m = _SIZE_PX, _FOVY_DEG, _BASELINE_M
        if settings.stereo_calibration:
            from wsp_data.media.calibration import read_calibration

            right = read_calibration(settings.stereo_calibration)[1]
            size, self._baseline_m = (right.width, right.height), right.baseline_m
            fovy_deg = math.degrees(2 * math.atan2(right.height / 2, right.p[5]))
        size = size_px(settings.stereo_size) or size
        self._eyes = [Camera.of(eye, f"{eye}_optical_frame", size, fovy_deg) for eye in EYES]
        self._lenses = [Lens.of_pinhole(e, n * self._baseline_m) for n, e in enumerate(self._eyes)]
        self._gimbal = Gimbal(HeadLimits())
        self._jpeg_quality = settings.jpeg_quality
        self.period_s: float = 1 / settings.stereo_fps

    @override
    def follow(self, gaze_rad: Angles) -> Gaze:
        self._gimbal.follow(gaze_rad, time.monotonic())
        return Gaze(target_rad=self._gimbal.target_rad, measured_rad=self._gimbal.target_rad)

    @override
    def stereo_frame(self, timeline: Timeline) -> StereoFrame:
        captured_unix_s, gaze_rad = time.time(), self._gimbal.target_rad
        centre_m = timeline.frame_state.cameras[0].optical_pose.xyz_m
        poses = eye_poses(centre_m, gaze_rad, self._baseline_m)
        pictures = []
        recorded: dict[str, Any] = {}
        for eye, lens, pose in zip(self._eyes, self._lenses, poses, strict=True):
            image = images.jpeg_message(timeline.world.look(eye, pose), self._jpeg_quality)
            calibration = messages.camera_info(lens)
            # As ROS has it, both eyes name the left one's frame, and `p` says where the right is.
            image.header.frame_id = calibration.header.frame_id = self._eyes[0].optical_frame
            pictures.append(msg.Picture(bounds=lens.bounds, data=image.data))
            recorded |= {topics.image(eye.name): image, topics.camera_info(eye.name): calibration}
        return StereoFrame(captured_unix_s, gaze_rad, pictures, recorded)
