"""Drive targets for every tick, with the maps that tie each to a command of the source."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.retiming.records import About
from wsp_core.retiming.trajectories import ArmTrajectory, arm_columns, lanes_sha256
from wsp_core.robot import Vector

ARRAY_TYPES = {"positions": "<f8", "velocities": "<f8", "progress": "<i4", "activity": "u1"}


class Activity(IntEnum):
    ACTIVE = 0
    START_DELAY = 1
    GATE_WAIT = 2
    FINISHED = 3


@dataclass(frozen=True)
class Controls:
    about: About
    positions: Vector  # Ticks + 1 rows.
    velocities: Vector  # Ticks rows.
    progress: NDArray[np.int32]  # Ticks + 1 rows: the commands that each arm has used.
    activity: NDArray[np.uint8]  # Ticks rows: why each arm moved on or held.

    @property
    def ticks(self) -> int:
        return len(self.velocities)

    @property
    def frame_targets(self) -> Vector:
        return self.positions[::EPISODE_ROW_TICKS]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name).astype(kind) for name, kind in ARRAY_TYPES.items()}

    def sha256(self) -> str:
        """Of the content, as a file's bytes depend on the compressor."""
        digest = hashlib.sha256(json.dumps(self.about.model_dump(), sort_keys=True).encode())
        for array in self.arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def lanes(self) -> list[ArmTrajectory]:
        """What is left of each arm's targets once its holds are taken out."""
        lanes = []
        for arm, columns in enumerate(arm_columns(self.about.origin.widths)):
            moved = np.diff(self.progress[:, arm]) != 0
            positions = self.positions[np.append(True, moved), columns]
            lanes.append(ArmTrajectory(positions, self.velocities[moved, columns]))
        return lanes


def weave(about: About, lanes: Sequence[ArmTrajectory], activity: NDArray[np.uint8]) -> Controls:
    active = activity == Activity.ACTIVE
    progress = np.vstack([np.zeros(len(lanes)), active.cumsum(axis=0)]).astype(np.int32)
    positions, velocities = [], []
    for arm, lane in enumerate(lanes):
        positions.append(lane.positions[progress[:, arm]])
        velocities.append(np.zeros_like(positions[-1][1:]))
        velocities[-1][active[:, arm]] = lane.velocities
    return Controls(about, np.hstack(positions), np.hstack(velocities), progress, activity)


def map_problems(controls: Controls) -> Iterator[str]:
    """Each arm must use every command of its source once, in order, and otherwise stand still."""
    about, origin = controls.about, controls.about.origin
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
        for event in about.events if about.gate and about.gate.arm == name else ():
            logged[event.arrived_tick : event.passed_tick] = Activity.GATE_WAIT
        logged[cursor[:-1] == commands] = Activity.FINISHED
        if (activity != logged).any() or (held == (logged == Activity.ACTIVE)).any():
            yield f"the {name} arm's holds are not its start delay and its gate events"
    if lanes_sha256(controls.lanes()) != origin.lanes_sha256:
        yield f"the commands are not those of {origin.name}"
