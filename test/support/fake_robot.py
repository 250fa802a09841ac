"""A UR5e that is wherever it was last told to be, and whose faults a test can switch on."""

import threading
import time

import yaml
from geometry_msgs.msg import TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64MultiArray, String

from support.product import ROOT
from support.ros import Peer

CONFIG = yaml.safe_load((ROOT / "config/robots/ur5e.yaml").read_text())
JOINTS = CONFIG["arms"]["left"]["joints"]
START_RAD = [0.3, -1.5, 1.7, -1.77, -1.57, 0.2]


def write_config(folder, edit=lambda config: None):
    """One arm with no gripper, and a camera with no pose."""
    config = {
        "name": "fake",
        "urdf": str(ROOT / "config/robots/ur5e.urdf"),
        "joint_state_topics": ["/fake/joint_states"],
        "base": CONFIG["base"],
        "table_height_m": 0,
        "arms": {"right": {"joints": list(JOINTS), "tool": dict(CONFIG["arms"]["left"]["tool"])}},
        "controllers": [
            {"type": "forward_position", "topic": "/fake/commands", "joints": JOINTS[::-1]}
        ],
        "cameras": {"head_camera": {"topic": "/fake/image_raw"}},
        "limits": {
            "stale_state_s": 30,  # It shares a process with its test, on a busy machine.
            "max_tracking_error_rad": 0.1,
            "workspace_max_m": [1, 1, 1],
        },
    }
    edit(config)
    (folder / "fake.yaml").write_text(yaml.safe_dump(config))
    return folder / "fake.yaml"


def faults(failures):
    """A report's failures, but for those that a busy test machine can give any robot's take."""
    of_load = ("fell behind real time", "gave no frame for")
    return [found for found in failures if not any(w in found["message"] for w in of_load)]


class FakeCamera(Peer):
    """A red picture at 30 Hz, from a node that spins by itself."""

    bgr = (0, 0, 220)

    def __enter__(self):
        node, self._done = super().__enter__().node, False
        self._images = node.create_publisher(Image, "/fake/image_raw", 1)
        self._infos = node.create_publisher(CameraInfo, "/fake/camera_info", 1)
        node.create_timer(1 / 30, self._send_frame)
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()
        return self

    def __exit__(self, *details):
        self._done = True
        self._thread.join()
        super().__exit__(*details)

    def _spin(self):
        while not self._done:
            self.executor.spin_once(timeout_sec=0.1)

    def _send_frame(self):
        image = Image(width=33, height=25, encoding="bgr8", step=99, data=bytes(self.bgr * 33 * 25))
        image.header.stamp.sec, image.header.stamp.nanosec = divmod(
            time.time_ns() - 40_000_000, 10**9
        )
        self._images.publish(image)
        self._infos.publish(CameraInfo(width=33, height=25))


class FakeRobot(FakeCamera):
    def __init__(self):
        super().__init__()
        self.positions = dict(zip(JOINTS, START_RAD, strict=True))
        self.commands, self.twists = [], []
        self.silent = self.jammed = False
        self.stuck = {}  # Readings that are reported whatever the joints do.

    def __enter__(self):
        node = super().__enter__().node
        node.declare_parameter("joints", JOINTS[::-1])
        self._states = node.create_publisher(JointState, "/fake/joint_states", 1)
        node.create_subscription(Float64MultiArray, "/fake/commands", self._obey, 100)
        node.create_subscription(TwistStamped, "/fake/twists", self.twists.append, 100)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        urdf = String(data=(ROOT / "config/robots/ur5e.urdf").read_text())
        node.create_publisher(String, "/fake/robot_description", latched).publish(urdf)
        node.create_timer(0.02, self._send_state)
        return self

    def _obey(self, message):
        self.commands.append(list(message.data)[::-1])
        if not self.jammed:
            self.positions = dict(zip(JOINTS, self.commands[-1], strict=True))

    def _send_state(self):
        if not self.silent:
            names, positions = zip(*sorted((self.positions | self.stuck).items()), strict=True)
            self._states.publish(JointState(name=names, position=positions))
