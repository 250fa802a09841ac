"""One real camera: its frames as they come, with the moment of capture."""

import math
import time
from collections import deque
from typing import Any

from wsp.recording import images, messages
from wsp.ros.hardware.connection import RobotConnection
from wsp_core.errors import WspError
from wsp_core.robot import Camera
from wsp_core.robot_config import CameraConfig
from wsp_data.media.images import decode_image
from wsp_sim.robots.configured import optical_frame

_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_OLDEST_STAMP_S = 1.0  # A stamp further off than this is on another clock, so arrival counts.
_SKEW_S = 0.02
_UNCALIBRATED_FOVY_DEG = 50.0

# When it was captured, on the steady clock, and the compressed image.
_CameraFrame = tuple[float, Any]


class CameraFeed:
    """Subscribes to a camera, and waits for its first frame.

    Raises `WspError` if none comes, or if it does not decode.
    """

    def __init__(
        self, connection: RobotConnection, name: str, config: CameraConfig, jpeg_quality: int
    ) -> None:
        self.name = name
        self.frames = 0  # How many have been received.
        self.is_stamped = False  # Whether the newest frame's stamp is on this computer's clock.
        self.calibration: Any = None
        self.newest: _CameraFrame | None = None
        self.unrecorded: deque[_CameraFrame] = deque(maxlen=64)
        self._config = config
        self._jpeg_quality = jpeg_quality
        self._problem = ""
        self._recalibrated = False
        self._received_s = 0.0
        self._size_px = (0, 0)
        self.topic = connection.subscribe(config.topic, _TYPES, self._on_image, 5)
        info = connection.subscribe(
            config.camera_info_topic, ["sensor_msgs/msg/CameraInfo"], self._on_info, 1
        )
        silent = "{} is silent: check its driver".format
        connection.wait_for(lambda: "" if self.newest or self._problem else silent(self.topic))
        if self.newest is None:
            raise WspError(f"a frame of {self.topic} does not decode: {self._problem}")
        connection.wait_for(lambda: "" if self.calibration else silent(info))
        if not self.calibration.width * self.calibration.height:
            raise WspError(f"{info} gives no size: check its driver")

    def _on_info(self, message: Any) -> None:
        if not self._recalibrated:
            self.calibration = message

    def recalibrate(self, calibration: Any) -> None:
        """Uses this `CameraInfo` in place of the driver's."""
        self._recalibrated, self.calibration = True, calibration

    def _on_image(self, message: Any) -> None:
        now_s, age_s = time.monotonic(), (time.time_ns() - messages.stamp_ns(message)) / 1e9
        try:
            if self.newest is None:  # To decode them all would hold up the robot's other topics.
                height_px, width_px = decode_image(message).shape[:2]
                self._size_px = (width_px, height_px)
            image = images.compressed(message, self._jpeg_quality)
        except WspError as error:
            self._problem = str(error)
            return
        self.frames += 1
        self._received_s = now_s
        self.is_stamped = -_SKEW_S <= age_s < _OLDEST_STAMP_S
        self.newest = (now_s - max(0.0, age_s) if self.is_stamped else now_s, image)
        self.unrecorded.append(self.newest)
        self._problem = ""

    def unix_s(self, captured_s: float) -> float:
        """A capture time on the wall clock. 0 if the camera's stamps cannot be believed."""
        return time.time() - (time.monotonic() - captured_s) if self.is_stamped else 0.0

    def silence(self, most_s: float) -> str:
        """Says so if no frame has come for longer than this. Otherwise empty."""
        quiet_s = time.monotonic() - self._received_s
        if quiet_s <= most_s:
            return ""
        if self._problem:
            return f"no frame of {self.topic} has decoded for {quiet_s:.1f} s: {self._problem}"
        return f"{self.topic} has been silent for {quiet_s:.1f} s"

    def describe(self) -> Camera:
        """The camera as a pinhole, from its calibration and in the pixels of its frames."""
        (width_px, height_px), fovy_deg = self._size_px, _UNCALIBRATED_FOVY_DEG
        if calibrated_px := self._calibrated_px():
            fovy_deg = math.degrees(2 * math.atan2(height_px / 2, calibrated_px[1]))
        return Camera(
            name=self.name,
            optical_frame=optical_frame(self.name),
            width_px=width_px,
            height_px=height_px,
            fovy_deg=fovy_deg,
            posed=self._config.optical_pose is not None and calibrated_px is not None,
            calibrated_px=calibrated_px,
        )

    def _calibrated_px(self) -> tuple[float, float, float, float] | None:
        """Its fx, fy, cx and cy, or None if the driver has no calibration."""
        info, roi = self.calibration, self.calibration.roi
        # By ROS's convention, K describes image_raw and P describes image_rect.
        if "image_rect" in self.topic and info.p[0] > 0:
            fx, fy, cx, cy = (float(info.p[at]) for at in (0, 5, 2, 6))
        else:
            fx, fy, cx, cy = (float(info.k[at]) for at in (0, 4, 2, 5))
        if not (fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
            return None
        # A calibration is of the whole sensor, which a driver may crop and then bin or resize.
        across = self._size_px[0] / (roi.width or info.width)
        down = self._size_px[1] / (roi.height or info.height)
        return fx * across, fy * down, (cx - roi.x_offset) * across, (cy - roi.y_offset) * down
