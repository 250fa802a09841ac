"""`wsp list`"""

import argparse
from dataclasses import asdict
from typing import Any

from wsp.cli import common

_HEADINGS = {
    "tasks": "Tasks, for --task",
    "embodiments": "Robots, for --embodiment",
    "devices": "Devices",
    "plugins": "Plug-ins",
}
_LONGEST_CELL = 60


def register(commands: Any) -> None:
    """Adds the command."""
    summary = "Show the tasks, robots, devices and plug-ins, and where each came from"
    common.add_command(commands, "list", summary, _run)


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from textwrap import indent, shorten

    from wsp.workflows.listing import list_all

    found, blocks = list_all(), []
    for key, items in found.items():
        rows = [
            (i.name, shorten(i.about or i.kind, _LONGEST_CELL, placeholder="..."), i.origin)
            for i in items
        ]
        lines = [common.table(rows) if rows else "none", *(i.problem for i in items if i.problem)]
        blocks.append(_HEADINGS[key] + "\n" + indent("\n".join(lines), "  "))
    data = {key: [asdict(item) for item in items] for key, items in found.items()}
    return common.Outcome(data, "\n\n".join(blocks))
