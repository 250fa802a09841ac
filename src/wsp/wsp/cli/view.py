"""`wsp view`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command
from wsp.settings.parameters import PARAMETERS


def register(commands: Any) -> None:
    """Adds `wsp view`."""
    parser = add_command(commands, "view", "Review takes, episodes or a LeRobot dataset", _run)
    parser.add_argument(
        "path", type=Path, help="A bag, an episode, a folder of them, or a LeRobot dataset"
    )
    parser.add_argument("--publish", type=Path, metavar="DIR", help="Write a static site instead")
    parser.add_argument("--mapping", metavar="FILE", help="Which states and actions are pairs")
    parser.add_argument(
        "--host", default="127.0.0.1", help="Off loopback it needs a token (default: 127.0.0.1)"
    )
    parser.add_argument("--port", default=8792, help="(default: 8792; 0 picks a free one)")


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.reviewing import publish, view

    port, out = PARAMETERS["port"].check(arguments.port), arguments.publish
    if out is None:
        view(arguments.path, arguments.mapping, arguments.host, port)
        return Outcome({"stopped": True}, "")
    site = publish(arguments.path, arguments.mapping, out.absolute())
    text = "\n".join([f"{site.episodes} episodes in {out}", *site.problems])
    return Outcome({"folder": str(out), **vars(site)}, text, int(bool(site.problems)))
