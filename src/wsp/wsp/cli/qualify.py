"""`wsp qualify`"""

import argparse
from typing import TYPE_CHECKING, Any

from wsp.cli.common import Outcome, add_command
from wsp.cli.retime import add_gates_flag
from wsp.cli.running import add_runner_flags, runner_options

if TYPE_CHECKING:
    from wsp.releases.qualification import SourceVerdict


def register(commands: Any) -> None:
    """Adds the command and its flags to the parser's `commands`."""
    summary = "Play controls or takes in a fresh scene, and judge success and penetration"
    parser = add_command(commands, "qualify", summary, _run)
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="Files from wsp retime, bags, episodes, or folders"
    )
    add_gates_flag(parser)
    add_runner_flags(parser)


def _row(verdict: "SourceVerdict") -> dict[str, Any]:
    if (found := verdict.qualification) is None:
        reasons = [reason.model_dump() for reason in verdict.reasons]
        return {"source": verdict.source, "qualified": False, "reasons": reasons}
    row = {key: getattr(verdict, key) for key in ("source", "source_type", "control_sha256")}
    return row | {"qualified": not found.reasons, **found.model_dump()}


def _describe(verdict: "SourceVerdict") -> str:
    from wsp_core.clock import TICK_S

    lines = [f"{'REJECTED' if verdict.reasons else 'QUALIFIED'}: {verdict.source}"]
    if (found := verdict.qualification) and (bodies := ", ".join(found.penetration_between)):
        lines[0] += f" (deepest overlap {found.penetration_m * 1000:.1f} mm: {bodies})"
    for reason in verdict.reasons:
        when = f" at {reason.tick * TICK_S:.2f} s" if reason.tick else ""
        lines.append(f"  {reason.check}{when}: {reason.message}")
    return "\n".join(lines)


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.releases.qualification import qualify_paths

    verdicts = qualify_paths(arguments.paths, arguments.gates, runner_options(arguments))
    judged = [verdict for verdict in verdicts if not verdict.error]
    errors = [{"source": v.source, "message": v.error} for v in verdicts if v.error]
    status = 2 if errors else int(any(verdict.reasons for verdict in judged))
    data = {"qualified": not status, "results": list(map(_row, judged)), "errors": errors}
    return Outcome(data, "\n".join(map(_describe, judged)), status)
