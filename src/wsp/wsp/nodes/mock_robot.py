"""The mock robot: SAPIEN running free behind ros2_control's topics, to rehearse with."""

import array
import time
from functools import partial
from typing import TYPE_CHECKING, Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import String

from wsp.recording import images, messages
from wsp.ros.hardware.connection import mock_topic
from wsp.ros.hardware.description import mock_description
from wsp.ros.hardware.mock_manager import MockControllerManager
from wsp.ros.runtime import LATCHED_QOS, Runtime, run_node
from wsp.settings.configuration import read_robot_config, robot_choice
from wsp_core.clock import TICK_S
from wsp_core.io.documents import located
from wsp_core.robot import Camera
from wsp_core.robot_config import RobotConfig
from wsp_sim.rendering import vulkan
from wsp_sim.robots import configured

if TYPE_CHECKING:
    from wsp_sim.worlds.mock import MockWorld


_STATE_S = 4 * TICK_S
_FRAME_S = 1 / 19.6  # Like a real camera, it is on no grid of ours.
_MOST_TICKS_AT_ONCE = 50
_DRIVERS = "alive, or dead with its last state restamped, repeated as it was (frozen), or silent"


class _MockRobot:
    def __init__(self, runtime: Runtime, config: RobotConfig, world: "MockWorld") -> None:
        self._runtime, self._world, node = runtime, world, runtime.node
        positions = {name: position for name, (position, _) in world.state().items()}
        self._controllers = MockControllerManager(runtime, config, positions)
        self._time_s, self._header = time.time(), messages.header(time.time_ns())
        node.declare_parameter("driver", "alive", ParameterDescriptor(description=_DRIVERS))
        # The joints come from several publishers, as on a robot with a separate gripper.
        names, topics = sorted(world.joint_names, reverse=True), config.joint_state_topics
        shares = max(2, len(topics))
        self._states = [
            (
                node.create_publisher(JointState, mock_topic(topics[n % len(topics)]), 10),
                names[n::shares],
            )
            for n in range(shares)
        ]
        node.create_timer(_STATE_S, self._run_physics)
        for name, camera in config.cameras.items():
            kind = CompressedImage if camera.topic.endswith("/compressed") else Image
            frames = node.create_publisher(kind, mock_topic(camera.topic), qos_profile_sensor_data)
            infos = node.create_publisher(
                CameraInfo, mock_topic(camera.camera_info_topic), qos_profile_sensor_data
            )
            node.create_timer(_FRAME_S, partial(self._send_frame, world.lens(name), frames, infos))

    def _run_physics(self) -> None:
        now_s, driver = time.time(), self._runtime.node.get_parameter("driver").value
        self._time_s = max(self._time_s, now_s - _MOST_TICKS_AT_ONCE * TICK_S)
        if driver == "alive":
            while self._time_s + TICK_S <= now_s:
                self._time_s += TICK_S
                self._world.step(self._controllers.targets_at(self._time_s))
        if driver in ("alive", "restamped"):
            self._header = messages.header(time.time_ns())
        state = self._world.state()
        self._controllers.measure({name: position for name, (position, _) in state.items()})
        for publisher, names in self._states if driver != "silent" else ():
            positions, velocities = zip(*(state[name] for name in names), strict=True)
            publisher.publish(
                JointState(header=self._header, name=names, position=positions, velocity=velocities)
            )

    def _send_frame(self, lens: Camera, frames: Any, infos: Any) -> None:
        header, rgb = messages.header(time.time_ns(), lens.name), self._world.render(lens.name)
        image = Image(
            header=header,
            width=lens.width_px,
            height=lens.height_px,
            encoding="bgr8",
            step=lens.width_px * 3,
        )
        image.data = array.array("B", rgb[..., ::-1].tobytes())
        frames.publish(image if frames.msg_type is Image else images.compressed(image, 90))
        calibration = messages.camera_info(lens)
        calibration.header = header
        infos.publish(calibration)


def _run(runtime: Runtime) -> None:
    settings, path = runtime.settings, robot_choice(runtime.settings.robot)[0]
    config = read_robot_config(path)
    urdf = mock_description(config, path)
    with located(path):
        framed = configured.framed_urdf(config, configured.local_urdf(config, path))
        configured.describe(config, framed, ())
    vulkan.prepare(software=settings.software_render, deadline_s=settings.render_timeout)
    from wsp_sim.worlds.mock import MockWorld

    with located(path):
        _MockRobot(runtime, config, MockWorld(config, framed))
    topic = mock_topic(config.description_topic)
    runtime.node.create_publisher(String, topic, LATCHED_QOS).publish(String(data=urdf))
    runtime.spin()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("mock_robot", _run)


if __name__ == "__main__":
    main()
