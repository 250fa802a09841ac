"""Made-up demonstrations, and a scene with no physics to play them in."""

from types import SimpleNamespace

import numpy as np

from wsp.releases.gates import read_gates
from wsp_core.retiming.records import Origin
from wsp_core.retiming.schedule import as_recorded
from wsp_core.retiming.trajectories import at_every_tick, split, trajectories_sha256

GATE = read_gates(None)["put_object_cabinet"]


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def toy(rows, row_ticks=15, **fields):
    """Two equal arms, each of whose last column is its gripper."""
    first, *rest = np.array(rows, float)
    widths = (len(first) // 2,) * 2
    arms, starts = split(at_every_tick(first, [(row, row_ticks) for row in rest]), widths)
    origin = Origin(
        **dict.fromkeys(("name", "source_type", "backend", "task", "config"), "toy") | fields,
        kind="take",
        seed=0,
        arms=("left", "right"),
        widths=widths,
        gripper_unit="m",
        lane_ticks=[arm.ticks for arm in arms],
        lanes_sha256=trajectories_sha256(arms),
    )
    return as_recorded(origin, arms, starts)


def reaching_in_turn(episode, **_):
    """For `open_demonstration`: the left arm reaches 1 and comes back, and then the right one."""
    rows = np.zeros((5, 14))
    rows[1, 0] = rows[3, 7] = 1
    return toy(rows, 60 + episode.seed, name=episode.name, task=episode.task)


class NarrowScene:
    """Its task always succeeds, but the arms collide if both reach beyond 0.6 at once."""

    def __init__(self, *_):
        self.positions = np.zeros(14)

    def drive(self, positions, velocities):
        self.positions = positions

    def travel_m(self):
        return 0.0

    def overlaps(self):
        return [(0.001, "left_hand", "right_hand")] if min(self.positions[[0, 7]]) > 0.6 else []

    def sample(self):
        return SimpleNamespace(positions=self.positions, objects=())

    def survey(self):
        return SimpleNamespace(success=True)
