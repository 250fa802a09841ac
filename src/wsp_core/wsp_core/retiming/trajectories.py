"""A demonstration as one trajectory for each arm, with a command for every tick."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from wsp_core.robot import Vector
from wsp_core.world import tick_targets

# Joint targets, and the ticks that it takes to reach them.
Waypoint = tuple[Vector, int]


@dataclass(frozen=True)
class ArmTrajectory:
    """Command n takes an arm from `positions[n]` to `positions[n + 1]` at `velocities[n]`."""

    positions: Vector
    velocities: Vector

    @property
    def ticks(self) -> int:
        """Its length, which is one tick for each command."""
        return len(self.velocities)


def at_every_tick(first: Vector, waypoints: Iterable[Waypoint]) -> ArmTrajectory:
    """Interpolates from the targets `first` through the waypoints, just as the simulator does."""
    positions, velocities = [first], []
    for end, ticks in waypoints:
        for position, velocity in tick_targets(positions[-1], end, ticks):
            positions.append(position)
            velocities.append(velocity)
    return ArmTrajectory(np.array(positions), np.array(velocities).reshape(-1, len(first)))


def arm_columns(widths: Sequence[int]) -> list[slice]:
    """Where each arm's joints and gripper lie in a vector of the whole robot."""
    return [slice(start, stop) for start, stop in pairwise([0, *accumulate(widths)])]


def split(whole: ArmTrajectory, widths: Sequence[int]) -> tuple[list[ArmTrajectory], list[int]]:
    """Each arm's trajectory without the exact holds at its ends, and the tick it began at."""
    arms, starts = [], []
    for columns in arm_columns(widths):
        positions, velocities = whole.positions[:, columns], whole.velocities[:, columns]
        moving = np.flatnonzero(velocities.any(axis=1)).tolist()
        start, stop = (moving[0], moving[-1] + 1) if moving else (0, 0)
        arms.append(ArmTrajectory(positions[start : stop + 1], velocities[start:stop]))
        starts.append(start)
    return arms, starts


def trajectories_sha256(arms: Iterable[ArmTrajectory]) -> str:
    """Identifies the arms' motions, whenever each of them starts."""
    digest = hashlib.sha256()
    for arm in arms:
        digest.update(str(arm.positions.shape).encode())
        digest.update(arm.positions.astype("<f8").tobytes())
        digest.update(arm.velocities.astype("<f8").tobytes())
    return digest.hexdigest()
