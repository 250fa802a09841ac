"""Simulated robots, by name or by file."""

from collections.abc import Callable
from pathlib import Path

from wsp_core.embodiment import Embodiment
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.plugins import FileRegistry

DEFAULT_ROBOT = "widowx_ai_pair"

ROBOTS: FileRegistry[Callable[[], Embodiment]] = FileRegistry(
    "robot", {DEFAULT_ROBOT: "wsp_sim.robots.widowx:pair"}
)


def find_robot(name: str = "") -> Embodiment:
    """A robot's name or file, or by default the built-in pair. Raises `WspError`."""
    found = ROBOTS.find(name or DEFAULT_ROBOT)
    if isinstance(found, Path):
        from wsp_sim.robots.robot_file import read_embodiment

        return read_embodiment(found)
    if not callable(found):
        raise WspError(f"the robot {name} is no file: make its entry point name the file's package")
    return found()


def robot_name(given: str) -> str:
    """The name that a robot's takes will have, found without reading its model."""
    if isinstance(found := ROBOTS.find(given or DEFAULT_ROBOT), Path):
        from wsp_core.robot_config import RobotConfig

        return read_document(found, RobotConfig, "name: my_robot").name
    return find_robot(given).name if given else DEFAULT_ROBOT
