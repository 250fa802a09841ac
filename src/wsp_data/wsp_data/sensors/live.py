"""Tells the operator, during a take, of a black or frozen camera and of a stuck joint."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.records import Pose, Telemetry
from wsp_core.robot import Camera, Vector
from wsp_core.takes import TakeInfo
from wsp_core.world import Sample
from wsp_data.sensors.film import BLANK_DEVIATION, Grey, change, is_black, shrink_message
from wsp_data.sensors.joint_copies import gaps
from wsp_data.sensors.joint_tracking import JointRows, Tracking
from wsp_data.sensors.joints import following_of

LOOK_S = 0.25  # How often `SensorWatch.look` is to be called.

_BLACK_LOOKS = 2
_FROZEN_LOOKS = 3
_HISTORY_S = 3.0
_STIRRED_M, _STIRRED_RAD = 0.002, 0.01  # Since the last look.
_MOVED_M, _MOVED_RAD = 0.02, 0.15  # Since the picture last changed.
_MOVED_OF_WIDTH = 0.03  # The same for a tool in the picture.


class SensorWatch:
    """The take's thread only hands over what it sends, at next to no cost. Another calls `look`."""

    def __init__(self, info: TakeInfo) -> None:
        self._info, self._following = info, following_of(info)
        self._samples: deque[tuple[int, Vector, Sample]] = deque(
            maxlen=round(_HISTORY_S / SAMPLE_S)
        )
        self._checked: tuple[int, Vector, Sample] | None = None
        self._stuck: dict[str, float] = {}  # Each with its reading.
        self._telemetry: Telemetry | None = None
        self._images: dict[str, Any] = {}
        cameras = info.robot.cameras
        self._cameras = [_CameraWatch(camera, camera is cameras[0]) for camera in cameras]

    def sample(self, tick: int, targets: Vector, sample: Sample) -> None:
        """One sample of the take. After an undo, the ticks go back."""
        if self._samples and self._samples[-1][0] != tick - SAMPLE_TICKS:
            self._samples = deque(maxlen=self._samples.maxlen)
        self._samples.append((tick, targets, sample))

    def telemetry(self, telemetry: Telemetry) -> None:
        """The newest state, recorded or not."""
        self._telemetry = telemetry

    def image(self, camera: str, image: Any) -> None:
        """A camera's newest `CompressedImage`, recorded or not."""
        self._images[camera] = image

    def look(self) -> dict[str, str]:
        """A sentence for each camera and joint that is at fault now, by its name."""
        for watch in self._cameras:
            image, telemetry = self._images.get(watch.camera.name), self._telemetry
            if telemetry and image is not None:
                watch.look(image, telemetry)
        self._look_at_joints()
        return {watch.camera.name: watch.notice for watch in self._cameras if watch.notice} | {
            name: f"joint {name} is stuck: it does not follow its target" for name in self._stuck
        }

    def _look_at_joints(self) -> None:
        samples, robot = self._samples.copy(), self._info.robot
        if not samples or samples[-1] is self._checked:
            return
        self._checked = samples[-1]
        columns = [samples[-1][2].joint_names.index(name) for name in robot.joint_names]
        targets = np.array([row for _, row, _ in samples])
        measured = np.array([sample.positions for _, _, sample in samples])[:, columns]
        now = dict(zip(robot.joint_names, measured[-1].tolist(), strict=True))
        # It stays stuck until its reading changes, even if the robot was disarmed for it.
        self._stuck = {name: value for name, value in self._stuck.items() if now[name] == value}
        for arm in robot.arms:
            at, names = robot.joint_slice(arm), [joint.name for joint in arm.joints]
            has_stood = (measured[-2:, at] == measured[-1, at]).all(axis=0)
            is_away = np.abs(targets[:, at] - measured[-1, at]) > self._following.tolerance
            if not (has_stood & is_away.any(axis=0)).any():
                continue  # As nearly always, and then the costly part is spared.
            rows = JointRows(names, SAMPLE_S, targets[:, at], measured[:, at])
            for column, span in Tracking(rows, self._following).stuck():
                if span.stop == len(samples):
                    self._stuck[names[column]] = now[names[column]]


@dataclass
class _CameraWatch:
    camera: Camera
    is_operators: bool
    notice: str = ""
    _image: Any = None
    _before: Telemetry | None = None  # At the last look.
    _changed: tuple[Grey, Telemetry] | None = None  # When the picture last did.
    _black_looks: int = 0
    _frozen_looks: int = 0
    _is_steady: bool = False  # Whether the picture stood still at the last look.
    _follows: set[str] = field(default_factory=set)  # The arms that were seen to change it.

    def look(self, image: Any, now: Telemetry) -> None:
        if image is self._image:
            return
        try:
            small = shrink_message(image)
        except WspError:
            return  # The recording says so.
        self._image, before, self._before = image, self._before or now, now
        was_black = self._black_looks > 0
        self._black_looks = self._black_looks + 1 if is_black(small) else 0
        stirred = _arms_moved(before, now, _STIRRED_M, _STIRRED_RAD)
        if (
            self._changed is None
            or was_black
            or self._black_looks
            or change(self._changed[0], small)[0] > 0
        ):
            self._changed, self._frozen_looks = (small, now), 0
            self._follows |= stirred if len(stirred) == 1 and self._is_steady else set()
            self._is_steady = False
            is_dark = self._black_looks >= _BLACK_LOOKS
            self.notice = f"camera {self.camera.name} is black" if is_dark else ""
            return
        self._is_steady = True
        # A picture with nothing in it, as of a block that fills it, need not change.
        self._frozen_looks += bool(stirred) and small.std() > BLANK_DEVIATION
        if self._frozen_looks >= _FROZEN_LOOKS and self._must_have_changed(self._changed[1], now):
            self.notice = (
                f"camera {self.camera.name} is frozen: its picture stays while the arm moves"
            )

    def _must_have_changed(self, then: Telemetry, now: Telemetry) -> bool:
        moved = _arms_moved(then, now, _MOVED_M, _MOVED_RAD)
        poses = [
            c.optical_pose for t in (then, now) for c in t.cameras if c.name == self.camera.name
        ]
        if not self.camera.posed or len(poses) < 2:
            return bool(moved if self.is_operators else moved & self._follows)
        if _has_moved(poses[0], poses[1], _MOVED_M, _MOVED_RAD):
            return True
        width_px, height_px = self.camera.size_px
        for name in moved:
            tools_m = [poses[0].to_local(state.arm(name).tool_pose.xyz_m) for state in (then, now)]
            pixels = [self.camera.project(tool_m) for tool_m in tools_m if tool_m[2] > 0]
            seen = [(u, v) for u, v in pixels if 0 <= u < width_px and 0 <= v < height_px]
            if len(seen) == 2 and math.dist(*seen) > _MOVED_OF_WIDTH * width_px:
                return True
        return False


def _has_moved(first: Pose, second: Pose, least_m: float, least_rad: float) -> bool:
    gap_m, gap_rad = gaps((first.xyz_m, first.quat_wxyz), (second.xyz_m, second.quat_wxyz))
    return gap_m > least_m or gap_rad > least_rad


def _arms_moved(then: Telemetry, now: Telemetry, least_m: float, least_rad: float) -> set[str]:
    return {
        new.name
        for old, new in zip(then.arms, now.arms, strict=True)
        if _has_moved(old.tool_pose, new.tool_pose, least_m, least_rad)
    }
