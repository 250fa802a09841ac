"""Follows the robot's controllers on the graph: who listens, with which joints, and if active."""

import time
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from wsp.recording.interfaces import message_class
from wsp.ros.hardware.connection import RobotConnection, node_of
from wsp.ros.runtime import LATCHED_QOS, UNNAMED_NODE
from wsp_core.errors import WspError
from wsp_core.hardware.controller_state import PARAMETERS, ControllerState
from wsp_core.robot_config import GRIPPER_ACTIONS, ControllerConfig

ACTIVITY = "controller_manager_msgs/msg/ControllerManagerActivity"
FEEDBACK = "/_action/feedback"  # An action's server publishes this, under the action's name.
# By a controller's type: the message by which it shows itself on the graph.
GRAPH_TYPES = {
    "joint_trajectory": "trajectory_msgs/msg/JointTrajectory",
    "forward_position": "std_msgs/msg/Float64MultiArray",
    "moveit_servo": "geometry_msgs/msg/TwistStamped",
    "gripper_action": "control_msgs/action/GripperCommand_FeedbackMessage",
    "parallel_gripper_action": "control_msgs/action/ParallelGripperCommand_FeedbackMessage",
}

# Nodes that subscribe to commands and obey none, and those that discovery has not yet named.
_ONLOOKERS = ("rosbag2", "_ros2cli", "rqt_", "foxglove", "plotjuggler", UNNAMED_NODE)
_REFRESH_S = 0.2
_ASK_AGAIN_S = 1.0
_NO_SERVICE_S = 2.0  # A node that offers no parameters by then has none.


def takers(connection: RobotConnection, name: str, *, is_action: bool) -> list[Any]:
    """The endpoints of the nodes that take commands at this full name."""
    if is_action:
        found = connection.node.get_publishers_info_by_topic(name + FEEDBACK)
    else:
        found = connection.node.get_subscriptions_info_by_topic(name)
    return [endpoint for endpoint in found if not endpoint.node_name.startswith(_ONLOOKERS)]


class ControllerManagers:
    """Hears every controller manager's report of its controllers' states."""

    def __init__(self, connection: RobotConnection) -> None:
        self._node = connection.node
        self._states: dict[str, dict[str, str] | None] = {}  # By manager. None until it reports.
        self._node.create_timer(_ASK_AGAIN_S, self.refresh)

    def refresh(self) -> None:
        """Subscribes to the managers that have appeared."""
        for topic, kinds in self._node.get_topic_names_and_types():
            if ACTIVITY in kinds and (manager := topic.rpartition("/")[0]) not in self._states:
                self._states.setdefault(manager, None)
                hear = partial(self._on_activity, manager)
                self._node.create_subscription(message_class(ACTIVITY), topic, hear, LATCHED_QOS)

    def _on_activity(self, manager: str, message: Any) -> None:
        self._states[manager] = {found.name: found.state.label for found in message.controllers}

    def state_of(self, node: str, parameters: dict[str, Any]) -> ControllerState | None:
        """None while a manager in that node's namespace has yet to report."""
        namespace, _, name = node.rpartition("/")
        for manager, states in self._states.copy().items():
            if manager.rpartition("/")[0] != namespace:
                continue
            if states is None and self._node.count_publishers(f"{manager}/activity"):
                return None
            if states and name in states:
                return ControllerState(node, parameters, manager, states[name])
        return ControllerState(node, parameters)


