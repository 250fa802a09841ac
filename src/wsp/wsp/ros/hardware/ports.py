"""Our ends of the robot's controllers: each turns a drive's decision into a ROS message."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import TwistStamped
from rclpy.action import ActionClient
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from wsp.recording import messages
from wsp.recording.interfaces import message_class
from wsp.ros.hardware.connection import RobotConnection
from wsp.ros.hardware.controller_watch import GRAPH_TYPES, ControllerManagers, ControllerWatch
from wsp.ros.runtime import QUIET_PUBLISHER
from wsp_core.clock import SAMPLE_S
from wsp_core.errors import WspError
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.hardware.drive import Drive, DriveContext
from wsp_core.hardware.gripper_drive import GripperDrive
from wsp_core.hardware.joint_states import Joints
from wsp_core.hardware.position_drive import PositionDrive
from wsp_core.hardware.twist_drive import TwistDrive
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_core.robot_config import GRIPPER_ACTIONS, ControllerConfig
from wsp_core.topics import WORLD_FRAME

_ONE_PERIOD = Duration(nanosec=round(SAMPLE_S * 1e9))


def open_drive(
    connection: RobotConnection,
    managers: ControllerManagers,
    tree: TransformTree,
    config: ControllerConfig,
    context: DriveContext,
) -> Drive:
    """Waits for a controller. Raises `WspError` if it is absent, or does not fit the config."""
    watch = ControllerWatch(connection, managers, config)
    watch.wait()
    if config.type in GRIPPER_ACTIONS:
        return GripperDrive(config, _GripperPort(connection, watch, config), context)
    if config.type == "joint_trajectory":
        return PositionDrive(config, _TrajectoryPort(connection, watch, config), context)
    if config.type == "forward_position":
        return PositionDrive(config, _ForwardPort(connection, watch, config), context)
    link = next(a.tool.link for a in context.config.arms.values() if a.joints == config.joints)
    port = _TwistPort(connection, watch, config)
    root = next((joint.origin[1] for joint in tree.joints if joint.name == "wsp_base"), WORLD_FRAME)
    port.frame = root.replace("model_world", WORLD_FRAME)
    return TwistDrive(config, port, context, partial(_pose_in_root, tree, link))


def _pose_in_root(tree: TransformTree, link: str, joints: Joints) -> Pose:
    fixed = [j.origin for j in tree.joints if j.kind == "fixed" and j.name != "wsp_base"]
    return chain_to(link, [*fixed, *tree.moving(joints)])


class _TopicPort:
    def __init__(
        self, connection: RobotConnection, watch: ControllerWatch, config: ControllerConfig
    ) -> None:
        self._watch, self._joints = watch, list(config.joints)
        kind = message_class(GRAPH_TYPES[config.type])
        self._publisher = connection.node.create_publisher(
            kind, watch.name, 1, event_callbacks=QUIET_PUBLISHER
        )
        connection.wait_for(self._mismatch)

    def _mismatch(self) -> str:
        if self._publisher.get_subscription_count():
            return ""
        return f"{self._watch.name} does not connect: its QoS must be volatile, with no deadline"

    def problem(self) -> str:
        return self._watch.problem()


class _ForwardPort(_TopicPort):
    def publish(self, start: Joints | None, end: Joints) -> None:
        self._publisher.publish(Float64MultiArray(data=[end[name] for name in self._joints]))


class _TrajectoryPort(_TopicPort):
    def publish(self, start: Joints | None, end: Joints) -> None:
        """With one point, the controller would fall back to the measured state at each message."""
        timed = [*([(start, Duration())] if start else ()), (end, _ONE_PERIOD)]
        points = [
            JointTrajectoryPoint(positions=[at[n] for n in self._joints], time_from_start=after)
            for at, after in timed
        ]
        self._publisher.publish(JointTrajectory(joint_names=self._joints, points=points))


class _TwistPort(_TopicPort):
    frame = WORLD_FRAME

    def publish(self, twist: Vector) -> None:
        message = TwistStamped(header=messages.header(time.time_ns(), self.frame))
        linear, angular = message.twist.linear, message.twist.angular
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = twist.tolist()
        self._publisher.publish(message)


def action_class(kind: str) -> Any:
    """The control_msgs action of a gripper controller's type. Raises `WspError` if it is absent."""
    try:
        from control_msgs import action
    except ImportError as error:
        raise WspError(
            "a gripper's action needs control_msgs: run make setup, or in a colcon workspace, "
            "rosdep install"
        ) from error
    return action.GripperCommand if kind == "gripper_action" else action.ParallelGripperCommand


class _GripperPort:
    def __init__(
        self, connection: RobotConnection, watch: ControllerWatch, config: ControllerConfig
    ) -> None:
        self._watch, self._config, self._type = watch, config, watch.type
        self._action = action_class(self._type)
        self._client = ActionClient(connection.node, self._action, watch.name)
        self._executor, self._cancelled = connection.node.executor, Future()
        connection.wait_for(self._unready)

    def _unready(self) -> str:
        if self._client.server_is_ready():
            return ""
        return f"no {self._action.__name__} server answers at {self._watch.name}: restart wsp"

    def problem(self) -> str:
        return self._watch.problem()

    def send_goal(self, position: float, on_end: Callable[[str], None]) -> None:
        goal, effort = self._action.Goal(), self._config.max_effort
        if self._type == "gripper_action":
            goal.command.position, goal.command.max_effort = position, effort
        else:
            names = list(self._config.joints)
            goal.command = JointState(name=names, position=[position], effort=[effort])

        self._cancelled = cancelled = Future(executor=self._executor)

        async def pursue() -> None:
            if cancelled.done():
                return
            if not (handle := await self._client.send_goal_async(goal)).accepted:
                on_end("was rejected")
                return
            cancelled.add_done_callback(lambda _: handle.cancel_goal_async())
            on_end(_failure(await handle.get_result_async()))

        self._executor.create_task(pursue)  # rclpy can lose the answer to another thread's goal.

    def cancel_goal(self) -> None:
        self._cancelled.set_result(None)


def _failure(ended: Any) -> str:
    if ended.status == GoalStatus.STATUS_SUCCEEDED:
        return ""
    if ended.status == GoalStatus.STATUS_CANCELED:
        return "was cancelled"
    if ended.result.stalled:
        return "was aborted as the fingers stalled: to grasp, set the controller's allow_stalling"
    return "was aborted, so the gripper may not be holding"
