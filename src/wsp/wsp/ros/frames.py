"""The robot's frames: into the bag always, and onto the graph where tf2_msgs is installed."""

from importlib.util import find_spec
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from wsp.ros.runtime import LATCHED_QOS
from wsp_core import topics
from wsp_core.geometry.transforms import TransformTree
from wsp_core.takes import TakeInfo
from wsp_data.bags.cdr import tf_cdr

_TF_DEPTH = 100


class Frames:
    def __init__(self, node: Any) -> None:
        self._publishers = {}
        if find_spec("tf2_msgs"):
            from tf2_msgs.msg import TFMessage

            for topic, qos in ((topics.TF, _TF_DEPTH), (topics.TF_STATIC, LATCHED_QOS)):
                self._publishers[topic] = node.create_publisher(TFMessage, topic, qos)

    def begin(self, urdf: str, info: TakeInfo) -> bytes:
        """Returns the message of `/tf_static`."""
        self._tree = TransformTree(urdf)
        self._is_live = not info.on_hardware  # A real robot publishes its own.
        return self._publish(topics.TF_STATIC, tf_cdr(info.start_stamp_ns, self._tree.fixed()))

    def follow(self, joint_state_cdr: bytes, stamp_ns: int) -> bytes:
        """Returns the message of `/tf`."""
        state = deserialize_message(joint_state_cdr, JointState)
        moving = self._tree.moving(dict(zip(state.name, state.position, strict=True)))
        return self._publish(topics.TF, tf_cdr(stamp_ns, moving))

    def _publish(self, topic: str, cdr: bytes) -> bytes:
        if self._is_live and topic in self._publishers:
            self._publishers[topic].publish(cdr)
        return cdr
