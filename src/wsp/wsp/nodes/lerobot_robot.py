"""A LeRobot robot as a position controller, joint states and cameras, for the robot bridge."""

import math
import time
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, JointState
from std_msgs.msg import Float64MultiArray

from wsp.devices.adapter import DeviceReading
from wsp.devices.opening import open_robot
from wsp.recording import images, messages
from wsp.ros.device_loop import run_device
from wsp.ros.runtime import Runtime, run_node
from wsp.ros.waiting import drain
from wsp.settings.configuration import read_robot_config, robot_choice
from wsp_core.lerobot_config import COMMANDS_TOPIC, JOINT_STATES_TOPIC, LeRobotConfig
from wsp_core.robot_config import CameraConfig, RobotConfig

_STALE_COMMAND_S = 0.2  # One that waited longer, behind a slow read, may predate a stop.


class _Follower:
    def __init__(self, runtime: Runtime, config: RobotConfig, lerobot: LeRobotConfig) -> None:
        node, sensor = runtime.node, qos_profile_sensor_data
        self._config, self._lerobot, self._quality = config, lerobot, runtime.settings.jpeg_quality
        self._command: tuple[int, list[float]] | None = None  # When it was sent, and its targets.
        self._commands = node.create_subscription(Float64MultiArray, COMMANDS_TOPIC, self._keep, 1)
        self._states = node.create_publisher(JointState, JOINT_STATES_TOPIC, 10)
        self._cameras = {
            name: (
                node.create_publisher(CompressedImage, camera.topic, sensor),
                node.create_publisher(CameraInfo, camera.camera_info_topic, sensor),
            )
            for name, camera in config.cameras.items()
            if camera.lerobot_key
        }

    def _keep(self, message: Any, delivery: Any) -> None:
        self._command = delivery["source_timestamp"], list(message.data)

    def action(self) -> dict[str, float] | None:
        drain(self._commands)
        (sent_ns, targets), self._command = self._command or (0, []), None
        names, is_fresh = (
            self._config.joint_names,
            time.time_ns() - sent_ns < _STALE_COMMAND_S * 1e9,
        )
        if not (is_fresh and len(targets) == len(names) and all(map(math.isfinite, targets))):
            return None
        return self._lerobot.to_values(dict(zip(names, targets, strict=True)))

    def publish(self, reading: DeviceReading) -> None:
        joints, header = self._lerobot.to_joints(reading.values), messages.header(reading.stamp_ns)
        self._states.publish(
            JointState(header=header, name=list(joints), position=list(joints.values()))
        )
        for name, (frames, infos) in self._cameras.items():
            camera = self._config.cameras[name]
            if (rgb := reading.pictures.get(camera.lerobot_key)) is None:
                continue
            image = images.jpeg_message(rgb, self._quality)
            info = _calibration(camera, (rgb.shape[1], rgb.shape[0]))
            image.header = info.header = messages.header(reading.stamp_ns, name)
            frames.publish(image)
            infos.publish(info)


def _calibration(camera: CameraConfig, size_px: tuple[int, int]) -> Any:
    """LeRobot has none. Unless the file gives intrinsics, it says so as ROS does, with zeros."""
    if camera.intrinsics:
        return messages.camera_info(camera.spec("", "", None).at_size(size_px))
    return CameraInfo(width=size_px[0], height=size_px[1])


def _run(runtime: Runtime) -> None:
    config = read_robot_config(path := robot_choice(runtime.settings.robot)[0])
    device = open_robot(config, path, runtime.settings.lerobot_python)
    assert config.lerobot is not None
    follower = _Follower(runtime, config, config.lerobot)
    run_device(runtime, device, config.lerobot.rate_hz, follower.publish, follower.action)


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("lerobot_robot", _run)


if __name__ == "__main__":
    main()
