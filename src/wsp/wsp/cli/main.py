"""Parses the command line, runs a subcommand and turns its outcome into an exit code."""

import argparse
import io
import json
import os
import sys
from typing import NoReturn

from wsp import __version__
from wsp.cli import (
    audit,
    augment,
    bench,
    doctor,
    drive,
    evaluate,
    export,
    humanoid,
    inspect,
    listing,
    qualify,
    quality,
    recover,
    release,
    render,
    replay,
    retime,
    robot,
    score,
    takes,
    task,
    teleop,
    validate,
    verify,
    view,
)
from wsp.cli.common import Outcome
from wsp.settings.logs import show_logs
from wsp_core.errors import NodeDied, WspError

# In the order of the work.
_GROUPS = {
    "collect": ("teleop", "drive", "humanoid", "recover"),
    "check": ("validate", "audit", "inspect", "replay", "play", "render"),
    "curate": ("takes", "label", "view", "quality"),
    "augment": ("augment", "release", "retime", "qualify"),
    "export, to train on": ("export", "verify"),
    "evaluate, and then correct with teleop --policy": ("eval", "report", "score"),
    "set up": ("list", "task", "robot", "doctor", "bench"),
}
_PURPOSE = "Collect robot teleoperation data that can be trusted."
_EXIT_CODES = "Exit 0: done and passed. 1: a check failed. 2: wrong usage or unreadable input."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WspError(f"{message}: see {self.prog} --help")


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command. It imports nothing heavy."""
    parser = _Parser(
        prog="wsp",
        usage="wsp [-h] [--version] COMMAND ...",
        description=_PURPOSE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"wsp {__version__}")
    commands = parser.add_subparsers(
        prog="wsp", metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    for module in (
        *(teleop, drive, humanoid, recover, replay, render),
        *(takes, validate, quality, audit, inspect, view, export, verify, score),
        evaluate,
        *(retime, qualify, release, augment),
        *(listing, task, robot, doctor, bench),
    ):
        module.register(commands)
    groups = (
        "\n".join([f"{title}:", *(f"  {n:<10}{commands.choices[n].description}" for n in names)])
        for title, names in _GROUPS.items()
    )
    parser.epilog = "\n\n".join([*groups, _EXIT_CODES])
    return parser


def run(argv: list[str]) -> int:
    """Runs one command line, and returns its exit code."""
    show_logs()
    arguments = argparse.Namespace()
    try:
        arguments = build_parser().parse_args(argv)
        outcome: Outcome = arguments.run(arguments)
    except (WspError, NodeDied, OSError) as error:
        message = " ".join(str(error).split("\n"))
        print(f"wsp: {message}", file=sys.stderr)
        if "--json" in argv:
            print(json.dumps({"error": message}))
        return 1 if isinstance(error, NodeDied) else 2
    except KeyboardInterrupt:
        if getattr(arguments, "resumes", False):
            print("wsp: stopped: the same command goes on from here", file=sys.stderr)
        return 130
    if arguments.json:
        from wsp_core.io.json_text import one_line

        print(one_line(outcome.data))
    elif outcome.text:
        print(outcome.text)
    return outcome.status


def main() -> NoReturn:
    """The `wsp` program."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may not fit the locale.
    sys.exit(run(sys.argv[1:]))


def task3_operator() -> NoReturn:
    """WorldSimProbe's name for `wsp teleop`. As there, it is for RoboTwin alone."""
    flags = sys.argv[1:]
    if not os.environ.get("ROBOTWIN_ROOT") and not any(
        flag.startswith(("--robotwin-r", "--config", "-h", "--help")) for flag in flags
    ):
        print(
            "wsp: no RoboTwin checkout is named: pass --robotwin-root or set ROBOTWIN_ROOT "
            "(`wsp teleop` has built-in tasks)",
            file=sys.stderr,
        )
        sys.exit(2)
    sys.exit(run(["teleop", *flags]))
