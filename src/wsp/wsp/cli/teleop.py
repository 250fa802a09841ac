"""`wsp teleop`"""

import argparse
from typing import Any

from wsp import graph, parameters
from wsp.cli.common import Outcome, add_command, add_parameter_flags, parameter_values


def register(commands: Any) -> None:
    parser = add_command(commands, "teleop", "Start the graph and serve the console", run)
    add_parameter_flags(parser, parameters.of_nodes(*graph.TELEOP_NODES))


def run(arguments: argparse.Namespace) -> Outcome:
    import asyncio

    from wsp.supervisor import supervise

    specs = graph.describe(graph.TELEOP_NODES, parameter_values(arguments))
    asyncio.run(supervise(specs, lambda _: asyncio.Event().wait()))
    return Outcome({"stopped": True}, "")
