"""The mock robot's controllers on the graph, each a node of its own, as under ros2_control."""

import logging
import time
from collections import defaultdict
from importlib.util import find_spec
from typing import Any

import rclpy
from lifecycle_msgs.msg import State
from rcl_interfaces.msg import ParameterDescriptor
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_msgs.msg import Float64MultiArray

from wsp.recording import messages
from wsp.recording.interfaces import message_class
from wsp.ros.hardware.connection import mock_topic
from wsp.ros.hardware.controller_watch import ACTIVITY, GRAPH_TYPES
from wsp.ros.hardware.ports import action_class
from wsp.ros.runtime import LATCHED_QOS, Runtime
from wsp_core.errors import Refusal, WspError
from wsp_core.hardware.joint_states import Joints
from wsp_core.robot_config import GRIPPER_ACTIONS, ControllerConfig, RobotConfig
from wsp_sim.worlds.mock_controllers import GripperGoal, Point, PositionController

_log = logging.getLogger(__name__)

_USUAL_ENDINGS = ("commands", "joint_trajectory", "gripper_cmd", "gripper_action")
_FAULTS = {
    "inactive_controllers": ("", "The names of the controllers to deactivate, with commas"),
    "abort_goals": (False, "Abort every goal of a gripper's action"),
}


class _Controller:
    """Its node is named as the real one is, and says which joints it has."""

    def __init__(self, runtime: Runtime, config: ControllerConfig, positions: Joints) -> None:
        self.config, self.measured = config, [positions[name] for name in config.joints]
        self.model = PositionController(config.joints, self.measured)
        self.topic = runtime.node.resolve_topic_name(mock_topic(config.topic))
        parent, _, ending = self.topic.rpartition("/")
        own = parent if ending in _USUAL_ENDINGS else self.topic
        self.namespace, _, self.name = own.rpartition("/")
        self.node = rclpy.create_node(
            self.name,
            namespace=self.namespace,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,  # One of the six will do, and each slows the executor.
        )
        self.node.create_service(GetParameters, "~/get_parameters", self._give_parameters)
        runtime.executor.add_node(self.node)

    def _give_parameters(self, request: Any, response: Any) -> Any:
        joints, is_action = list(self.config.joints), self.config.type in GRIPPER_ACTIONS
        known: dict[str, Any] = {"joint": joints[0]} if is_action else {"joints": joints}
        asked = (Parameter(name, value=known.get(name)) for name in request.names)
        response.values = [parameter.get_parameter_value() for parameter in asked]
        return response

    def measure(self, positions: Joints) -> None:
        self.measured = [positions[name] for name in self.config.joints]


class _TopicController(_Controller):
    def __init__(self, runtime: Runtime, config: ControllerConfig, positions: Joints) -> None:
        super().__init__(runtime, config, positions)
        kind = message_class(GRAPH_TYPES[config.type])
        self.node.create_subscription(kind, self.topic, self._obey, 1)

    def _obey(self, message: Any) -> None:
        try:
            if isinstance(message, Float64MultiArray):
                self.model.forward(message.data)
            else:
                points, stamp_s = (
                    list(map(_point, message.points)),
                    messages.stamp_ns(message) / 1e9,
                )
                self.model.follow(message.joint_names, points, stamp_s, time.time(), self.measured)
        except Refusal as error:
            _log.warning(f"a command on {self.config.topic} was rejected: {error}")


def _point(point: Any) -> Point:
    after = point.time_from_start
    return Point(point.positions, point.velocities, after.sec + after.nanosec / 1e9)


class _GripperController(_Controller):
    def __init__(
        self, runtime: Runtime, config: ControllerConfig, positions: Joints, travel: float
    ) -> None:
        super().__init__(runtime, config, positions)
        self._runtime, self._travel, self._action = runtime, travel, action_class(config.type)
        self._running: tuple[Any, GripperGoal, Any] | None = None  # With its handle and its end.
        ActionServer(
            self.node,
            self._action,
            self.topic,
            self._execute,
            goal_callback=lambda _: GoalResponse.ACCEPT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    async def _execute(self, handle: Any) -> Any:
        self._end("replaced")
        outcome = "aborted"
        if not self._runtime.node.get_parameter("abort_goals").value:
            asked = handle.request.command.position
            position = asked if isinstance(asked, float) else asked[0]
            goal = GripperGoal(self.model, position, self.measured[0], self._travel, time.time())
            self._running = (handle, goal, end := Future(executor=self._runtime.executor))
            outcome = await end
        ends = {"reached": handle.succeed, "stalled": handle.succeed, "cancelled": handle.canceled}
        ends.get(outcome, handle.abort)()
        return self._action.Result(reached_goal=outcome == "reached", stalled=outcome == "stalled")

    def _end(self, outcome: str) -> None:
        if running := self._running:
            self._running = None
            running[2].set_result(outcome)

    def measure(self, positions: Joints) -> None:
        super().measure(positions)
        if self._running:
            handle, goal, _ = self._running
            if handle.is_cancel_requested:
                self.model.forward(self.measured)
                self._end("cancelled")
            elif outcome := goal.outcome(self.measured[0], time.time()):
                self._end(outcome)


class MockControllerManager:
    """Serves a config's controllers. Parameters of the mock's node switch their faults on."""

    def __init__(self, runtime: Runtime, config: RobotConfig, positions: Joints) -> None:
        self._node = runtime.node
        for name, (default, text) in _FAULTS.items():
            self._node.declare_parameter(name, default, ParameterDescriptor(description=text))
        travels = {gripper.joint: gripper.travel for gripper in config.grippers}
        self._controllers: list[_Controller] = []
        for given in config.all_controllers:
            if given.type == "moveit_servo":
                raise WspError(
                    "the mock has no MoveIt Servo: rehearse with a trajectory controller"
                )
            self._controllers.append(
                _GripperController(runtime, given, positions, travels[given.joints[0]])
                if given.type in GRIPPER_ACTIONS
                else _TopicController(runtime, given, positions)
            )
        self._publishers: dict[str, Any] = {}
        self._report()

    def targets_at(self, time_s: float) -> dict[str, float]:
        """Every controlled joint's target at a time on the wall clock."""
        models = (controller.model for controller in self._controllers)
        return {n: x for m in models for n, x in zip(m.joints, m.at(time_s).tolist(), strict=True)}

    def measure(self, positions: Joints) -> None:
        """Gives the controllers the joints' positions, and switches those that were asked to."""
        inactive = self._node.get_parameter("inactive_controllers").value.replace(",", " ").split()
        for controller in self._controllers:
            controller.measure(positions)
            if (active := controller.name not in inactive) != controller.model.active:
                controller.model.switch(active=active, measured=controller.measured)
                self._report()

    def _report(self) -> None:
        if not find_spec("controller_manager_msgs"):
            return  # A workspace without ros2_control can still rehearse.
        kind = message_class(ACTIVITY)
        named = message_class("controller_manager_msgs/msg/NamedLifecycleState")
        reports: dict[str, Any] = defaultdict(kind)
        for controller in self._controllers:
            state = State(id=State.PRIMARY_STATE_ACTIVE, label="active")
            if not controller.model.active:
                state = State(id=State.PRIMARY_STATE_INACTIVE, label="inactive")
            reports[controller.namespace].controllers.append(
                named(name=controller.name, state=state)
            )
        for namespace, report in reports.items():
            if (topic := f"{namespace}/controller_manager/activity") not in self._publishers:
                self._publishers[topic] = self._node.create_publisher(kind, topic, LATCHED_QOS)
            self._publishers[topic].publish(report)
