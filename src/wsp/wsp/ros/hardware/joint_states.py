"""Subscribes to a robot's joint states."""

from collections.abc import Callable
from typing import Any

from wsp.recording import messages
from wsp.ros.hardware.connection import RobotConnection
from wsp_core.hardware.joint_states import JointReport, JointStates
from wsp_core.robot_config import RobotConfig

JOINT_STATE = "sensor_msgs/msg/JointState"


def subscribe_to_states(
    connection: RobotConnection, topic: str, hear: Callable[[JointReport], None]
) -> str:
    """Calls back with each message. Returns the topic's full name, or raises `WspError`."""
    name = connection.name(topic)

    def on_state(message: Any, delivery: Any) -> None:
        values = (message.name, message.position, message.velocity, messages.stamp_ns(message))
        sent_s = delivery["source_timestamp"] / 1e9
        hear(JointReport(name, *values, sent_s, delivery["publication_sequence_number"]))

    return connection.subscribe(topic, [JOINT_STATE], on_state, 30)


def follow_joint_states(connection: RobotConnection, config: RobotConfig) -> JointStates:
    """Waits for each of the config's joints to be reported. Raises `WspError` if one is not."""
    states = JointStates(config, lambda n: f"{n} (from {', '.join(connection.publishers(n))})")
    topics = config.joint_state_topics
    where = " and ".join([subscribe_to_states(connection, topic, states.hear) for topic in topics])

    def missing() -> str:
        if not (latest := states.latest):
            return f"{where} is silent: start the robot's joint state broadcaster"
        if names := states.missing():
            return f"{where} has no {names[0]}: it has {', '.join(sorted(latest))}"
        return ""

    connection.wait_for(missing)
    return states
