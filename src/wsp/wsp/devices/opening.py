"""Opens the device that a robot's file or a teleoperator's file names."""

from pathlib import Path

from wsp.devices.adapter import LeRobotDevice
from wsp_core.errors import Mistake
from wsp_core.io.documents import located
from wsp_core.lerobot_config import DELTA_KEYS, DeviceConfig
from wsp_core.robot_config import RobotConfig


def open_robot(config: RobotConfig, path: Path, python: str) -> LeRobotDevice:
    """Raises `WspError`, with the line of `path` where it can."""
    assert config.lerobot is not None
    with located(path):
        try:
            device = LeRobotDevice("robot", config.lerobot, python)
        except Mistake as mistake:
            raise Mistake(str(mistake), "lerobot", *mistake.place) from mistake
        for name, camera in config.cameras.items():
            if camera.lerobot_key and camera.lerobot_key not in device.first.pictures:
                device.close()
                found = ", ".join(device.first.pictures) or "a camera, under its options"
                problem = f"LeRobot gives no such picture: name {found}"
                raise Mistake(problem, "cameras", name, "lerobot_key")
    return device


def open_teleoperator(config: DeviceConfig, path: Path, python: str) -> LeRobotDevice:
    """Raises `WspError`, with the line of `path` where it can."""
    with located(path):
        device = LeRobotDevice("teleoperator", config, python)
        if config.moves and not set(DELTA_KEYS) <= device.first.values.keys():
            device.close()
            found = ", ".join(device.first.values)
            raise Mistake(f"{config.type} gives no deltas: map {found} under joints", "moves")
    return device
