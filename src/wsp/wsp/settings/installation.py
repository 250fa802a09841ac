"""Where this wsp is installed, and on which ROS."""

import os
import platform
import sys
from importlib.util import find_spec
from pathlib import Path

from wsp import __version__
from wsp_core.errors import WspError
from wsp_core.io.shipped import ament_prefixes, distribution


def on_wheels() -> bool:
    """Whether ROS came from pip."""
    return find_spec("ros_wheels_bootstrapper") is not None


def check_ros() -> None:
    """Two builds of ROS in one process crash in ways that say nothing of the cause."""
    for prefix in ament_prefixes() if on_wheels() else ():
        has_rclpy = (prefix / "share/ament_index/resource_index/packages/rclpy").exists()
        if has_rclpy and prefix.resolve() != Path(sys.prefix).resolve():
            raise WspError(
                f"this wsp has its own ROS from pip, but the one in {prefix} is sourced: "
                "use a shell that has not sourced it, or build wsp with colcon "
                "(docs/getting-started/install.md)"
            )
    for module in ("rclpy", "wsp_msgs"):
        if find_spec(module) is None:
            raise WspError(f"{module} is missing: run make setup, or source ROS and the workspace")


def versions() -> dict[str, str]:
    """Of wsp, and of what else decides a take's physics."""
    found = {"wsp": __version__, "python": platform.python_version()}
    found["ros"] = "jazzy wheels" if on_wheels() else os.environ.get("ROS_DISTRO", "unknown")
    for name in ("sapien", "numpy", "trossen-arm-sim"):
        if package := distribution(name):
            found[name] = package.version
    return found
