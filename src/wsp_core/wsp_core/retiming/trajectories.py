"""A demonstration as one path for each arm, with a command for every tick."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from wsp_core.robot import Vector
from wsp_core.world import tick_targets

# Go to these targets, over this many ticks.
Leg = tuple[Vector, int]


@dataclass(frozen=True)
class ArmTrajectory:
    """Command n takes an arm from `positions[n]` to `positions[n + 1]` at `velocities[n]`."""

    positions: Vector
    velocities: Vector

    @property
    def ticks(self) -> int:
        return len(self.velocities)


def at_every_tick(first: Vector, legs: Iterable[Leg]) -> ArmTrajectory:
    """Interpolated just as the simulator does it."""
    positions, velocities = [first], []
    for end, ticks in legs:
        for position, velocity in tick_targets(positions[-1], end, ticks):
            positions.append(position)
            velocities.append(velocity)
    return ArmTrajectory(np.array(positions), np.array(velocities).reshape(-1, len(first)))


def arm_columns(widths: Sequence[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise([0, *accumulate(widths)])]


def split(whole: ArmTrajectory, widths: Sequence[int]) -> tuple[list[ArmTrajectory], list[int]]:
    """Each arm's lane without the exact holds at its ends, and the tick at which it began."""
    lanes, starts = [], []
    for columns in arm_columns(widths):
        positions, velocities = whole.positions[:, columns], whole.velocities[:, columns]
        moving = np.flatnonzero(velocities.any(axis=1)).tolist()
        start, stop = (moving[0], moving[-1] + 1) if moving else (0, 0)
        lanes.append(ArmTrajectory(positions[start : stop + 1], velocities[start:stop]))
        starts.append(start)
    return lanes, starts


def lanes_sha256(lanes: Iterable[ArmTrajectory]) -> str:
    digest = hashlib.sha256()
    for lane in lanes:
        digest.update(str(lane.positions.shape).encode())
        digest.update(lane.positions.astype("<f8").tobytes())
        digest.update(lane.velocities.astype("<f8").tobytes())
    return digest.hexdigest()
