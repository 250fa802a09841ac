"""Reads from PhysX what each arm touches and holds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wsp_core import rotations
from wsp_core.clock import TICK_S
from wsp_core.records import Contact

_LEAST_FORCE_N = 0.02


@dataclass(frozen=True)
class ArmBodies:
    links: Sequence[str]  # From the base outwards.
    finger_opening_axes: Mapping[str, rotations.Vec3]  # World frame, by link.


def touching_pairs(scene: Any) -> list[Contact]:
    """One contact for each pair of shapes that press on each other, seen from both sides."""
    pairs = []
    for contact in scene.get_contacts():
        points = contact.points
        if not points:
            continue
        forces_n = np.array([point.impulse for point in points], dtype=np.float64) / TICK_S
        weights = np.linalg.norm(forces_n, axis=1)
        if weights.sum() < _LEAST_FORCE_N:
            continue
        point_m = np.average([point.position for point in points], axis=0, weights=weights)
        first, second = (body.entity.name for body in contact.bodies)
        for body, other, sign in ((first, second, 1), (second, first, -1)):
            force_n = sign * forces_n.sum(axis=0)
            pairs.append(
                Contact(body=body, other=other, point_m=point_m.tolist(), force_n=force_n.tolist())
            )
    return pairs


def arm_contacts(
    pairs: list[Contact], arm: ArmBodies, movable: Collection[str]
) -> tuple[str, tuple[Contact, ...]]:
    """The object that the arm holds, or "", and the contacts on the arm and on that object."""
    own = []
    for pair in pairs:
        # Where the arm touches itself, it is the outer link that is held back.
        if pair.body in arm.links and pair.other not in arm.links[arm.links.index(pair.body) :]:
            if axis := arm.finger_opening_axes.get(pair.body):
                opening_n = rotations.dot(pair.force_n, axis)
                pair = pair.model_copy(update={"opening_force_n": opening_n, "on_finger": True})
            own.append(pair)

    def pinched(name: str) -> bool:
        squeezing = {c.body for c in own if c.other == name and c.opening_force_n > _LEAST_FORCE_N}
        return len(squeezing) >= 2

    held = next((name for name in movable if pinched(name)), "")
    own = [c.model_copy(update={"grip": True}) if c.other == held else c for c in own]
    return held, (*own, *(p for p in pairs if held and p.body == held and p.other not in arm.links))
