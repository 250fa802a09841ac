"""The graph, as data. `wsp` and the launch files both start it from this."""

import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wsp.settings import parameters
from wsp.settings.models import Settings
from wsp.settings.parameters import Value

# In the order in which they stop, so that the recorder hears everything.
TELEOP_NODES = ("console", "simulator", "validator", "recorder")
HEADLESS_NODES = TELEOP_NODES[1:]
ROBOT_NODES = ("robot_bridge", "mock_robot")
LEROBOT_NODES = ("lerobot_teleoperator", "lerobot_robot")
REPLAY_NODES = ("monitor", "player")
HUMANOID_NODES = ("humanoid_console", "motion_player", "retargeter", "tracker")

SUPERVISOR_VARIABLE = "WSP_SUPERVISOR_PID"  # A node ends with that process.
ERROR_PREFIX = "error: "  # Before the line in which a node says why it stops.

_ONLY_WITH = {"motion_player": "motion"}  # Nodes that have no work unless that is set.


@dataclass(frozen=True)
class NodeSpec:
    """One node to start, with the values of its ROS parameters."""

    name: str  # Also its executable, and its module in wsp.nodes.
    parameters: dict[str, Value]


def describe(nodes: Sequence[str], given: Settings | Mapping[str, Value]) -> list[NodeSpec]:
    """The nodes to start with these settings. With a `robot`, its bridge replaces the simulator."""
    given = {**vars(Settings()), **(vars(given) if isinstance(given, Settings) else given)}
    if "simulator" in nodes:
        at, device = nodes.index("simulator"), ["lerobot_teleoperator"] if given["device"] else []
        nodes = [*nodes[:at], *device, *_robot_nodes(str(given["robot"])), *nodes[at + 1 :]]
    return [
        NodeSpec(node, {p.name: given[p.name] for p in parameters.of_nodes(node)})
        for node in nodes
        if node not in _ONLY_WITH or given[_ONLY_WITH[node]]
    ]


def _robot_nodes(robot: str) -> list[str]:
    if not robot:
        return ["simulator"]
    from wsp.settings.configuration import read_robot_config, robot_choice

    path, is_mock = robot_choice(robot)
    if is_mock:
        return list(ROBOT_NODES)
    return ["robot_bridge", *(["lerobot_robot"] if read_robot_config(path).lerobot else [])]


def parameters_of(nodes: Sequence[str]) -> list[parameters.Parameter]:
    """The settings of a graph of these nodes, or of those that may take the simulator's place."""
    others = (*ROBOT_NODES, *LEROBOT_NODES) if "simulator" in nodes else ()
    declared = parameters.of_nodes(*nodes, *others)
    return [*declared, parameters.PARAMETERS["discovery_range"]]


def explain_exit(node: str, status: int, last_words: str = "") -> str:
    """Why a node stopped, in words, from its exit status and the last line that it printed."""
    if status == -signal.SIGALRM:
        why = "rendering hung; mend the Vulkan driver, or pass --software-render"
    elif status == -signal.SIGKILL:
        why = "it was killed (SIGKILL), by someone or for lack of memory"
    elif status < 0:
        why = f"it was ended by {signal.Signals(-status).name}"
    elif status == 0:
        why = "it was asked to, from outside"
    else:
        why = last_words or f"it exited with status {status}, after the message above"
    return f"the {node} node stopped: {why}"
