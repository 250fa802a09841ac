"""Where a scene's bodies are and how large, and how a path is moved along with one of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_core.scene import CabinetPanel, SceneObject, SceneSpec
from wsp_core.shapes import Bounds

Poses = Mapping[str, Pose]  # Of a scene's bodies, by role.

ANY_TURN = 0  # The symmetry of a body that looks the same however it is turned about the vertical.


@dataclass(frozen=True)
class Bodies:
    """What never changes of a scene's bodies. Keys are roles."""

    bounds: Mapping[str, Bounds]
    symmetries: Mapping[str, int]  # In how many equal turns about the vertical each looks the same.
    jointed: frozenset[str]  # Those that a joint holds, so that they cannot be carried.

    @classmethod
    def of(cls, scene: SceneSpec) -> "Bodies":
        """A mesh is taken to have no symmetry."""
        bounds, jointed = dict(scene.bounds), {link.role for link in scene.links}
        if cabinet := scene.cabinet:
            bounds |= {"cabinet": _around(cabinet.carcass), "drawer": _around(cabinet.drawer)}
            jointed |= {"cabinet", "drawer"}
        symmetries = dict.fromkeys(bounds, 1) | {o.role: _symmetry(o) for o in scene.objects}
        return cls(bounds, symmetries, frozenset(jointed))

    def box_m(self, role: str, pose: Pose) -> tuple[Vector, Vector]:
        """The least and greatest corner of the box about a body, along the world's axes."""
        corners_m = np.array(self.bounds[role].corners(pose))
        return corners_m.min(axis=0), corners_m.max(axis=0)

    def support(self, role: str, poses: Poses) -> str:
        """The highest body that this one is on or in. Empty for the table."""
        centre_m, found = np.mean(self.box_m(role, poses[role]), axis=0), {}
        for other in poses.keys() - {role}:
            low_m, high_m = self.box_m(other, poses[other])
            if (low_m < centre_m).all() and (centre_m < high_m)[:2].all():
                found[other] = (low_m[2], other)
        return max(found, key=found.__getitem__, default="")


def _symmetry(item: SceneObject) -> int:
    if item.box:
        return 4 if math.isclose(*item.box.size_m[:2], rel_tol=0.02) else 2
    return ANY_TURN if item.cylinder or item.sphere else 1


def _around(panels: Sequence[CabinetPanel]) -> Bounds:
    boxes = (Bounds(size_m=panel.size_m, centre_m=panel.centre_m) for panel in panels)
    return Bounds.around(corner for box in boxes for corner in box.corners(Pose()))


def yaw_between(before: Pose, after: Pose) -> float:
    """The part of the turn from one to the other that is about the vertical, in radians."""
    w, _, _, z = rotations.multiply(after.quat_wxyz, rotations.inverse(before.quat_wxyz))
    return math.remainder(2 * math.atan2(z, w), math.tau)


def carrying(from_m: Sequence[float], to_m: Sequence[float], yaw_rad: float) -> Pose:
    """The motion that turns the world about the vertical at one point, and moves it to another.

    `motion.then(pose)` applies it. It has no tilt, which a long path would magnify.
    """
    turn = rotations.from_rotation_vector((0, 0, yaw_rad))
    return Pose(xyz_m=rotations.subtract(to_m, rotations.rotate(turn, from_m)), quat_wxyz=turn)


def equal_yaws(yaw_rad: float, symmetry: int) -> list[float]:
    """The turns that leave a body with this symmetry looking as `yaw_rad` does."""
    if symmetry == ANY_TURN:
        yaw_rad, symmetry = 0.0, 8
    return [math.remainder(yaw_rad + math.tau * n / symmetry, math.tau) for n in range(symmetry)]


def apart(first: Pose, second: Pose) -> tuple[float, float]:
    """The distance between two poses in metres, and their angle in radians."""
    turn_rad = rotations.turn_between(first.quat_wxyz, second.quat_wxyz)
    return math.dist(first.xyz_m, second.xyz_m), math.hypot(*turn_rad)
