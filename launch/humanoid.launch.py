"""Tracker, retargeter and console of the humanoid, and a player if `motion:=` names a file."""

from launch import LaunchDescription

from wsp.graph import HUMANOID_NODES
from wsp.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    """What `ros2 launch` calls."""
    return launch_description(HUMANOID_NODES)
