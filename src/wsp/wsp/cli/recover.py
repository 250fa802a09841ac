"""`wsp recover`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command


def register(commands: Any) -> None:
    """Adds the command."""
    parser = add_command(commands, "recover", "Make an interrupted bag whole, as a copy", _run)
    parser.add_argument("path", type=Path, metavar="BAG", help="An interrupted bag")
    parser.add_argument("--out", type=Path, metavar="DIR", help="(default: BAG_recovered)")


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.recovering import recover_path

    done = recover_path(arguments.path, arguments.out and arguments.out.absolute())
    data = {"bag": str(done.folder), "commands": done.commands, "was_whole": done.was_whole}
    what = "already whole" if done.was_whole else "recovered"
    return Outcome(data, f"{what}, with {done.contents}: {done.folder}")
