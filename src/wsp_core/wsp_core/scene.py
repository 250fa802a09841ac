"""A scene as data: what stands on the table, and where the arms start.

Poses are in the world frame: x is to the robot's right, y is ahead of it and z is up from the
floor. Bags store these records, so a new kind of shape is added as an optional field.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, model_validator

from wsp_core.assets import Asset
from wsp_core.cameras import CameraSpec
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.predicates import Predicate
from wsp_core.recipes import Recipe
from wsp_core.records import ObjectState, Pose, Record
from wsp_core.shapes import Bounds, Box, Cylinder, Mesh, Positive, Sphere

TABLE_HEIGHT_M = 0.74
TABLE_SIZE_M, TABLE_CENTRE_M = (1.5, 1.0), (0.0, -0.1)  # Along x and y.
START_OPENING = 0.8  # Of each gripper. Not fully open, so that `open` has room too.

_START_HEIGHT_M = 0.14
_STILL_M_S = 0.01

Xy = tuple[float, float]
Pattern = Literal["wood", "cloth", "tiles", "speckle"]  # Textures that wsp draws itself.


class Surface(Record):
    """How something looks. A pattern is tinted by the colour, and a picture is not."""

    linear_rgb: Vec3
    texture: Pattern | Asset | None = None


class SceneObject(Record):
    """One rigid body. Tasks and exports know it by `role`, and contacts show its `name`."""

    role: str
    name: str
    pose: Pose
    linear_rgb: Vec3
    texture: Pattern | Asset | None = None  # As a `Surface` has it.
    mass_kg: Positive | None = None  # None for a body that is fixed in place.
    box: Box | None = None
    cylinder: Cylinder | None = None
    sphere: Sphere | None = None
    mesh: Mesh | None = None

    @property
    def shape(self) -> Box | Cylinder | Sphere | Mesh | None:
        """None if it has none that this version knows."""
        return self.box or self.cylinder or self.sphere or self.mesh


class ArticulatedLink(Record):
    """The base of an articulated object, or a part of it that one joint moves."""

    role: str  # The base has the object's. The others have it, a slash and their name in the URDF.
    bounds: Bounds
    joint: str = ""
    limits: tuple[float, float] = (0.0, 0.0)  # Of that joint, in radians or metres.
    start: float = 0.0


class ArticulatedObject(Record):
    """An object with joints, whose base is fixed. Each of its links is reported as an object.

    The base's state has the positions of the other links' joints, in their order.
    """

    urdf: str  # Its links are named by their roles.
    pose: Pose
    links: tuple[ArticulatedLink, ...] = Field(min_length=2)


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
    travel_m: Positive
    drawer_mass_kg: Positive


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
    articulated: tuple[ArticulatedObject, ...] = ()
    cabinet: Cabinet | None = None
    start_poses: dict[str, Pose] = Field(default_factory=above_table)  # Of the tools, by arm.
    table: Surface | None = None  # None for the usual.
    cameras: tuple[CameraSpec, ...] = ()  # Each is added to the robot's, or replaces its namesake.
    # With these, the scene judges itself: all must hold, with the objects settled.
    success: tuple[Predicate, ...] = ()
    recipe: Recipe | None = None  # Only a task file's scenes have one.

    @property
    def links(self) -> list[ArticulatedLink]:
        """Those of all its articulated objects."""
        return [link for item in self.articulated for link in item.links]

    @property
    def bounds(self) -> dict[str, Bounds]:
        """Of its objects and links, by role. The cabinet has none."""
        rigid = {o.role: Bounds(size_m=o.shape.size_m) for o in self.objects if o.shape}
        return rigid | {link.role: link.bounds for link in self.links}

    @model_validator(mode="after")
    def _objects_are_sound(self) -> "SceneSpec":
        reserved = ["cabinet", "drawer"] if self.cabinet else []
        reserved += [link.role for link in self.links]
        for key in ("role", "name"):
            words = [*reserved, *(getattr(item, key) for item in self.objects)]
            if twice := [word for word in words if words.count(word) > 1]:
                raise ValueError(f"two objects have the {key} {twice[0]!r}")
        for item in self.objects:
            if not all(map(math.isfinite, item.pose.as_list())):
                raise ValueError(f"the pose of {item.role} is not finite")
        named = {role for predicate in self.success for role in predicate.roles}
        if absent := named - self.bounds.keys():
            raise ValueError(f"success is about {min(absent)}, which the scene lacks")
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
