"""`wsp augment`"""

import argparse
from typing import Any

from wsp.cli import common
from wsp.cli.release import add_release_flags, outcome_of, release_options
from wsp.cli.running import runner_options


def register(commands: Any) -> None:
    """Adds the command and its flags to the parser's `commands`."""
    summary = "Turn a few demonstrations into a qualified LeRobot dataset of new scenes"
    parser = common.add_command(commands, "augment", summary, _run)
    add = parser.add_argument
    add("sources", nargs="*", metavar="SOURCE", help="Bags, folders of them, or episode ids")
    add("--episodes", type=int, required=True, metavar="N", help="Each in a scene of its own")
    add("--task", default="", metavar="T", help="By name or file (default: the sources' own)")
    add("--fill-gaps", action="store_true", help="Favour the start poses that the sources lack")
    add("--expert", action="store_true", help="Let the task's script solve them, with no sources")
    add_release_flags(parser, fps="10", convention="measured", size="own")


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.releases.builder import build_release
    from wsp_core.policies.statistics import wilson_interval

    options = release_options(arguments, augments=True, bins=1)
    release = build_release(options, runner_options(arguments))
    attempts = len(release.trials)
    qualified = attempts - len(release.rejections)
    low, high = wilson_interval(qualified, attempts)
    data = {"attempts": attempts, "yield": qualified / attempts, "interval": [low, high]}
    line = f"{qualified} of {attempts} scenes qualified (95% interval {low:.0%} to {high:.0%})"
    return outcome_of(release, options, data, line)
