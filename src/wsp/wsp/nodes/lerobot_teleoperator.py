"""A LeRobot teleoperator on wsp's input topics: a leader arm's joints, or a pad's velocities."""

from collections.abc import Callable

from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from wsp.devices.adapter import DeviceReading
from wsp.devices.opening import open_teleoperator
from wsp.recording import messages
from wsp.ros.device_loop import run_device
from wsp.ros.runtime import INPUT_QOS, Runtime, run_node
from wsp_core import topics
from wsp_core.inputs.devices import read_device
from wsp_core.inputs.intents import in_axes
from wsp_core.lerobot_config import DELTA_KEYS, DeviceConfig

_OPENINGS = {0: 0.0, 2: 1.0}  # LeRobot's pads say 0 to close, 1 to stay and 2 to open.


def _as_joints(runtime: Runtime, config: DeviceConfig) -> Callable[[DeviceReading], None]:
    targets = runtime.node.create_publisher(JointState, topics.JOINT_TARGETS, INPUT_QOS)

    def publish(reading: DeviceReading) -> None:
        joints, header = config.to_joints(reading.values), messages.header(reading.stamp_ns)
        targets.publish(
            JointState(header=header, name=list(joints), position=list(joints.values()))
        )

    return publish


def _as_velocity(runtime: Runtime, arm: str) -> Callable[[DeviceReading], None]:
    twists = runtime.node.create_publisher(TwistStamped, topics.arm_input(arm, "twist"), INPUT_QOS)
    grips = runtime.node.create_publisher(Float64, topics.arm_input(arm, "gripper"), INPUT_QOS)

    def publish(reading: DeviceReading) -> None:
        velocity_m_s = [reading.values[key] * runtime.settings.linear_speed for key in DELTA_KEYS]
        message = TwistStamped(header=messages.header(reading.stamp_ns))
        linear = message.twist.linear
        linear.x, linear.y, linear.z = in_axes("world", velocity_m_s)
        twists.publish(message)
        if (opening := _OPENINGS.get(round(reading.values.get("gripper", 1)))) is not None:
            grips.publish(Float64(data=opening))

    return publish


def _run(runtime: Runtime) -> None:
    config, path = read_device(runtime.settings.device)
    device = open_teleoperator(config, path, runtime.settings.lerobot_python)
    publish = _as_velocity(runtime, config.moves) if config.moves else _as_joints(runtime, config)
    run_device(runtime, device, config.rate_hz, publish)


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("lerobot_teleoperator", _run)


if __name__ == "__main__":
    main()
