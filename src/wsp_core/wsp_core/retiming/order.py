"""Finds where each arm of a demonstration must wait for the other, whenever each of them starts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wsp_core.augmenting.subtasks import Moment, Subtask
from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.schedule import Order
from wsp_core.safety.guards import Guards

_AT_REST_PER_S = 0.15  # Radians. An arm this slow can be stopped within one tick.
_MOST_PLACES = 400  # On each arm's trajectory. Those of a long take lie further apart.


def find_order(
    source: Controls, subtasks: Sequence[Subtask], moments: Sequence[Moment], guards: Guards
) -> Order:
    """Where the arms would come close, or work on one body, they keep the order that they had.

    An arm waits only where it was at rest, and for no more than it had when it set off from there
    in the source. So the source's own timing never waits, and no two waits can block each other.
    """
    trajectories, robot = source.trajectories(), guards.robot
    step = EPISODE_ROW_TICKS * (
        max(source.about.origin.lane_ticks) // EPISODE_ROW_TICKS // _MOST_PLACES + 1
    )
    places = [np.arange(0, trajectory.ticks + 1, step) for trajectory in trajectories]
    first, second = (
        np.array([guards.body(arm, row[:-1]) for row in trajectory.positions[at]])
        for arm, trajectory, at in zip(robot.arms, trajectories, places, strict=True)
    )
    gaps_m = [
        np.linalg.norm(body[:, None] - second[:, None], axis=3).min(axis=(1, 2)) for body in first
    ]
    clash = np.array(gaps_m) < guards.limits.arm_clearance_m

    def span(subtask: Subtask, arm: int) -> NDArray[np.bool_]:
        low, high = (source.progress[moments[n].tick, arm] for n in (subtask.start, subtask.end))
        return np.asarray((places[arm] > low - step) & (places[arm] < high + step))

    for a in (s for s in subtasks if robot.arms[0].name in s.arms):
        for b in (s for s in subtasks if robot.arms[1].name in s.arms):
            if {a.object, a.reference} & {b.object, b.reference} - {""}:
                clash |= np.outer(span(a, 0), span(b, 1))
    return [_waits_of(source, 0, step, clash), _waits_of(source, 1, step, clash.T)]


def _waits_of(
    source: Controls, arm: int, step: int, clash: NDArray[np.bool_]
) -> list[tuple[int, int]]:
    """`clash` has a row for each of its places and a column for each of the other arm's."""
    own, others = (step * np.arange(count) for count in clash.shape)
    trajectory, waits = source.trajectories()[arm], []
    speeds = np.append(0.0, np.abs(trajectory.velocities).max(axis=1))[own]
    rests = np.flatnonzero((speeds < _AT_REST_PER_S) & (own < trajectory.ticks)).tolist()
    for rest, following in zip(rests, [*rests[1:], len(own)], strict=True):
        set_off = np.searchsorted(source.progress[:, arm], own[rest], side="right") - 1
        had = int(source.progress[set_off, 1 - arm])
        passed = others[clash[rest : following + 1].any(axis=0) & (others <= had)]
        if len(passed):
            waits.append((int(own[rest]), min(had, int(passed[-1]) + step)))
    return waits
