"""The graph as launch_ros actions, for the launch files."""

import os
from collections.abc import Sequence
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from wsp import graph
from wsp.namespaces import claim_namespace
from wsp.settings import configuration
from wsp.settings.discovery import RANGE_VARIABLE, describe_discovery
from wsp.settings.installation import check_ros
from wsp_core.errors import WspError


def launch_description(nodes: Sequence[str], *, needs_robot: bool = False) -> Any:
    """Starts these nodes, with a launch argument for each of their parameters."""
    arguments = [
        DeclareLaunchArgument(
            p.name, default_value="", description=f"{p.description} (as shipped: {p.default!r})"
        )
        for p in graph.parameters_of(nodes)
    ]
    if needs_robot:
        mock = {"choices": ["true", "false"], "description": "Run the mock in the robot's place"}
        arguments.insert(0, DeclareLaunchArgument("mock", default_value="false", **mock))
    config = "A robot's config" if needs_robot else "Parameter file"
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", default_value="", description=config),
            *arguments,
            OpaqueFunction(function=_start, args=[nodes, needs_robot]),
        ]
    )


def _start(context: Any, nodes: Sequence[str], needs_robot: bool) -> list[Any]:
    check_ros()
    given = context.launch_configurations
    overrides = {p.name: given[p.name] for p in graph.parameters_of(nodes) if given[p.name]}
    if needs_robot and given["mock"] == "true":
        overrides["robot"] = f"{configuration.MOCK}:{overrides.get('robot', '')}".rstrip(":")
    settings = configuration.resolve(given["config"], overrides)
    if needs_robot and not settings.robot:
        raise WspError("no robot is named: pass config:=FILE, or mock:=true")
    specs, pushed = graph.describe(nodes, settings), given.get("ros_namespace") or "/"
    namespace = claim_namespace([spec.name for spec in specs], settings.discovery_range, pushed)
    actions = [
        Node(
            package="wsp",
            executable=spec.name,
            name=spec.name,
            namespace=namespace.name,
            # Typed, or launch_ros would read an operator named "no" as False.
            parameters=[
                {k: ParameterValue(v, value_type=type(v)) for k, v in spec.parameters.items()}
            ],
            additional_env={RANGE_VARIABLE: settings.discovery_range},
            output="screen",
            on_exit=_on_exit(spec.name),
        )
        for spec in specs
    ]
    reach = describe_discovery(settings.discovery_range, os.environ, "discovery_range:=")
    actions.append(LogInfo(msg=reach))
    if namespace.notice:
        actions.append(LogInfo(msg=namespace.notice))
    return actions


def _on_exit(node: str) -> Any:
    def handle(event: Any, context: Any) -> list[Any]:
        if context.is_shutdown:
            return []
        reason = graph.explain_exit(node, event.returncode)
        return [LogInfo(msg=reason), Shutdown(reason=reason)]

    return handle
