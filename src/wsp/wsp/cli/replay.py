"""`wsp replay` and `wsp play`"""

import argparse
from pathlib import Path
from typing import Any

from wsp import graph
from wsp.cli import common


def register(commands: Any) -> None:
    """Adds `wsp replay` and `wsp play`."""
    summary = "Run a take's actions in a fresh scene, and compare"
    parser = common.add_command(commands, "replay", summary, _run)
    parser.add_argument("path", type=Path, metavar="BAG", help="A take's bag")
    common.add_world_flags(parser)

    summary = "Publish a take on the graph, with pause, rate and seek in the console"
    parser = common.add_command(commands, "play", summary, _play)
    parser.add_argument("bag", metavar="BAG", help="A take's bag")
    flags = [p for p in graph.parameters_of(graph.REPLAY_NODES) if p.name != "bag"]
    common.add_parameter_flags(parser, flags)


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.workflows.replaying import replay

    found = replay(arguments.path, common.settings_of(arguments))
    lines = [f"IDENTICAL over {found['ticks']} ticks"]
    if not found["identical"]:
        lines = [
            f"DIVERGES at tick {found['first_divergent_tick']} of {found['ticks']}: "
            f"{found['first_divergent']} is {found['first_error']:.3g} out, "
            f"and the largest error is {found['max_error']:.3g}"
        ]
    lines += [f"  {difference}" for difference in found["version_differences"]]
    return common.Outcome(found, "\n".join(lines), 0 if found["identical"] else 1)


def _play(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.supervisor import run_graph

    run_graph(graph.REPLAY_NODES, common.settings_of(arguments))
    return common.Outcome({"stopped": True}, "")
