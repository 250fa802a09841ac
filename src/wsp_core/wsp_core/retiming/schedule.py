"""Runs two arms' trajectories on one clock. Each tick, an arm uses its next command or holds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.episodes import SETTLE_TICKS
from wsp_core.retiming import offsets
from wsp_core.retiming.controls import Activity, Controls, combine
from wsp_core.retiming.gates import GateMonitor
from wsp_core.retiming.records import About, Origin, Rejected
from wsp_core.retiming.trajectories import ArmTrajectory


def as_recorded(origin: Origin, arms: Sequence[ArmTrajectory], starts: Sequence[int]) -> Controls:
    """Controls in which each arm starts at the tick at which it did in the demonstration."""
    about = About(source_type=origin.source_type, origin=origin, start_ticks=tuple(starts))
    return combine(about, arms, _activity(origin, arms, starts, None))


def require_both_arms_move(origin: Origin) -> None:
    """Raises `Rejected` if either arm stands still throughout."""
    for arm, ticks in zip(origin.arms, origin.lane_ticks, strict=True):
        if not ticks:
            raise Rejected("empty_lane", f"the {arm} arm never moves, so there is nothing to shift")


def retime(source: Controls, delta_ticks: int, monitor: GateMonitor | None = None) -> Controls:
    """Starts the second arm `delta_ticks` after the first. Raises `Rejected` if a gate gives up."""
    origin, arms = source.about.origin, source.trajectories()
    starts = offsets.start_ticks(delta_ticks)
    activity = _activity(origin, arms, starts, monitor)
    about = About(
        source_type="derived",
        origin=origin,
        start_ticks=starts,
        gate=monitor.gate if monitor else None,
        events=tuple(monitor.events if monitor else ()),
    )
    return combine(about, arms, activity)


def _activity(
    origin: Origin,
    arms: Sequence[ArmTrajectory],
    starts: Sequence[int],
    monitor: GateMonitor | None,
) -> NDArray[np.uint8]:
    ends, cursors = [arm.ticks for arm in arms], [0] * len(arms)
    gated = origin.arms.index(monitor.gate.arm) if monitor else 0
    rows: list[list[Activity]] = []
    while cursors != ends:
        row = [
            Activity.FINISHED
            if cursor == end
            else (Activity.START_DELAY if len(rows) < start else Activity.ACTIVE)
            for cursor, end, start in zip(cursors, ends, starts, strict=True)
        ]
        alone = row[1 - gated] == Activity.FINISHED
        may_wait = row[gated] == Activity.ACTIVE
        if monitor and may_wait and monitor.holds(cursors[gated], other_finished=alone):
            row[gated] = Activity.GATE_WAIT
        moves = [activity == Activity.ACTIVE for activity in row]
        cursors = [cursor + moved for cursor, moved in zip(cursors, moves, strict=True)]
        rows.append(row)
        if monitor:
            now = list(zip(arms, cursors, moves, strict=True))
            monitor.drive(
                np.concatenate([arm.positions[at] for arm, at, _ in now]),
                np.concatenate([arm.velocities[at - 1] * moved for arm, at, moved in now]),
            )
    # Trimming took the time to settle away, and a dataset needs whole frames.
    tail = SETTLE_TICKS + -(len(rows) + SETTLE_TICKS) % EPISODE_ROW_TICKS
    return np.array(rows + [[Activity.FINISHED] * len(arms)] * tail, np.uint8)
