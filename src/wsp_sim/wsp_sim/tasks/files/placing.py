"""Draws where a task file's objects start, so that they stand clear of each other."""

import math
from collections.abc import Mapping
from itertools import combinations
from random import Random

import numpy as np

from wsp_core.geometry import rotations
from wsp_core.recipes import StartSection
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_core.scene import TABLE_HEIGHT_M, ArticulatedObject, SceneObject, SceneSpec
from wsp_core.shapes import Bounds
from wsp_sim.tasks.files.articulated import link_poses

Prop = SceneObject | ArticulatedObject

# The room that is sought between objects, in turn. The first lets open fingers pass.
_GAPS_M = (0.03, -1e-6)
_DRAWS = 100


def drawn_again(scene: SceneSpec, seed: int) -> SceneSpec:
    """Another of a task file's scenes, from the recipe and the shapes in any one of them."""
    assert scene.recipe is not None
    props: dict[str, Prop] = {item.role: item for item in scene.objects}
    props |= {item.links[0].role: item for item in scene.articulated}
    starts, random = scene.recipe.starts, Random(f"{scene.recipe.task}:{seed}")
    placed = _place({name: props[name] for name in starts}, starts, random)
    objects = tuple(prop for prop in placed if isinstance(prop, SceneObject))
    articulated = tuple(prop for prop in placed if isinstance(prop, ArticulatedObject))
    return scene.model_copy(update={"objects": objects, "articulated": articulated})


def _place(
    props: Mapping[str, Prop], starts: Mapping[str, StartSection], random: Random
) -> list[Prop]:
    """The first draw in which their bounds are apart, or else the last.

    Bounds that meet need not be a fault, as with a peg in a ring. `wsp task check` tells.
    """
    for gap_m in _GAPS_M:
        for _ in range(_DRAWS):
            placed: dict[str, Prop] = {}
            for name, prop in props.items():
                placed[name] = _drawn(prop, starts[name], placed, random)
            boxes = [_corners_m(prop) for prop in placed.values()]
            if all(
                _are_apart(a, b, gap_m) for x, y in combinations(boxes, 2) for a in x for b in y
            ):
                return list(placed.values())
    return list(placed.values())


def _drawn(prop: Prop, start: StartSection, earlier: Mapping[str, Prop], random: Random) -> Prop:
    spans = (start.x_m, start.y_m, start.height_m, start.yaw_deg)
    x_m, y_m, height_m, yaw_deg = (random.uniform(*span) for span in spans)
    under_m = [0.0, 0.0, TABLE_HEIGHT_M]
    if start.on:
        corners_m = _corners_m(earlier[start.on.lower()])[0]
        under_m = [*corners_m.mean(axis=0)[:2].tolist(), float(corners_m[:, 2].max())]
    bounds, turn = _bounds(prop), rotations.from_rotation_vector((0, 0, math.radians(yaw_deg)))
    centre_m = rotations.add(under_m, (x_m, y_m, height_m + bounds.size_m[2] / 2))
    origin_m = rotations.subtract(centre_m, rotations.rotate(turn, bounds.centre_m))
    prop = prop.model_copy(update={"pose": Pose(xyz_m=origin_m, quat_wxyz=turn)})
    if isinstance(prop, SceneObject):
        return prop
    links = (
        link.model_copy(update={"start": random.uniform(*start.joints[link.joint])})
        if link.joint in start.joints
        else link
        for link in prop.links
    )
    return prop.model_copy(update={"links": tuple(links)})


def _bounds(prop: Prop) -> Bounds:
    if isinstance(prop, ArticulatedObject):
        return prop.links[0].bounds
    assert prop.shape is not None
    return Bounds(size_m=prop.shape.size_m)


def _corners_m(prop: Prop) -> list[Vector]:
    """Shape (8, 3), for the object or for each of its links."""
    if isinstance(prop, SceneObject):
        return [np.array(_bounds(prop).corners(prop.pose))]
    poses = link_poses(prop)
    return [np.array(link.bounds.corners(poses[link.role])) for link in prop.links]


def _are_apart(first: Vector, second: Vector, gap_m: float) -> bool:
    """Whether one box is above the other, or a gap parts them along an edge of either."""
    if max(first[:, 2].min() - second[:, 2].max(), second[:, 2].min() - first[:, 2].max()) > -1e-6:
        return True
    edges = np.vstack([box[[1, 2, 4]] - box[0] for box in (first, second)])
    axes = edges / np.linalg.norm(edges, axis=1, keepdims=True).clip(1e-12)
    a, b = first @ axes.T, second @ axes.T
    return bool(np.maximum(a.min(0) - b.max(0), b.min(0) - a.max(0)).max() >= gap_m)
