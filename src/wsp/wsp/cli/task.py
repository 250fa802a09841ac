"""`wsp task check`"""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wsp.cli import common
from wsp.settings.parameters import PARAMETERS, named
from wsp_core.errors import WspError
from wsp_core.io.words import counted

_MOST_SCENES = 10_000


def register(commands: Any) -> None:
    """Adds `wsp task`, with its one subcommand."""
    actions = common.add_group(commands, "task", "Check a task of your own", "action")
    summary = "Load a task, try its scenes with a robot, and draw a contact sheet"
    parser = common.add_command(actions, "check", summary, _run)
    parser.add_argument("name", metavar="TASK", help="A task's name or file")
    parser.add_argument(
        "--scenes", type=int, default=20, metavar="N", help="How many (default: 20)"
    )
    parser.add_argument(
        "--seed", dest="first", default="0", metavar="N", help="The first (default: 0)"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="The sheet, a PNG (default: in outputs/task_checks)",
    )
    common.add_parameter_flags(parser, named(["embodiment", "software_render"]))


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.workflows.task_check import check_task

    if not 1 <= arguments.scenes <= _MOST_SCENES:
        raise WspError(f"scenes cannot be {arguments.scenes}: use 1 to {_MOST_SCENES}")
    first = int(PARAMETERS["seed"].check(arguments.first) or 0)
    seeds = range(first, first + arguments.scenes)
    found = check_task(arguments.name, common.settings_of(arguments), seeds, arguments.out)
    count = len(found.problems)
    verdict = counted(count, "problem") if count else "no problems"
    lines = [
        *found.problems,
        f"{found.task} on {found.embodiment}: {verdict}, {counted(found.scenes, 'scene')} tried",
    ]
    lines += [found.contact_sheet] if found.contact_sheet else []
    return common.Outcome(asdict(found), "\n".join(lines), int(bool(count)))
