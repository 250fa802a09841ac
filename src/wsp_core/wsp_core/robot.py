"""A robot as data: joint groups by name, tool frames, limits and cameras."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wsp_core.errors import Refusal, unknown_name
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Record

Vector = NDArray[np.float64]


class Joint(Record):
    """One of an arm's joints, with the limits that commands must keep to."""

    name: str
    lower_rad: float
    upper_rad: float
    max_speed_rad_s: float


class Gripper(Record):
    """The joint that drives the fingers, and its positions when shut and when open."""

    joint: str
    closed_m: float
    open_m: float
    stops: tuple[float, float] = (0.0, 1.0)  # RoboTwin's targets go past where the fingers can.
    present: bool = True  # An arm without one keeps its place in the vectors.

    def position_m(self, opening: float) -> float:
        """The joint's position at an opening from 0 (shut) to 1 (open)."""
        return self.closed_m + opening * (self.open_m - self.closed_m)

    def opening(self, position_m: float) -> float:
        """The opening from 0 (shut) to 1 (open) at a position of the joint."""
        # Rounded so that five steps of 0.2 reach exactly 1.
        return round((position_m - self.closed_m) / (self.open_m - self.closed_m), 12)


class Arm(Record):
    """A chain of joints from the base outwards, and the URDF link that is its tool's frame."""

    name: str
    joints: tuple[Joint, ...]
    gripper: Gripper
    tool_frame: str


class Camera(Record):
    """A pinhole camera. Its optical frame has x right, y down and z ahead."""

    name: str
    optical_frame: str
    width_px: int
    height_px: int
    fovy_deg: float
    posed: bool = True  # Whether it is known where the camera is.
    # Its fx, fy, cx and cy. Without them it is centred, and its pixels are square.
    calibrated_px: tuple[float, float, float, float] | None = None

    @classmethod
    def of(cls, name: str, frame: str, size_px: Sequence[int], fovy_deg: float) -> "Camera":
        """A camera with this optical frame, and a size given as width and height."""
        w, h = size_px
        return cls(name=name, optical_frame=frame, width_px=w, height_px=h, fovy_deg=fovy_deg)

    @property
    def size_px(self) -> tuple[int, int]:
        """Width and height."""
        return self.width_px, self.height_px

    @property
    def _pinhole_px(self) -> tuple[float, float, float, float]:
        focal_px = self.height_px / 2 / math.tan(math.radians(self.fovy_deg) / 2)
        return self.calibrated_px or (focal_px, focal_px, self.width_px / 2, self.height_px / 2)

    @property
    def intrinsics(self) -> list[float]:
        """The 3x3 matrix K, row by row."""
        fx, fy, cx, cy = self._pinhole_px
        return [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]

    def project(self, optical_xyz_m: Vec3) -> tuple[float, float]:
        """The pixel (column, row) at which a point in the optical frame appears."""
        (fx, fy, cx, cy), (x, y, z) = self._pinhole_px, optical_xyz_m
        depth_m = max(z, 1e-6)
        return (cx + x * (fx / depth_m), cy + y * (fy / depth_m))

    def ray(self, uv_px: Sequence[float]) -> Vec3:
        """The direction of a pixel, in the optical frame."""
        fx, fy, cx, cy = self._pinhole_px
        return ((uv_px[0] - cx) * (fy / fx), uv_px[1] - cy, fy)


class Robot(Record):
    """A *joint vector* holds each arm's joints and then its gripper's, in radians and metres.

    An *action* is the same with grippers from 0 (shut) to 1 (open), as in Task 3 and RoboTwin.
    """

    name: str
    arms: tuple[Arm, ...]
    cameras: tuple[Camera, ...]  # The first is the operator's view and the Task 3 video.

    def arm(self, name: str) -> Arm:
        """Raises `Refusal`, listing the arms, if there is none of this name."""
        for arm in self.arms:
            if arm.name == name:
                return arm
        raise Refusal(unknown_name("arm", name, (arm.name for arm in self.arms)))

    @property
    def joint_names(self) -> list[str]:
        """The joint of each column of a joint vector."""
        return [
            name
            for arm in self.arms
            for name in (*(joint.name for joint in arm.joints), arm.gripper.joint)
        ]

    def joint_slice(self, arm: Arm) -> slice:
        """Where an arm's joints lie in a vector. Its gripper is at `stop`."""
        start = 0
        for other in self.arms:
            if other.name == arm.name:
                return slice(start, start + len(arm.joints))
            start += len(other.joints) + 1
        raise ValueError(f"{self.name} has no arm {arm.name}")

    def to_action(self, joints: Sequence[float] | Vector) -> list[float]:
        """A joint vector as an action, with each gripper's opening rounded to 12 decimals."""
        action = [float(value) for value in joints]
        for arm in self.arms:
            at = self.joint_slice(arm).stop
            action[at] = arm.gripper.opening(action[at])
        return action

    def to_joints(self, action: Sequence[float] | Vector) -> Vector:
        """An action as a joint vector."""
        joints = np.array(action, dtype=np.float64)
        for arm in self.arms:
            at = self.joint_slice(arm).stop
            joints[at] = arm.gripper.position_m(joints[at])
        return joints
