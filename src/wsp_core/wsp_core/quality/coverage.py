"""Which start poses of a task's objects have been recorded, and which scenes would add most.

Each object's x, y and yaw have three bins each, as in MimicGen.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wsp_core.geometry import rotations
from wsp_core.io.json_text import Json
from wsp_core.quality.records import StartPose
from wsp_core.records import Pose
from wsp_core.scene import SceneSpec

Starts = Mapping[str, StartPose]  # One scene's objects, by role.
_Bin = tuple[int, ...]
Place = tuple[str, _Bin]  # An object's role, and one of its bins.

_BINS = 3
_LEAST_SPREADS = (0.01, 0.01, 0.05)  # A coordinate that varies by less has one bin.
_MOST_POINTS = 300  # For one object's map.


def start_pose(pose: Pose) -> StartPose:
    """Where an object stands on the table."""
    ahead = rotations.rotate(pose.quat_wxyz, (1, 0, 0))
    x_m, y_m, _ = pose.xyz_m
    return round(x_m, 4), round(y_m, 4), round(math.atan2(ahead[1], ahead[0]), 4)


def starts_of(scene: SceneSpec) -> dict[str, StartPose]:
    """Those of a scene's objects and its cabinet."""
    cabinet = {"cabinet": start_pose(scene.cabinet.pose)} if scene.cabinet else {}
    bases = {item.links[0].role: start_pose(item.pose) for item in scene.articulated}
    return {item.role: start_pose(item.pose) for item in scene.objects} | bases | cabinet


def evenness(counts: Collection[int]) -> float | None:
    """The entropy of the bins' counts, from 0 (all in one) to 1. None for one bin, or no count."""
    if len(counts) < 2 or not (total := sum(counts)):
        return None
    return sum(n / total * math.log(total / n) for n in counts if n) / math.log(len(counts))


@dataclass(frozen=True)
class _Grid:
    heading_rad: float  # Yaws count from here, so that no bin spans the turn from -pi to pi.
    edges: list[list[float]]  # Of x, y and yaw.

    @classmethod
    def over(cls, poses: Sequence[StartPose]) -> "_Grid":
        table = np.array(poses)
        heading_rad = float(np.angle(np.exp(1j * table[:, 2]).sum()))
        table[:, 2] = [math.remainder(yaw - heading_rad, math.tau) for yaw in table[:, 2]]
        edges = [
            np.linspace(values.min(), values.max(), _BINS + 1 if np.ptp(values) >= least else 2)
            for values, least in zip(table.T, _LEAST_SPREADS, strict=True)
        ]
        return cls(heading_rad, [edge.round(4).tolist() for edge in edges])

    def bin_of(self, pose: StartPose) -> _Bin:
        """A pose beyond the edges is in the nearest bin."""
        values = (*pose[:2], math.remainder(pose[2] - self.heading_rad, math.tau))
        pairs = zip(values, self.edges, strict=True)
        return tuple(sum(value >= edge for edge in edges[1:-1]) for value, edges in pairs)

    def describe(self, place: _Bin) -> Json:
        x_m, y_m, yaw_rad = (edges[n : n + 2] for n, edges in zip(place, self.edges, strict=True))
        return {
            "x_m": x_m,
            "y_m": y_m,
            "yaw_rad": [round(v + self.heading_rad, 4) for v in yaw_rad],
        }


class BinCounts:
    """How many episodes each bin has, where the bins span the starts of `scenes`."""

    def __init__(self, scenes: Sequence[Starts]) -> None:
        roles = dict.fromkeys(role for starts in scenes for role in starts)
        self._grids = {role: _Grid.over(_poses(scenes, role)) for role in roles}
        self._counts: Counter[Place] = Counter()

    def places(self, starts: Starts) -> list[Place]:
        """The bin that each of a scene's objects is in."""
        return [(role, grid.bin_of(starts[role])) for role, grid in self._grids.items()]

    def describe(self, place: Place) -> Json:
        """Its object, and its ranges of x, y and yaw."""
        return {"role": place[0]} | self._grids[place[0]].describe(place[1])

    def add(self, starts: Starts) -> None:
        """Counts one episode."""
        self._counts.update(self.places(starts))

    def emptiest(self, scenes: Mapping[int, Starts]) -> int:
        """The key of the scene that adds most, where a bin's first episode counts most."""

        def gain(key: int) -> float:
            return sum(1 / (1 + self._counts[place]) ** 2 for place in self.places(scenes[key]))

        return max(scenes, key=gain)


def coverage(
    counted: Sequence[Starts], others: Sequence[Starts], scenes: Mapping[str, Starts]
) -> Json:
    """How well the `counted` episodes cover the bins. The `others` are only drawn on the map.

    `scenes` are those that can be recorded, by episode id. Only their bins count, and `next` names
    few of them that would fill every empty one. With none, the bins span the episodes' own poses.
    """
    spanned = list(scenes.values()) or [*counted, *others]
    objects, all_counts = [], []
    fills: dict[str, set[Place]] = {name: set() for name in scenes}
    for role in dict.fromkeys(role for starts in spanned for role in starts):
        grid = _Grid.over(_poses(spanned, role))
        every = np.ndindex(*(len(edges) - 1 for edges in grid.edges))
        possible = sorted({*map(grid.bin_of, _poses(spanned, role))} if scenes else every)
        if len(possible) < 2:
            continue  # It always stands in one place.
        found = Counter(map(grid.bin_of, _poses(counted, role)))
        for name, starts in scenes.items():
            if role in starts and not found[place := grid.bin_of(starts[role])]:
                fills[name].add((role, place))
        all_counts += (counts := [found[place] for place in possible])
        objects.append(
            {
                "role": role,
                **_shares(counts),
                "cells": [grid.describe(place) | {"episodes": found[place]} for place in possible],
                "poses": _drawn(counted, role),
                "uncounted_poses": _drawn(others, role),
            }
        )
    return {
        "episodes": len(counted),
        "uncounted": len(others),
        "bins_from": "task" if scenes else "episodes",
        **_shares(all_counts),
        "objects": objects,
        "next": _most_filling(fills),
    }


def _poses(scenes: Iterable[Starts], role: str) -> list[StartPose]:
    return [starts[role] for starts in scenes if role in starts]


def _drawn(scenes: Iterable[Starts], role: str) -> list[list[float]]:
    poses = list(dict.fromkeys(_poses(scenes, role)))
    return [list(pose) for pose in poses[:: len(poses) // _MOST_POINTS + 1]]


def _shares(counts: Sequence[int]) -> Json:
    filled = sum(map(bool, counts))
    share = filled / len(counts) if counts else None
    return {"bins": len(counts), "filled": filled, "share": share, "evenness": evenness(counts)}


def _most_filling(fills: dict[str, set[Place]]) -> list[str]:
    chosen = []
    while any(fills.values()):
        chosen.append(best := max(fills, key=lambda name: len(fills[name])))
        fills = {name: bins - fills[best] for name, bins in fills.items()}
    return chosen
