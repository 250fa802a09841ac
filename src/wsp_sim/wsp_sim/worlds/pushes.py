"""Contact forces and overlaps as PhysX reports them. The RoboTwin worker uses this too."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wsp_core.clock import TICK_S

LEAST_FORCE_N = 0.02

# Two bodies, the point where they press, and the force on the first. World frame.
Push = tuple[str, str, list[float], list[float]]

# How deep two bodies lie in each other, in metres, and their names.
Overlap = tuple[float, str, str]


def read_overlaps(scene: Any) -> list[Overlap]:
    """One for each pair of shapes that lie in each other."""
    return [(-gap_m, first, second) for gap_m, first, second in read_gaps(scene) if gap_m < 0]


def read_gaps(scene: Any) -> list[tuple[float, str, str]]:
    """For each pair of shapes that are near, the gap in metres and their bodies' names."""
    gaps = []
    for contact in scene.get_contacts():
        if points := contact.points:
            first, second = contact.bodies
            gap_m = min(point.separation for point in points)
            gaps.append((gap_m, first.entity.name, second.entity.name))
    return gaps


def read_pushes(scene: Any, name_of: Callable[[Any], str]) -> list[Push]:
    """One for each pair of shapes that press on each other. `name_of` takes an entity."""
    pushes = []
    for contact in scene.get_contacts():
        points = contact.points
        if not points:
            continue
        forces_n = np.array([point.impulse for point in points], dtype=np.float64) / TICK_S
        weights = np.linalg.norm(forces_n, axis=1)
        if weights.sum() < LEAST_FORCE_N:
            continue
        point_m = np.average([point.position for point in points], axis=0, weights=weights)
        first, second = (name_of(body.entity) for body in contact.bodies)
        pushes.append((first, second, point_m.tolist(), forces_n.sum(axis=0).tolist()))
    return pushes
