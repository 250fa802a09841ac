"""Drive targets for every tick, with the maps that tie each to a command of the source."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.clock import EPISODE_ROW_TICKS, SAMPLE_TICKS
from wsp_core.episodes import SETTLE_TICKS
from wsp_core.retiming.records import About, GateEvent, StoredScene, Wait
from wsp_core.retiming.trajectories import (
    ArmTrajectory,
    arm_columns,
    at_every_tick,
    trajectories_sha256,
)
from wsp_core.robot import Vector

ARRAY_TYPES = {"positions": "<f8", "velocities": "<f8", "progress": "<i4", "activity": "u1"}


class Activity(IntEnum):
    """Whether an arm uses its next command in a tick, or else why it holds still."""

    ACTIVE = 0
    START_DELAY = 1
    GATE_WAIT = 2
    FINISHED = 3


@dataclass(frozen=True)
class Controls:
    """An episode's drive targets, frozen so that it can be hashed and played without feedback."""

    about: About
    positions: Vector  # Ticks + 1 rows, in radians and the origin's `gripper_unit`.
    velocities: Vector  # Ticks rows, in those units per second.
    progress: NDArray[np.int32]  # Ticks + 1 rows: the commands that each arm has used.
    activity: NDArray[np.uint8]  # Ticks rows: why each arm moved on or held.
    stored: StoredScene | None = None

    @property
    def ticks(self) -> int:
        """The episode's length, which is a whole number of a dataset's frames."""
        return len(self.velocities)

    @property
    def frame_targets(self) -> Vector:
        """The joint targets at each of a dataset's frames, from tick 0 to the last."""
        return self.positions[::EPISODE_ROW_TICKS]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The arrays by name, in the types that are stored and hashed."""
        return {name: getattr(self, name).astype(kind) for name, kind in ARRAY_TYPES.items()}

    def sha256(self) -> str:
        """A hash of the content, since a file's bytes depend on the compressor."""
        digest = hashlib.sha256(json.dumps(self.about.model_dump(), sort_keys=True).encode())
        for array in self.arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def trajectories(self) -> list[ArmTrajectory]:
        """What is left of each arm's targets once its holds are taken out."""
        trajectories = []
        for arm, columns in enumerate(arm_columns(self.about.origin.widths)):
            moved = np.diff(self.progress[:, arm]) != 0
            positions = self.positions[np.append(True, moved), columns]
            trajectories.append(ArmTrajectory(positions, self.velocities[moved, columns]))
        return trajectories


def settling_ticks(ticks: int) -> int:
    """What must follow so many, for the scene to come to rest and to end on a whole frame."""
    return SETTLE_TICKS + -(ticks + SETTLE_TICKS) % EPISODE_ROW_TICKS


def of_samples(about: About, rows: Vector, stored: StoredScene | None) -> Controls:
    """From a joint vector for each sample. These follow no source's commands, so have no maps."""
    rest = (rows[-1], settling_ticks((len(rows) - 1) * SAMPLE_TICKS))
    whole = at_every_tick(rows[0], [*((row, SAMPLE_TICKS) for row in rows[1:]), rest])
    progress, activity = np.zeros((whole.ticks + 1, 0), np.int32), np.zeros((whole.ticks, 0), "u1")
    return Controls(about, whole.positions, whole.velocities, progress, activity, stored)


def combine(
    about: About,
    trajectories: Sequence[ArmTrajectory],
    activity: NDArray[np.uint8],
    stored: StoredScene | None = None,
) -> Controls:
    """Joins the arms' trajectories. Each advances at the ticks at which it is `ACTIVE`."""
    active = activity == Activity.ACTIVE
    progress = np.vstack([np.zeros(len(trajectories)), active.cumsum(axis=0)]).astype(np.int32)
    positions, velocities = [], []
    for arm, trajectory in enumerate(trajectories):
        positions.append(trajectory.positions[progress[:, arm]])
        velocities.append(np.zeros_like(positions[-1][1:]))
        velocities[-1][active[:, arm]] = trajectory.velocities
    return Controls(about, np.hstack(positions), np.hstack(velocities), progress, activity, stored)


def map_problems(controls: Controls) -> Iterator[str]:
    """Each way in which an arm fails to use every command once, in order, and else stand still."""
    about, origin = controls.about, controls.about.origin
    if about.placement:
        return
    for arm, (name, columns) in enumerate(
        zip(origin.arms, arm_columns(origin.widths), strict=True)
    ):
        cursor, activity = controls.progress[:, arm], controls.activity[:, arm]
        steps, commands = np.diff(cursor), origin.lane_ticks[arm]
        held = steps == 0
        if not np.isin(steps, (0, 1)).all():
            yield f"the {name} arm skips or repeats a command"
        elif cursor[0] != 0 or cursor[-1] != commands:
            yield f"the {name} arm uses commands {cursor[0]} to {cursor[-1]} of {commands}"
        moves = np.diff(controls.positions[:, columns], axis=0)
        if moves[held].any() or controls.velocities[held, columns].any():
            yield f"the {name} arm moves while it holds"

        logged = np.full(controls.ticks, Activity.ACTIVE)
        logged[: about.start_ticks[arm]] = Activity.START_DELAY
        waits: list[GateEvent | Wait] = [wait for wait in about.waits if wait.arm == name]
        waits += about.events if about.gate and about.gate.arm == name else ()
        for wait in waits:
            logged[wait.arrived_tick : wait.passed_tick] = Activity.GATE_WAIT
        logged[cursor[:-1] == commands] = Activity.FINISHED
        if (activity != logged).any() or (held == (logged == Activity.ACTIVE)).any():
            yield f"the {name} arm's holds are not its start delay and its gate events"
    if trajectories_sha256(controls.trajectories()) != origin.lanes_sha256:
        yield f"the commands are not those of {origin.name}"
