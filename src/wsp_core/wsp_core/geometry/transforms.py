"""Each link's pose in its parent's frame, from a URDF and joint positions: what `/tf` carries."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree as ET

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import QuatWxyz, Vec3
from wsp_core.records import Pose

Transform = tuple[str, str, Vec3, QuatWxyz]  # Parent, child, and the child's pose in the parent.


@dataclass(frozen=True)
class UrdfJoint:
    """A joint as a URDF gives it. `kind` is its type, and `axis` a unit vector in its frame."""

    name: str
    kind: str
    origin: Transform
    axis: Vec3
    mimic: tuple[str, float, float] | None  # The joint that it follows, a factor and an offset.

    def at(self, position: float) -> Transform:
        """The child's pose with the joint at `position`: metres if prismatic, else radians."""
        parent, child, xyz_m, turn = self.origin
        motion = rotations.scaled(self.axis, position)
        if self.kind == "prismatic":
            return parent, child, rotations.add(xyz_m, rotations.rotate(turn, motion)), turn
        turned = rotations.multiply(turn, rotations.from_rotation_vector(motion))
        return parent, child, xyz_m, turned


class TransformTree:
    """The joints of a URDF, which is given as XML text."""

    def __init__(self, urdf: str) -> None:
        self.joints = [_read_joint(element) for element in ET.fromstring(urdf).iterfind("joint")]

    def fixed(self) -> list[Transform]:
        """The transforms of the fixed joints, which `/tf_static` carries."""
        return [joint.origin for joint in self.joints if joint.kind == "fixed"]

    def moving(self, positions: Mapping[str, float]) -> list[Transform]:
        """The transforms of the joints named in `positions`, and of those that mimic one."""
        found = []
        for joint in self.joints:
            if joint.kind != "fixed" and joint.name in positions:
                found.append(joint.at(positions[joint.name]))
            elif joint.mimic and joint.mimic[0] in positions:
                leader, factor, offset = joint.mimic
                found.append(joint.at(positions[leader] * factor + offset))
        return found

    def pose_of(self, frame: str, positions: Mapping[str, float]) -> Pose:
        """A link's pose in the root's frame. `positions` has every joint that moves it."""
        return chain_to(frame, [*self.fixed(), *self.moving(positions)])


def chain_to(frame: str, transforms: Iterable[Transform]) -> Pose:
    """The pose of `frame` in the root of the tree that `transforms` form."""
    by_child = {transform[1]: transform for transform in transforms}
    xyz_m, turn = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)
    while frame in by_child:
        frame, _, offset_m, outer = by_child[frame]
        xyz_m = rotations.add(offset_m, rotations.rotate(outer, xyz_m))
        turn = rotations.multiply(outer, turn)
    return Pose(xyz_m=xyz_m, quat_wxyz=turn)


def _read_joint(joint: ET.Element) -> UrdfJoint:
    def text(tag: str, key: str, default: str = "") -> str:
        element = joint.find(tag)
        return default if element is None else element.get(key, default)

    def vector(tag: str, key: str, default: str = "0 0 0") -> Vec3:
        x, y, z = map(float, text(tag, key, default).split())
        return (x, y, z)

    turn = rotations.from_roll_pitch_yaw(vector("origin", "rpy"))
    axis, mimic = vector("axis", "xyz", "1 0 0"), None
    if leader := text("mimic", "joint"):
        mimic = leader, float(text("mimic", "multiplier", "1")), float(text("mimic", "offset", "0"))
    return UrdfJoint(
        name=joint.attrib["name"],
        kind=joint.attrib["type"],
        origin=(text("parent", "link"), text("child", "link"), vector("origin", "xyz"), turn),
        axis=rotations.scaled(axis, 1 / (math.hypot(*axis) or 1)),
        mimic=mimic,
    )