class ParameterQuery:
    """Asks a node for the parameters that describe a controller, without ever blocking."""

    def __init__(self, connection: RobotConnection, node: str) -> None:
        self._client = connection.node.create_client(GetParameters, f"{node}/get_parameters")
        self._answers: dict[str, Any] = {}
        self._begun_s, self._asked_s = time.monotonic(), 0.0

    def poll(self) -> dict[str, Any] | None:
        """The parameters that the node has, or None while it has yet to answer."""
        now_s, answers = time.monotonic(), self._answers.copy()
        if len(answers) == len(PARAMETERS):
            return {name: value for name, value in answers.items() if value is not None}
        if not self._client.service_is_ready():
            return {} if now_s - self._begun_s > _NO_SERVICE_S else None
        if now_s - self._asked_s > _ASK_AGAIN_S:  # An answer can be lost while DDS is matching.
            self._asked_s = now_s
            for name in PARAMETERS:  # One by one, as a node that lacks one answers for none.
                future = self._client.call_async(GetParameters.Request(names=[name]))
                future.add_done_callback(partial(self._on_answer, name))
        return None

    def _on_answer(self, name: str, future: Any) -> None:
        self._answers[name] = next(map(parameter_value_to_python, future.result().values), None)


class ControllerWatch:
    """One of a config's controllers, as the graph shows it. It sends the robot nothing.

    `type` is the config's, except that a gripper's action has the type that the graph gives it.
    """

    def __init__(
        self, connection: RobotConnection, managers: ControllerManagers, config: ControllerConfig
    ) -> None:
        self.name, self.type = connection.name(config.topic), str(config.type)
        self._connection, self._managers, self._config = connection, managers, config
        self._is_action = config.type in GRIPPER_ACTIONS
        self._queries: dict[bytes, ParameterQuery] = {}  # By endpoint, so a restart is asked anew.
        self._found: list[tuple[str, dict[str, Any] | None]] = []
        self._absence = f"no controller listens on {self.name}"
        connection.node.create_timer(_REFRESH_S, self._refresh)

    def _refresh(self) -> None:
        types = GRIPPER_ACTIONS if self._is_action else (self._config.type,)
        wanted = {GRAPH_TYPES[kind]: kind for kind in types}
        endpoints, found = takers(self._connection, self.name, is_action=self._is_action), []
        for endpoint in (e for e in endpoints if e.topic_type in wanted):
            if (key := bytes(endpoint.endpoint_gid)) not in self._queries:
                self._queries[key] = ParameterQuery(self._connection, node_of(endpoint))
            self.type = wanted[endpoint.topic_type]
            found.append((node_of(endpoint), self._queries[key].poll()))
        if found != self._found:  # A new controller may have a new manager.
            self._managers.refresh()
        if not found:
            self._absence = self._explain_absence(endpoints, list(wanted))
        self._found = found

    def _explain_absence(self, endpoints: list[Any], types: list[str]) -> str:
        if endpoints:
            kind = endpoints[0].topic_type.removesuffix("_FeedbackMessage")
            return f"{self.name} takes {kind}, which a {self._config.type} controller does not"

        def is_taken(topic: str) -> bool:
            name = topic.removesuffix(FEEDBACK)
            return bool(takers(self._connection, name, is_action=self._is_action))

        seen = self._connection.others(types, is_taken)
        seen = seen.replace(FEEDBACK, "").replace("_FeedbackMessage", "")
        return f"no controller listens on {self.name}: {seen}"

    def states(self) -> list[ControllerState]:
        """Of each node that takes the commands. Raises `WspError` if none does, or one is mute."""
        if not (found := self._found):
            raise WspError(self._absence)
        states = []
        for node, parameters in found:
            state = None if parameters is None else self._managers.state_of(node, parameters)
            if state is None:
                raise WspError(f"{node} or its manager does not answer: look at their terminal")
            states.append(state)
        return states

    def wait(self) -> list[ControllerState]:
        """Waits for the controller. Raises `WspError` if it is absent, or not the config's."""

        def absence() -> str:
            try:
                self.states()
            except WspError as error:
                return str(error)
            return ""

        self._connection.wait_for(absence)
        for state in (states := self.states()):
            if misfit := state.misfit(self._config):
                raise WspError(misfit)
        return states

    def problem(self) -> str:
        """Why the controller would not obey now, or empty if it would."""
        try:
            problems = [s.misfit(self._config) or s.inactivity() for s in self.states()]
        except WspError as error:
            return str(error)
        return next(filter(None, problems), "")
