"""The parts that robot files and task files have in common."""

import math
from typing import Annotated

from pydantic import ConfigDict, Field, PositiveFloat, model_validator

from wsp_core.cameras import CameraSpec, fovy_deg
from wsp_core.errors import Mistake
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.io.documents import NAME_PATTERN
from wsp_core.records import Pose, Record

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
_Side = Annotated[int, Field(ge=16, le=4096, multiple_of=2)]  # Video needs even sides.

_USUAL_FOVY_DEG = 50.0
_MOST_RAD = 6.3  # A turn, rounded up.


class Section(Record):
    """A part of a file, which refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Mount(Section):
    """A pose in a link's frame. With no link, in the world's."""

    link: str = ""
    xyz_m: Vec3 = (0.0, 0.0, 0.0)
    rpy_rad: Vec3 = (0.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _is_in_radians(self) -> "Mount":
        if abs(most := max(self.rpy_rad, key=abs)) > _MOST_RAD:
            raise Mistake(
                f"{most:g} is more than a turn: for degrees, write {math.radians(most):.4f}",
                "rpy_rad",
            )
        return self

    @property
    def pose(self) -> Pose:
        """The same, with the rotation as a quaternion."""
        return Pose(xyz_m=self.xyz_m, quat_wxyz=rotations.from_roll_pitch_yaw(self.rpy_rad))


class CameraMount(Mount):
    """The pose of an optical frame, which has x right, y down and z ahead."""

    look_at_m: Vec3 | None = None  # In place of `rpy_rad`. The frame's z axis is up in the picture.

    @model_validator(mode="after")
    def _looks_one_way(self) -> "CameraMount":
        if self.look_at_m and any(self.rpy_rad):
            raise Mistake("rpy_rad turns the camera too: keep one of them", "look_at_m")
        if self.look_at_m == self.xyz_m:
            raise Mistake("is where the camera is: give a point ahead of it", "look_at_m")
        return self

    @property
    def pose(self) -> Pose:
        """The same, with the rotation as a quaternion."""
        if self.look_at_m is None:
            return super().pose
        x_m, y_m, z_m = rotations.subtract(self.look_at_m, self.xyz_m)
        tilt_rad, heading_rad = math.atan2(math.hypot(x_m, y_m), z_m), math.atan2(0.0 - x_m, y_m)
        turn = rotations.from_roll_pitch_yaw((-tilt_rad, 0, heading_rad))
        return Pose(xyz_m=self.xyz_m, quat_wxyz=turn)


class Intrinsics(Section):
    """A pinhole camera's focal lengths and principal point, in pixels."""

    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float


class CameraSection(Section):
    """Where a camera is, and the pictures that the simulator takes with it."""

    optical_pose: CameraMount | None = None
    size_px: tuple[_Side, _Side] | None = None
    fovy_deg: float | None = Field(None, ge=5, le=150)
    intrinsics: Intrinsics | None = None

    @model_validator(mode="after")
    def _has_one_lens(self) -> "CameraSection":
        if self.intrinsics and self.fovy_deg:
            raise Mistake("intrinsics set the field of view too: keep one of them", "fovy_deg")
        if self.intrinsics and not self.size_px:
            raise Mistake("they hold for one size: add it, as size_px: [640, 480]", "intrinsics")
        if (k := self.intrinsics) and self.size_px:
            width_px, height_px = self.size_px
            if not (0 <= k.cx <= width_px and 0 <= k.cy <= height_px):
                problem = f"cx and cy lie outside a picture of {width_px}x{height_px}"
                raise Mistake(f"{problem}: set size_px to the size that they are for", "intrinsics")
        return self

    def spec(self, name: str, link: str, pose: Pose | None) -> CameraSpec:
        """With its optical frame at `pose` in `link`."""
        spec = CameraSpec(
            name=name,
            link=link,
            pose=pose,
            size_px=self.size_px,
            fovy_deg=self.fovy_deg or _USUAL_FOVY_DEG,
        )
        if not ((k := self.intrinsics) and self.size_px):
            return spec
        lens = {
            "fovy_deg": fovy_deg(self.size_px[1], k.fy),
            "calibrated_px": (k.fx, k.fy, k.cx, k.cy),
        }
        return spec.model_copy(update=lens)
