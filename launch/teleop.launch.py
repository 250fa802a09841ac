"""Simulator, console, validator and recorder. `ros2 launch -s` lists the arguments."""

from launch import LaunchDescription

from wsp.graph import TELEOP_NODES
from wsp.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    """What `ros2 launch` calls."""
    return launch_description(TELEOP_NODES)
