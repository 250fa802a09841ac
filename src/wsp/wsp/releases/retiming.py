"""New episodes made by shifting one arm against the other, for a release and for `wsp retime`."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wsp.releases.demonstrations import (
    Demonstration,
    find_demonstrations,
    open_demonstration,
    without_paths,
)
from wsp.releases.gates import read_gates
from wsp.releases.moments import order_of
from wsp.releases.qualification import qualify
from wsp.releases.scenes import embodiment_of, is_built_in, scene_of
from wsp.releases.trials import TrialCache
from wsp_core.clock import TICK_HZ, TICK_S
from wsp_core.errors import WspError
from wsp_core.io.files import writable_folder
from wsp_core.retiming import offsets
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.gates import GateMonitor
from wsp_core.retiming.records import About, Gate, GateStops, Origin
from wsp_core.retiming.schedule import Order, require_both_arms_move, retime
from wsp_core.retiming.stops import find_stops
from wsp_data.export.releases.controls_file import save_controls


@dataclass(frozen=True)
class RetimingSource:
    """A demonstration that qualified as it was recorded, and whose controls are in the cache."""

    origin: Origin
    sha256: str
    stops: GateStops | None  # None if the task has no gate.
    order: Order  # Empty if it has one.
    robot: str


def prepare_source(cache: TrialCache, task: str, item: Demonstration) -> RetimingSource | str:
    """Checks that a demonstration of `task` can be retimed. If it cannot, the text says why."""

    def waiting_json() -> str:
        found, played = qualify(source, cache.gate)
        stops = find_stops(source, played.frames, cache.gate).model_dump() if cache.gate else None
        if found.reasons:
            raise WspError(f"as recorded, {found.reasons[0].message}")
        cache.save(source)
        return json.dumps([stops, () if stops else order_of(source)])

    try:
        source = open_demonstration(item, good_only=True)
        if (origin := source.about.origin).task != task:
            return f"its task is {origin.task or 'unknown'}"
        require_both_arms_move(origin)
        stops, order = cache.remembered(("waiting", sha256 := source.sha256()), waiting_json)
    except WspError as error:
        return without_paths(error, item)
    robot = embodiment_of(source.stored).name
    return RetimingSource(origin, sha256, stops and GateStops.model_validate(stops), order, robot)


@dataclass(frozen=True)
class RetimingProposal:
    """The `Proposal` of one source at one offset."""

    source: RetimingSource
    delta_ticks: int
    labels: dict[str, Any]

    @property
    def key(self) -> tuple[str, int]:
        """The source's hash and the offset."""
        return self.source.sha256, self.delta_ticks

    def controls(self, cache: TrialCache) -> Controls:
        """Retimes the source under the cache's gate. Raises `Rejected` if the gate gives up."""
        source = cache.load(self.source.sha256)
        return retime_in_scene(
            source, self.delta_ticks, cache.gate, self.source.stops, self.source.order
        )

    def about(self, cache: TrialCache) -> About:
        """Its source and offset, with no gate events."""
        starts = offsets.start_ticks(self.delta_ticks)
        return About.of(
            source_type="derived", origin=self.source.origin, start_ticks=starts, gate=cache.gate
        )


def retime_in_scene(
    source: Controls,
    delta_ticks: int,
    gate: Gate | None,
    stops: GateStops | None,
    order: Order = (),
) -> Controls:
    """Retimes the source while a simulation of it decides the waits, if there is a gate."""
    if not (gate and stops):
        return retime(source, delta_ticks, order=order)
    scene = scene_of(source.about.origin, source.stored)
    return retime(source, delta_ticks, GateMonitor(gate, stops, scene))


def retime_to_file(
    path: str, out: Path, *, u: float | None, delta_s: float, gated: bool, gates_file: Path | None
) -> Controls:
    """Retimes a bag, an episode file or an episode id, by `u` or else by `delta_s`, and saves it.

    Raises `Rejected` if the motion does not allow that, and `WspError` for a wrong argument.
    """
    gates = read_gates(gates_file)
    if out.exists() or out.suffix.lower() != ".npz":
        raise WspError(f"{out} exists, or is no .npz file: choose another --out")
    item, *others = find_demonstrations([path])
    if others:
        raise WspError(f"{path} has several sources: give one, or use wsp release")
    source = open_demonstration(item)
    require_both_arms_move(origin := source.about.origin)
    delta_ticks = _delta_ticks(u, delta_s, origin.lane_ticks)
    gate = gates.get(origin.task) if gated else None
    is_simulated = is_built_in(origin) or source.stored is not None
    if gate and not is_simulated:
        raise WspError("a gate measures the built-in cabinet's drawer: pass --no-gate")
    stops = find_stops(source, qualify(source, gate)[1].frames, gate) if gate else None
    order = order_of(source) if gated and is_simulated and not gate else ()
    controls = retime_in_scene(source, delta_ticks, gate, stops, order)
    writable_folder(out.parent, "--out")
    save_controls(controls, out)
    return controls


def _delta_ticks(u: float | None, delta_s: float, arm_ticks: tuple[int, ...]) -> int:
    if u is not None:
        if not 0 <= u <= 1:
            raise WspError(f"u cannot be {u}: use 0 to 1")
        return round(offsets.delta_of(u, arm_ticks))
    ticks, (first, second) = delta_s * TICK_HZ, arm_ticks
    if not math.isfinite(ticks) or not -second <= round(ticks) <= first:
        span = f"{-second * TICK_S:.3f} to {first * TICK_S:.3f}"
        raise WspError(f"delta cannot be {delta_s} for this source: use {span}")
    return round(ticks)
