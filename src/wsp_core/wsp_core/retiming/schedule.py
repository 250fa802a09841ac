"""Runs two lanes on one clock. Each tick, an arm uses its next command or holds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.episodes import SETTLE_TICKS
from wsp_core.retiming import offsets
from wsp_core.retiming.controls import Activity, Controls, weave
from wsp_core.retiming.gates import GateMonitor
from wsp_core.retiming.records import About, Origin, Rejected
from wsp_core.retiming.trajectories import ArmTrajectory


def as_recorded(origin: Origin, lanes: Sequence[ArmTrajectory], starts: Sequence[int]) -> Controls:
    about = About(source_type=origin.source_type, origin=origin, start_ticks=tuple(starts))
    return weave(about, lanes, _activity(origin, lanes, starts, None))


def require_two_lanes(origin: Origin) -> None:
    for arm, ticks in zip(origin.arms, origin.lane_ticks, strict=True):
        if not ticks:
            raise Rejected("empty_lane", f"the {arm} arm never moves, so there is nothing to shift")


def retime(source: Controls, delta_ticks: int, keeper: GateMonitor | None = None) -> Controls:
    """Raises `Rejected` if the gate gives up."""
    origin, lanes, starts = source.about.origin, source.lanes(), offsets.start_ticks(delta_ticks)
    activity = _activity(origin, lanes, starts, keeper)
    about = About(
        source_type="derived",
        origin=origin,
        start_ticks=starts,
        gate=keeper.gate if keeper else None,
        events=tuple(keeper.events if keeper else ()),
    )
    return weave(about, lanes, activity)


def _activity(
    origin: Origin,
    lanes: Sequence[ArmTrajectory],
    starts: Sequence[int],
    keeper: GateMonitor | None,
) -> NDArray[np.uint8]:
    ends, cursors = [lane.ticks for lane in lanes], [0] * len(lanes)
    gated = origin.arms.index(keeper.gate.arm) if keeper else 0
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
        if keeper and may_wait and keeper.holds(cursors[gated], other_finished=alone):
            row[gated] = Activity.GATE_WAIT
        moves = [activity == Activity.ACTIVE for activity in row]
        cursors = [cursor + moved for cursor, moved in zip(cursors, moves, strict=True)]
        rows.append(row)
        if keeper:
            now = list(zip(lanes, cursors, moves, strict=True))
            keeper.drive(
                np.concatenate([lane.positions[at] for lane, at, _ in now]),
                np.concatenate([lane.velocities[at - 1] * moved for lane, at, moved in now]),
            )
    # Trimming took the time to settle away, and a dataset needs whole frames.
    tail = SETTLE_TICKS + -(len(rows) + SETTLE_TICKS) % EPISODE_ROW_TICKS
    return np.array(rows + [[Activity.FINISHED] * len(lanes)] * tail, np.uint8)
