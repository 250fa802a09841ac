"""Sends targets to the robot's controllers, each in its own form."""

import time
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from typing_extensions import override

from wsp.recording import messages
from wsp.recording.interfaces import type_name
from wsp.ros.hardware.connection import RobotConnection
from wsp_core.clock import SAMPLE_S
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_core.robot_config import GRIPPER_ACTIONS, ControllerConfig

Joints = Mapping[str, float]

# Two periods ahead, so that a trajectory has not ended when the next replaces it.
_LOOKAHEAD = Duration(nanosec=round(2 * SAMPLE_S * 1e9))
_GOAL_EVERY_S = 0.25
_SERVO_GAIN_PER_S = 4.0


class ControllerClient(Protocol):
    """Our end of one of the robot's controllers."""

    def send(self, before: Joints, targets: Joints, measured: Joints) -> None:
        """Commands one sample period's motion. Joints go by name, in their own units."""

    def problem(self) -> str:
        """Why a command would not arrive, or empty if it would."""


def with_available_type(config: ControllerConfig, *, is_mock: bool) -> ControllerConfig:
    """Gripper actions need control_msgs. Without it, the mock falls back on a topic."""
    if config.type not in GRIPPER_ACTIONS or find_spec("control_msgs"):
        return config
    if is_mock:
        return config.model_copy(update={"type": "forward_position"})
    raise WspError(
        f"{config.topic} needs control_msgs: run wsp on a ROS 2 install that has it, "
        "or give the gripper a forward_position controller"
    )


def action_type(config: ControllerConfig) -> Any:
    """The control_msgs action of a gripper's controller."""
    from control_msgs import action

    return (
        action.GripperCommand if config.type == "gripper_action" else action.ParallelGripperCommand
    )


class _TopicClient(ControllerClient):
    def __init__(self, connection: RobotConnection, config: ControllerConfig, kind: Any) -> None:
        self._connection, self._joints = connection, list(config.joints)
        self._publisher = connection.node.create_publisher(kind, connection.name(config.topic), 1)

    def problem(self) -> str:
        if self._publisher.get_subscription_count():
            return ""
        seen = self._connection.others([type_name(self._publisher.msg_type)], published=False)
        return f"no controller listens on {self._publisher.topic_name}: {seen}"


class _TrajectoryClient(_TopicClient):
    def send(self, before: Joints, targets: Joints, measured: Joints) -> None:
        point = JointTrajectoryPoint(
            positions=[targets[n] for n in self._joints], time_from_start=_LOOKAHEAD
        )
        self._publisher.publish(JointTrajectory(joint_names=self._joints, points=[point]))


class _ForwardClient(_TopicClient):
    def send(self, before: Joints, targets: Joints, measured: Joints) -> None:
        self._publisher.publish(Float64MultiArray(data=[targets[name] for name in self._joints]))


class ServoClient(_TopicClient):
    """Sends Servo the flange's velocity and a pull to its target, in the URDF root's frame."""

    def __init__(
        self,
        connection: RobotConnection,
        config: ControllerConfig,
        frame: str,
        flange: Callable[[Joints], Pose],
    ) -> None:
        super().__init__(connection, config, TwistStamped)
        self._frame, self._flange = frame, flange

    @override
    def send(self, before: Joints, targets: Joints, measured: Joints) -> None:
        start, end, found = map(self._flange, (before, targets, measured))
        twist = _between(start, end) / SAMPLE_S + _between(found, start) * _SERVO_GAIN_PER_S
        message = TwistStamped(header=messages.header(time.time_ns(), self._frame))
        linear, angular = message.twist.linear, message.twist.angular
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = twist.tolist()
        self._publisher.publish(message)


def _between(start: Pose, end: Pose) -> Vector:
    turn_rad = rotations.turn_between(start.quat_wxyz, end.quat_wxyz)
    return np.array([*rotations.subtract(end.xyz_m, start.xyz_m), *turn_rad])


class _GripperClient(ControllerClient):
    """A goal interrupts the one before, so they go out when the target rests, or now and then."""

    def __init__(self, connection: RobotConnection, config: ControllerConfig) -> None:
        from rclpy.action import ActionClient

        self._config, self._name = config, connection.name(config.topic)
        self._kind = action_type(config)
        self._client = ActionClient(connection.node, self._kind, self._name)
        self._sent: float | None = None
        self._sent_s = 0.0

    def problem(self) -> str:
        if self._client.server_is_ready():
            return ""
        return f"no {self._kind.__name__} server is at {self._name}: start the gripper's controller"

    def send(self, before: Joints, targets: Joints, measured: Joints) -> None:
        (joint,), now_s = self._config.joints, time.monotonic()
        target, effort = targets[joint], self._config.max_effort
        if target == (before[joint] if self._sent is None else self._sent):
            return
        if target != before[joint] and now_s < self._sent_s + _GOAL_EVERY_S:
            return
        goal = self._kind.Goal()
        if self._config.type == "gripper_action":
            goal.command.position, goal.command.max_effort = target, effort
        else:
            goal.command = JointState(name=[joint], position=[target], effort=[effort])
        self._client.send_goal_async(goal)
        self._sent, self._sent_s = target, now_s


def open_controller(connection: RobotConnection, config: ControllerConfig) -> ControllerClient:
    """Any but MoveIt Servo, which needs the robot's kinematics."""
    config = with_available_type(config, is_mock=connection.is_mock)
    if config.type == "joint_trajectory":
        return _TrajectoryClient(connection, config, JointTrajectory)
    if config.type == "forward_position":
        return _ForwardClient(connection, config, Float64MultiArray)
    return _GripperClient(connection, config)
