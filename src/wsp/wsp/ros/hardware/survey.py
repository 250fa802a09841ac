"""Looks at a running robot's graph. It publishes nothing, so it moves nothing."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from wsp.ros.hardware.connection import RobotConnection, node_of
from wsp.ros.hardware.controller_watch import (
    FEEDBACK,
    GRAPH_TYPES,
    ControllerManagers,
    ParameterQuery,
    takers,
)
from wsp.ros.hardware.description import published_urdf
from wsp.ros.hardware.joint_states import JOINT_STATE, subscribe_to_states
from wsp.ros.runtime import Runtime
from wsp.settings.models import Settings
from wsp.workflows.robot_draft import FoundController, Stack, StateTopic
from wsp_core.hardware.joint_states import JointReport
from wsp_core.robot_config import GRIPPER_ACTIONS, CameraConfig

LISTEN_S = 2.0

_POSITION_TYPES = {kind: name for name, kind in GRAPH_TYPES.items() if name != "moveit_servo"}
_NOT_COLOUR = ("depth", "infra", "theora", "zstd")


@contextmanager
def onlooker(name: str, settings: Settings) -> Iterator[RobotConnection]:
    """A connection to the robot's graph, for a command that runs no other node."""
    with (
        closing(Runtime(name, "/")) as runtime,
        closing(RobotConnection(runtime, is_mock=False)) as connection,
    ):
        connection.timeout_s = settings.discovery_timeout
        yield connection


def rate_hz(reports: list[JointReport]) -> float:
    """How often a topic's most reported joint came."""
    if len(reports) < 2 or (span_s := reports[-1].sent_s - reports[0].sent_s) <= 0:
        return 0.0
    names = {name for report in reports for name in report.names}
    return (max((sum(n in r.names for r in reports) for n in names), default=1) - 1) / span_s


def survey(connection: RobotConnection) -> Stack:
    """Raises `WspError` if no robot shows itself within the connection's timeout."""

    def absence() -> str:
        if not _published(connection, JOINT_STATE):
            return f"no robot is running: {connection.others([JOINT_STATE])}"
        if not _descriptions(connection):
            return "nothing publishes a robot_description: start robot_state_publisher"
        if not any(_command_topics(connection)):
            return "no controller listens: start a trajectory or forward position controller"
        return ""

    connection.wait_for(absence)
    time.sleep(LISTEN_S)  # Nothing says when discovery has found every node.
    heard: dict[str, list[JointReport]] = {t: [] for t in _published(connection, JOINT_STATE)}
    for topic, reports in heard.items():
        subscribe_to_states(connection, topic, reports.append)
    descriptions = {topic: published_urdf(connection, topic) for topic in _descriptions(connection)}
    controllers = _controllers(connection)
    time.sleep(LISTEN_S)
    states = {topic: _state_topic(connection, topic, list(heard[topic])) for topic in heard}
    return Stack(descriptions, states, controllers, _cameras(connection))


def _topics(connection: RobotConnection, *kinds: str) -> list[tuple[str, str]]:
    """Those of these types, with the type, apart from wsp's own and its mock's."""
    return [
        (topic, kind)
        for topic, found in sorted(connection.node.get_topic_names_and_types())
        for kind in found
        if kind in kinds and "/wsp/" not in topic and "/mock/" not in topic
    ]


def _published(connection: RobotConnection, *kinds: str) -> list[str]:
    return [t for t, _ in _topics(connection, *kinds) if connection.node.count_publishers(t)]


def _descriptions(connection: RobotConnection) -> list[str]:
    topics = _published(connection, "std_msgs/msg/String")
    return [topic for topic in topics if topic.endswith("/robot_description")]


def _command_topics(connection: RobotConnection) -> Iterator[tuple[str, str, str]]:
    """Each controller's type, the name that it takes commands at, and its node."""
    for topic, kind in _topics(connection, *_POSITION_TYPES):
        name, is_action = topic.removesuffix(FEEDBACK), _POSITION_TYPES[kind] in GRIPPER_ACTIONS
        for endpoint in takers(connection, name, is_action=is_action):
            yield _POSITION_TYPES[kind], name, node_of(endpoint)


def _controllers(connection: RobotConnection) -> list[FoundController]:
    (managers := ControllerManagers(connection)).refresh()
    queries = {found: ParameterQuery(connection, found[2]) for found in _command_topics(connection)}
    controllers: list[FoundController] = []

    def unanswered() -> str:
        for (kind, name, node), query in list(queries.items()):
            parameters = query.poll()
            if parameters is not None and (state := managers.state_of(node, parameters)):
                controllers.append(FoundController(kind, name, state))
                del queries[kind, name, node]
        return next((f"{node} does not answer: look at its terminal" for *_, node in queries), "")

    connection.wait_for(unanswered)
    return controllers


def _state_topic(connection: RobotConnection, topic: str, reports: list[JointReport]) -> StateTopic:
    positions = {n: x for r in reports for n, x in zip(r.names, r.positions, strict=False)}
    return StateTopic(connection.publishers(topic), positions, rate_hz(reports))


def _cameras(connection: RobotConnection) -> list[str]:
    """One topic for each colour camera: a compressed one if there is one, and else the raw one."""
    calibrated = _published(connection, "sensor_msgs/msg/CameraInfo")
    cameras: dict[str, str] = {}
    for kind in ("sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/Image"):
        for topic in _published(connection, kind):
            info = CameraConfig(topic=topic).camera_info_topic
            if info in calibrated and not any(word in topic.lower() for word in _NOT_COLOUR):
                cameras.setdefault(info, topic)
    return list(cameras.values())
