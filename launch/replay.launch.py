"""Publishes a take's bag, with pause, rate and seek in the console. Name it with `bag:=`."""

from launch import LaunchDescription

from wsp.graph import REPLAY_NODES
from wsp.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    """What `ros2 launch` calls."""
    return launch_description(REPLAY_NODES)
