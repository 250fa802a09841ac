"""Finds where a demonstration's carrying arm may be made to wait."""

from collections.abc import Sequence

import numpy as np

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.qualification import ReplayFrame, carries
from wsp_core.retiming.records import Gate, GateStops, Rejected
from wsp_core.retiming.trajectories import arm_columns

_AT_REST_PER_S = 1e-3  # Radians, and metres for the gripper.


def find_stops(source: Controls, frames: Sequence[ReplayFrame], gate: Gate) -> GateStops:
    """Searches the `frames` of a replay of the source. Raises `Rejected` if it cannot be gated."""
    if (widest_m := max(frame.least_travel_m for frame in frames)) < gate.least_travel_m:
        message = f"the drawer comes out {widest_m:.3f} m, not {gate.least_travel_m:g} m"
        raise Rejected("drawer_never_ready", message)
    origin = source.about.origin
    arm = origin.arms.index(gate.arm)
    velocities = source.velocities[:, arm_columns(origin.widths)[arm]]
    no_rest = Rejected(
        "no_lifted_rest",
        f"the {gate.arm} arm never rests with the object lifted by {gate.lifted_m:g} m",
    )
    if not (found := list(carries(frames, gate))):
        raise no_rest
    hold, after = found[-1]

    release = after.tick
    while release > hold[0].tick and velocities[release - 1, -1] <= 0:
        release -= 1
    if release == hold[0].tick:
        raise Rejected("object_slipped", "the object falls from a shut gripper", after.tick)
    while release > hold[0].tick and velocities[release - 1, -1] > 0:
        release -= 1

    def is_lifted(tick: int) -> bool:
        around = frames[tick // EPISODE_ROW_TICKS :][:2]
        return all(frame.held and frame.lift_m >= gate.lifted_m for frame in around)

    still = np.abs(velocities).max(axis=1) < _AT_REST_PER_S
    rests = [t for t in range(hold[0].tick, release) if still[t - 1] and still[t] and is_lifted(t)]
    if not rests:
        raise no_rest
    lifted, descent, release = source.progress[[rests[0], rests[-1], release], arm].tolist()
    return GateStops(lifted=lifted, descent=descent, release=release)
