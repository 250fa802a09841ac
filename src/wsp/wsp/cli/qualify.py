"""`wsp qualify`"""

import argparse
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli.common import Outcome, add_command
from wsp.cli.retime import add_gates_flag
from wsp.cli.running import add_runner_flags, open_runner
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp.releases.demonstrations import Demonstration
    from wsp_core.retiming.records import Gate


_log = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "Play controls or takes in a fresh scene, and judge success and penetration"
    parser = add_command(commands, "qualify", summary, run)
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="Files from wsp retime, bags, episodes, or folders"
    )
    add_gates_flag(parser)
    add_runner_flags(parser)


def _is_controls(item: object) -> bool:
    return isinstance(item, Path) and item.suffix.lower() == ".npz"


def _controls_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob("[!.]*.npz"), *folder.glob("controls/*.npz")])


def _qualify(gates: "dict[str, Gate]", item: "Demonstration") -> dict[str, Any]:
    from wsp.releases.demonstrations import open_demonstration
    from wsp.releases.scenes import qualify
    from wsp_data.export.releases.controls_file import Altered, load_controls

    row: dict[str, Any] = {"source": str(item) if isinstance(item, Path) else item.name}
    try:
        if isinstance(item, Path) and _is_controls(item):
            controls = load_controls(item)
        else:
            controls = open_demonstration(item)
        found, _ = qualify(controls, gates.get(controls.about.origin.task))
    except Altered as error:
        reason = {"check": "hash", "message": str(error), "tick": None}
        return row | {"qualified": False, "reasons": [reason]}
    except WspError as error:
        return row | {"message": str(error)}
    row |= {"source_type": controls.about.source_type, "control_sha256": controls.sha256()}
    return row | {"qualified": not found.reasons, **found.model_dump()}


def _describe(row: dict[str, Any]) -> str:
    from wsp_core.clock import TICK_S

    lines = [f"{'QUALIFIED' if row['qualified'] else 'REJECTED'}: {row['source']}"]
    if bodies := row.get("penetration_between"):
        lines[0] += f" (deepest overlap {row['penetration_m'] * 1000:.1f} mm: {', '.join(bodies)})"
    for reason in row["reasons"]:
        when = f" at {reason['tick'] * TICK_S:.2f} s" if reason["tick"] else ""
        lines.append(f"  {reason['check']}{when}: {reason['message']}")
    return "\n".join(lines)


def run(arguments: argparse.Namespace) -> Outcome:
    from wsp.releases.demonstrations import find_demonstrations
    from wsp.releases.gates import read_gates

    items: list[Demonstration] = []
    for word in arguments.paths:
        path = Path(word)
        files = [path] if _is_controls(path) else _controls_in(path)
        items += files or find_demonstrations([word])
    job = partial(_qualify, read_gates(arguments.gates))
    with open_runner(arguments) as runner:
        rows = list(runner.map(job, items, "episode"))
    results = [row for row in rows if "qualified" in row]
    errors = [row for row in rows if "qualified" not in row]
    for error in errors:
        _log.warning(error["message"])
    passed = all(row["qualified"] for row in results)
    data = {"qualified": passed and not errors, "results": results, "errors": errors}
    return Outcome(data, "\n".join(map(_describe, results)), 2 if errors else int(not passed))
