"""The mock robot: SAPIEN running free behind ros2_control's topics, to rehearse with."""

import array
import logging
import time
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from wsp.recording import images, messages
from wsp.ros.hardware.connection import mock_topic
from wsp.ros.hardware.controllers import action_type, with_available_type
from wsp.ros.runtime import LATCHED_QOS, Runtime, run_node
from wsp.settings.configuration import read_robot_config, robot_choice
from wsp_core.clock import TICK_S
from wsp_core.errors import Refusal, WspError
from wsp_core.robot import Camera
from wsp_core.robot_config import ControllerConfig, RobotConfig
from wsp_sim.rendering import vulkan
from wsp_sim.robots import configured
from wsp_sim.worlds.mock_controllers import Point, PositionController

if TYPE_CHECKING:
    from wsp_sim.worlds.mock import MockWorld


_log = logging.getLogger(__name__)

_STATE_S = 4 * TICK_S
_FRAME_S = 1 / 19.6  # Like a real camera, it is on no grid of ours.
_MOST_TICKS_AT_ONCE = 50


class _MockRobot:
    def __init__(
        self, runtime: Runtime, config: RobotConfig, world: "MockWorld", urdf: str
    ) -> None:
        self._runtime, self._world, node = runtime, world, runtime.node
        controllers = [*config.controllers, *([config.head.controller] if config.head else ())]
        self._controllers = [self._serve(with_available_type(c, is_mock=True)) for c in controllers]
        self._time_s = time.time()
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
        node.create_publisher(String, mock_topic(config.description_topic), LATCHED_QOS).publish(
            String(data=urdf)
        )
        node.create_timer(_STATE_S, self._run_physics)
        for name, camera in config.cameras.items():
            kind = CompressedImage if camera.topic.endswith("/compressed") else Image
            frames = node.create_publisher(kind, mock_topic(camera.topic), qos_profile_sensor_data)
            infos = node.create_publisher(
                CameraInfo, mock_topic(camera.camera_info_topic), qos_profile_sensor_data
            )
            node.create_timer(_FRAME_S, partial(self._send_frame, world.lens(name), frames, infos))

    def _serve(self, config: ControllerConfig) -> PositionController:
        state, node, topic = self._world.state(), self._runtime.node, mock_topic(config.topic)
        controller = PositionController(config.joints, [state[name][0] for name in config.joints])

        def obey(message: Any) -> None:
            try:
                if isinstance(message, Float64MultiArray):
                    controller.forward(message.data)
                else:
                    points = [_point(point) for point in message.points]
                    stamp_s = messages.stamp_ns(message) / 1e9
                    controller.follow(message.joint_names, points, stamp_s, time.time())
            except Refusal as error:
                _log.warning(f"a command on {config.topic} was rejected: {error}")

        def grip(handle: Any) -> Any:
            position = handle.request.command.position
            obey(Float64MultiArray(data=[position] if isinstance(position, float) else position))
            handle.succeed()
            return action_type(config).Result()

        if config.type == "joint_trajectory":
            node.create_subscription(JointTrajectory, topic, obey, 1)
        elif config.type == "forward_position":
            node.create_subscription(Float64MultiArray, topic, obey, 1)
        elif config.type == "moveit_servo":
            raise WspError("the mock has no MoveIt Servo: rehearse with a trajectory controller")
        else:
            from rclpy.action import ActionServer

            ActionServer(node, action_type(config), topic, grip)
        return controller

    def _run_physics(self) -> None:
        now_s = time.time()
        self._time_s = max(self._time_s, now_s - _MOST_TICKS_AT_ONCE * TICK_S)
        while self._time_s + TICK_S <= now_s:
            self._time_s += TICK_S
            targets: dict[str, float] = {}
            for controller in self._controllers:
                targets.update(
                    zip(controller.joints, controller.at(self._time_s).tolist(), strict=True)
                )
            self._world.step(targets)
        state, header = self._world.state(), messages.header(time.time_ns())
        for publisher, names in self._states:
            positions, velocities = zip(*(state[name] for name in names), strict=True)
            publisher.publish(
                JointState(header=header, name=names, position=positions, velocity=velocities)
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


def _point(point: Any) -> Point:
    after = point.time_from_start
    return Point(point.positions, point.velocities, after.sec + after.nanosec / 1e9)


def _run(runtime: Runtime) -> None:
    settings, path = runtime.settings, robot_choice(runtime.settings.robot)[0]
    config = read_robot_config(path)
    if not (name := config.urdf or config.mock.urdf):
        raise WspError(f"the mock needs a URDF file: set mock.urdf in {path}")
    urdf = configured.read_urdf(name, path)
    framed = configured.framed_urdf(config, urdf)
    configured.describe(config, framed, ())
    vulkan.prepare(software=settings.software_render, deadline_s=settings.render_timeout)
    from wsp_sim.worlds.mock import MockWorld

    _MockRobot(runtime, config, MockWorld(config, framed), urdf)
    runtime.spin()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("mock_robot", _run)


if __name__ == "__main__":
    main()
