"""A scene as data: what stands on the table, and where the arms start.

Poses are in the world frame: x is to the robot's right, y is ahead of it and z is up from the
floor. Bags store these records, so a new kind of shape is added as an optional field.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, model_validator

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import ObjectState, Pose, Record

TABLE_HEIGHT_M = 0.74
START_OPENING = 0.8  # Of each gripper. Not fully open, so that `open` has room too.

_START_HEIGHT_M = 0.14
_STILL_M_S = 0.01

Xy = tuple[float, float]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Box(Record):
    """A cuboid about its object's origin. `size_m` holds whole sides, not halves."""

    size_m: tuple[_Positive, _Positive, _Positive]


class SceneObject(Record):
    """One rigid body. Tasks and exports know it by `role`, and contacts show its `name`."""

    role: str
    name: str
    pose: Pose
    linear_rgb: Vec3
    mass_kg: _Positive | None = None  # None for a body that is fixed in place.
    box: Box | None = None


class CabinetPanel(Box):
    """A box that is part of a larger body, with its centre in that body's frame."""

    centre_m: Vec3
    linear_rgb: Vec3


class Cabinet(Record):
    """A fixed carcass, with a drawer that slides out along the carcass's -y axis.

    They are reported as the objects `cabinet` and `drawer`, after all the others.
    """

    pose: Pose
    carcass: tuple[CabinetPanel, ...] = Field(min_length=1)
    drawer: tuple[CabinetPanel, ...] = Field(min_length=1)
    handle_m: Vec3  # The origin of the shut drawer, in the carcass's frame.
    travel_m: _Positive
    drawer_mass_kg: _Positive


def pointing_down(xyz_m: Sequence[float], heading_rad: float) -> Pose:
    """A tool pose whose wrist camera faces `heading_rad`. The fingers close across that heading."""
    heading = rotations.from_rotation_vector((0, 0, heading_rad))
    down = rotations.from_rotation_vector((0, math.pi / 2, 0))
    return Pose(xyz_m=(xyz_m[0], xyz_m[1], xyz_m[2]), quat_wxyz=rotations.multiply(heading, down))


def above_table(left_rad: float = math.pi / 2, right_rad: float = math.pi / 2) -> dict[str, Pose]:
    """The usual start poses of the two tools, with these headings. By default both face ahead."""
    z_m = TABLE_HEIGHT_M + _START_HEIGHT_M
    return {
        "left": pointing_down((-0.21, -0.16, z_m), left_rad),
        "right": pointing_down((0.21, -0.16, z_m), right_rad),
    }


class SceneSpec(Record):
    """All that a task puts in a world. Bodies enter the physics in this order."""

    objects: tuple[SceneObject, ...] = ()
    cabinet: Cabinet | None = None
    start_poses: dict[str, Pose] = Field(default_factory=above_table)  # Of the tools, by arm.

    @model_validator(mode="after")
    def _objects_are_sound(self) -> "SceneSpec":
        reserved = ["cabinet", "drawer"] if self.cabinet else []
        for key in ("role", "name"):
            words = [*reserved, *(getattr(item, key) for item in self.objects)]
            if twice := [word for word in words if words.count(word) > 1]:
                raise ValueError(f"two objects have the {key} {twice[0]!r}")
        for item in self.objects:
            if not all(map(math.isfinite, item.pose.as_list())):
                raise ValueError(f"the pose of {item.role} is not finite")
        return self


def box_on_table(
    role: str,
    size_m: Vec3,
    xy_m: Xy,
    yaw_rad: float = 0.0,
    *,
    name: str = "",
    linear_rgb: Vec3 = (0.5, 0.5, 0.5),
    mass_kg: float | None = 0.04,
) -> SceneObject:
    """A box that rests on the table with its centre over `xy_m`. With no mass it is fixed there."""
    pose = Pose(
        xyz_m=(*xy_m, TABLE_HEIGHT_M + size_m[2] / 2),
        quat_wxyz=rotations.from_rotation_vector((0, 0, yaw_rad)),
    )
    return SceneObject(
        role=role,
        name=name or role,
        pose=pose,
        linear_rgb=linear_rgb,
        mass_kg=mass_kg,
        box=Box(size_m=size_m),
    )


@dataclass(frozen=True)
class SceneState:
    """A scene at one moment, from which a task decides whether it is done."""

    objects: Mapping[str, ObjectState]  # By role, in the scene's order.
    touched: bool  # Whether the robot presses on anything that can move.

    @property
    def settled(self) -> bool:
        """Whether the robot has let go, and every object moves at less than 1 cm/s."""
        speeds_m_s = (math.hypot(*item.linear_velocity_m_s) for item in self.objects.values())
        return not self.touched and all(speed < _STILL_M_S for speed in speeds_m_s)
