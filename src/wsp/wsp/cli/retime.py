"""`wsp retime`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command


def register(commands: Any) -> None:
    """Adds the command and its flags to the parser's `commands`."""
    summary = "Shift one arm of a take or episode against the other"
    parser = add_command(commands, "retime", summary, _run)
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
    """Adds `--gates`, a file whose gates replace the shipped ones."""
    parser.add_argument("--gates", type=Path, metavar="FILE", help="(default: config/gates.yaml)")


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.releases.retiming import retime_to_file
    from wsp_core.clock import TICK_S
    from wsp_core.retiming.records import Rejected

    out, offset = arguments.out, {"u": arguments.u, "delta_s": arguments.delta}
    gated, gates = not arguments.no_gate, arguments.gates
    try:
        controls = retime_to_file(arguments.source, out, **offset, gated=gated, gates_file=gates)
    except Rejected as error:
        return Outcome({"reasons": [error.reason.model_dump()]}, f"REJECTED: {error}", 1)
    about = controls.about
    data = {
        "file": str(out),
        "control_sha256": controls.sha256(),
        "source_type": about.source_type,
        "u": about.u,
        "delta_ticks": about.delta_ticks,
        "lane_ticks": about.origin.lane_ticks,
        "ticks": controls.ticks,
        "events": [event.model_dump() for event in about.events],
        "reasons": [],
    }
    waits = f"{about.wait_ticks * TICK_S:.3f} s of waiting" if about.gate else "no gate"
    text = f"{out}: delta {about.delta_ticks * TICK_S:+.3f} s, u {about.u:.3f}, {waits}"
    return Outcome(data, text)
