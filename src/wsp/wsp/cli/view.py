"""`wsp view`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command, add_parameter_flags, settings_of
from wsp.settings.parameters import PARAMETERS
from wsp_core.io.words import counted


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
    parser.add_argument("--queue", default="", metavar="FILE", help="Show what is left of a queue")
    add_parameter_flags(parser, (PARAMETERS[name] for name in ("output_root", "allow_scripted")))


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.publishing import publish
    from wsp.workflows.reviewing import view

    settings, out = settings_of(arguments), arguments.publish
    if out is None:
        view(arguments.path, arguments.mapping, settings)
        return Outcome({"stopped": True}, "")
    site = publish(arguments.path, arguments.mapping, out.absolute())
    text = "\n".join([f"{counted(site.episodes, 'episode')} in {out}", *site.problems])
    return Outcome({"folder": str(out), **vars(site)}, text, int(bool(site.problems)))
