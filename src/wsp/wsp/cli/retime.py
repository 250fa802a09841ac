"""`wsp retime`"""

import argparse
import math
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command
from wsp_core.errors import WspError


def register(commands: Any) -> None:
    summary = "Shift one arm of a take or episode against the other"
    parser = add_command(commands, "retime", summary, run)
    parser.add_argument("source", metavar="SOURCE", help="A bag, an episode file or an episode id")
    offset = parser.add_mutually_exclusive_group(required=True)
    offset.add_argument("--u", type=float, help="0: the right arm goes first. 1: the left")
    offset.add_argument("--delta", type=float, metavar="SECONDS", help="The right arm's delay")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FILE.npz", help="The controls file to write"
    )
    parser.add_argument("--no-gate", action="store_true", help="Make no arm wait")
    add_gates_flag(parser)


def add_gates_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gates", type=Path, metavar="FILE", help="(default: config/gates.yaml)")


def _delta_ticks(arguments: argparse.Namespace, lane_ticks: tuple[int, int]) -> int:
    from wsp_core.clock import TICK_HZ, TICK_S
    from wsp_core.retiming.offsets import delta_of

    if arguments.u is not None:
        if not 0 <= arguments.u <= 1:
            raise WspError(f"u cannot be {arguments.u}: use 0 to 1")
        return round(delta_of(arguments.u, lane_ticks))
    ticks, (first, second) = float(arguments.delta) * TICK_HZ, lane_ticks
    if not math.isfinite(ticks) or not -second <= round(ticks) <= first:
        span = f"{-second * TICK_S:.3f} to {first * TICK_S:.3f}"
        raise WspError(f"delta cannot be {arguments.delta} for this source: use {span}")
    return round(ticks)


def run(arguments: argparse.Namespace) -> Outcome:
    from wsp.releases.demonstrations import find_demonstrations, open_demonstration
    from wsp.releases.gates import read_gates
    from wsp.releases.scenes import is_built_in
    from wsp.releases.trials import marks_of, retime_gated
    from wsp_core.clock import TICK_S
    from wsp_core.io.files import writable_folder
    from wsp_core.retiming.offsets import u_of
    from wsp_core.retiming.records import Rejected
    from wsp_core.retiming.schedule import require_two_lanes, retime
    from wsp_data.export.releases.controls_file import save_controls

    out, gates = arguments.out, read_gates(arguments.gates)
    if out.exists() or out.suffix.lower() != ".npz":
        raise WspError(f"{out} exists, or is no .npz file: choose another --out")
    item, *others = find_demonstrations([arguments.source])
    if others:
        raise WspError(f"{arguments.source} has several sources: give one, or use wsp release")
    try:
        source = open_demonstration(item)
        require_two_lanes(origin := source.about.origin)
        delta_ticks = _delta_ticks(arguments, origin.lane_ticks)
        if arguments.no_gate or (gate := gates.get(origin.task)) is None:
            controls = retime(source, delta_ticks)
        elif is_built_in(origin):
            controls = retime_gated(source, delta_ticks, gate, marks_of(source, gate))
        else:
            raise WspError("a gate measures the built-in cabinet's drawer: pass --no-gate")
    except Rejected as rejection:
        reason = rejection.reason
        return Outcome({"reasons": [reason.model_dump()]}, f"REJECTED: {reason.message}", 1)
    writable_folder(out.parent, "--out")
    save_controls(controls, out)
    u, about = u_of(delta_ticks, origin.lane_ticks), controls.about
    data = {
        "file": str(out),
        "control_sha256": controls.sha256(),
        "source_type": about.source_type,
        "u": u,
        "delta_ticks": delta_ticks,
        "lane_ticks": origin.lane_ticks,
        "ticks": controls.ticks,
        "events": [event.model_dump() for event in about.events],
        "reasons": [],
    }
    waits = f"{about.wait_ticks * TICK_S:.3f} s of waiting" if about.gate else "no gate"
    return Outcome(data, f"{out}: delta {delta_ticks * TICK_S:+.3f} s, u {u:.3f}, {waits}")
