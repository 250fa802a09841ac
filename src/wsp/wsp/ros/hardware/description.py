"""Where a configured robot's URDF comes from: its files, or the running stack."""

from functools import partial
from pathlib import Path
from typing import Any

from wsp.ros.hardware.connection import RobotConnection
from wsp_core.io.documents import located
from wsp_core.robot_config import RobotConfig
from wsp_sim.robots import configured


def read_description(connection: RobotConnection, config: RobotConfig, config_file: Path) -> str:
    """The URDF of the robot, or of the mock in its place. Raises `WspError` if none comes."""
    if connection.is_mock:
        return mock_description(config, config_file)
    return configured.whole_urdf(config, config_file, partial(published_urdf, connection))


def published_urdf(connection: RobotConnection, topic: str) -> str:
    """Waits for the URDF on a topic. Raises `WspError` if none comes."""
    received: list[Any] = []
    name = connection.subscribe(topic, ["std_msgs/msg/String"], received.append, 1)
    connection.wait_for(
        lambda: "" if received else f"{name} is silent: start robot_state_publisher, or set urdf"
    )
    return str(received[0].data)


def mock_description(config: RobotConfig, config_file: Path) -> str:
    """The mock's URDF, which must come from files. Raises `WspError` if the config names none."""
    with located(config_file):
        return configured.local_urdf(config, config_file, find_meshes=False)
