"""Names that launch files, entry points and users' code import. None may move."""

import ast
import inspect
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import get_type_hints

import pytest

from support.recorded import HUMANOID, STEPS

NODES = [
    *("console", "simulator", "validator", "recorder", "robot_bridge", "mock_robot"),
    *("monitor", "player", "humanoid_console", "motion_player", "retargeter", "tracker"),
    *("lerobot_teleoperator", "lerobot_robot"),
]
GRAPHS = ("TELEOP", "HEADLESS", "ROBOT", "LEROBOT", "REPLAY", "HUMANOID")
WORLD_MEMBERS = [
    *("robot", "kinematics", "urdf", "table_height_m", "advance", "sample", "survey"),
    *("render", "begin_renders", "look", "layers", "arrange", "close"),
]


@pytest.mark.parametrize(
    "name",
    ["wsp.cli.main:main", "wsp.cli.main:task3_operator", *(f"wsp.nodes.{n}:main" for n in NODES)],
)
def test_an_entry_point_can_be_called_with_no_arguments(name):
    parameters = inspect.signature(resolve_name(name)).parameters.values()
    assert [p.name for p in parameters if p.default is p.empty] == []


def test_the_graphs_name_those_nodes():
    assert {node for g in GRAPHS for node in resolve_name(f"wsp.graph:{g}_NODES")} == set(NODES)


def test_a_world_keeps_its_members_and_their_types():
    world = resolve_name("wsp_core.world")
    assert set(WORLD_MEMBERS) <= {*dir(world.World), *get_type_hints(world.World)}
    assert list(inspect.signature(world.tick_targets).parameters) == ["start", "end", "ticks"]
    fields = list(inspect.signature(world.Survey).parameters)
    assert fields == ["tool_poses", "holding", "contacts", "cameras", "success"]


def test_kinds_opens_a_take_that_is_not_of_arms():
    kinds = resolve_name("wsp.kinds")
    assert inspect.isclass(kinds.OtherTake) and kinds.open_other_take(STEPS) is None
    assert kinds.open_other_take(HUMANOID).take_id.startswith("humanoid__still_")


def test_launching_defines_launch_description():
    """It is read and not imported, as only a full ROS install has `launch`."""
    module = ast.parse(Path(find_spec("wsp.launching").origin).read_text())
    functions = {node.name: node.args for node in module.body if isinstance(node, ast.FunctionDef)}
    assert ast.unparse(functions["launch_description"]) == (
        "nodes: Sequence[str], *, needs_robot: bool=False"
    )
