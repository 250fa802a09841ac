"""Runs two arms' trajectories on one clock. Each tick, an arm uses its next command or holds."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wsp_core.retiming import offsets
from wsp_core.retiming.controls import Activity, Controls, combine, settling_ticks
from wsp_core.retiming.gates import GateMonitor
from wsp_core.retiming.records import About, Origin, Rejected, StoredScene, Wait
from wsp_core.retiming.trajectories import ArmTrajectory

# For each arm: at a count of its commands, how many of the other's must have been used.
Order = Sequence[Sequence[tuple[int, int]]]


def as_recorded(
    origin: Origin,
    arms: Sequence[ArmTrajectory],
    starts: Sequence[int],
    stored: StoredScene | None = None,
) -> Controls:
    """Controls in which each arm starts at the tick at which it did in the demonstration."""
    about = About.of(source_type=origin.source_type, origin=origin, start_ticks=tuple(starts))
    return combine(about, arms, _activity(origin, arms, starts, None, ()), stored)


def require_both_arms_move(origin: Origin) -> None:
    """Raises `Rejected` if either arm stands still throughout, or there is only one."""
    if len(origin.arms) != 2:
        raise Rejected("empty_lane", "its robot has no second arm to shift (wsp augment takes one)")
    for arm, ticks in zip(origin.arms, origin.lane_ticks, strict=True):
        if not ticks:
            raise Rejected("empty_lane", f"the {arm} arm never moves, so there is nothing to shift")


def retime(
    source: Controls, delta_ticks: int, monitor: GateMonitor | None = None, order: Order = ()
) -> Controls:
    """Starts the second arm `delta_ticks` after the first. A gate, or else `order`, makes one wait.

    Raises `Rejected` if a gate gives up.
    """
    origin, arms = source.about.origin, source.trajectories()
    starts = offsets.start_ticks(delta_ticks)
    activity = _activity(origin, arms, starts, monitor, order)
    about = About.of(
        source_type="derived",
        origin=origin,
        start_ticks=starts,
        gate=monitor.gate if monitor else None,
        events=tuple(monitor.events if monitor else ()),
        waits=() if monitor else tuple(_waits(origin, activity)),
    )
    return combine(about, arms, activity, source.stored)


def _waits(origin: Origin, activity: NDArray[np.uint8]) -> Iterator[Wait]:
    for arm, column in zip(origin.arms, activity.T, strict=True):
        edges = np.flatnonzero(np.diff(column == Activity.GATE_WAIT, prepend=False)).tolist()
        for arrived, passed in zip(edges[::2], edges[1::2], strict=True):
            yield Wait(arm=arm, arrived_tick=arrived, passed_tick=passed)


def _activity(
    origin: Origin,
    arms: Sequence[ArmTrajectory],
    starts: Sequence[int],
    monitor: GateMonitor | None,
    order: Order,
) -> NDArray[np.uint8]:
    ends, cursors = [arm.ticks for arm in arms], [0] * len(arms)
    gated = origin.arms.index(monitor.gate.arm) if monitor else 0
    needs = [dict(pairs) for pairs in order]
    rows: list[list[Activity]] = []
    while cursors != ends:
        row = [
            Activity.FINISHED
            if cursor == end
            else (Activity.START_DELAY if len(rows) < start else Activity.ACTIVE)
            for cursor, end, start in zip(cursors, ends, starts, strict=True)
        ]
        if monitor and row[gated] == Activity.ACTIVE:
            alone = row[1 - gated] == Activity.FINISHED
            if monitor.holds(cursors[gated], other_finished=alone):
                row[gated] = Activity.GATE_WAIT
        for arm, needed in enumerate(needs):
            if row[arm] == Activity.ACTIVE and cursors[1 - arm] < needed.get(cursors[arm], 0):
                row[arm] = Activity.GATE_WAIT
        moves = [activity == Activity.ACTIVE for activity in row]
        cursors = [cursor + moved for cursor, moved in zip(cursors, moves, strict=True)]
        rows.append(row)
        if monitor:
            now = list(zip(arms, cursors, moves, strict=True))
            monitor.drive(
                np.concatenate([arm.positions[at] for arm, at, _ in now]),
                np.concatenate([arm.velocities[at - 1] * moved for arm, at, moved in now]),
            )
    tail = settling_ticks(len(rows))  # Trimming took that time away.
    return np.array(rows + [[Activity.FINISHED] * len(arms)] * tail, np.uint8)
