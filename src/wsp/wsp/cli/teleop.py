"""`wsp teleop`"""

import argparse
import logging
from typing import Any

from wsp import graph
from wsp.cli.common import Outcome, add_command, add_parameter_flags, settings_of

_log = logging.getLogger(__name__)

_EXACT = "steps are solved exactly, within the joints' own limits"
_CLOCK = "video is always 10 frames a second of physics"
_TASK1 = "wsp has no Task 1 demonstration"

# WorldSimProbe's flags that mean nothing here, and why.
_IGNORED = {
    "--max-joint-delta": _EXACT,
    "--fd-joint-eps": _EXACT,
    "--gripper-interpolation-steps": "the gripper moves at a fixed speed",
    "--fps": _CLOCK,
    "--record-every-path-step": _CLOCK,
    "--hold-frames": _CLOCK,
    "--public-demo": "takes are recorded and shown as usual",
    "--task1-generator-script": _TASK1,
    "--task1-timeout": _TASK1,
}


def register(commands: Any) -> None:
    """Adds the command."""
    parser = add_command(commands, "teleop", "Start the graph and serve the console", _run)
    add_parameter_flags(parser, graph.parameters_of(graph.TELEOP_NODES))
    for flag in _IGNORED:
        action = "store_true" if flag == "--public-demo" else "store"
        parser.add_argument(
            flag, dest=flag, action=action, default=argparse.SUPPRESS, help=argparse.SUPPRESS
        )


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.settings.configuration import with_first_episode
    from wsp.supervisor import run_graph

    for flag, value in vars(arguments).items():
        if flag in _IGNORED and not (flag == "--fps" and value in ("10", "10.0")):
            _log.warning(f"{flag} is ignored: {_IGNORED[flag]}")
    run_graph(graph.TELEOP_NODES, with_first_episode(settings_of(arguments)))
    return Outcome({"stopped": True}, "")
