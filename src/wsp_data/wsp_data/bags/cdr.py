"""The messages that wsp serialises itself.

Two must be written where their ROS packages may be absent. The others come 50 times a second, and
building them as ROS messages would cost as much as the physics that they describe.
"""

import struct
from collections.abc import Sequence

from wsp_core.geometry.transforms import Transform
from wsp_core.policies.records import Driver
from wsp_core.records import ArmRequest, ObjectState, Pose
from wsp_core.takes import TakeEnd
from wsp_core.topics import WORLD_FRAME
from wsp_data.bags.writer import Topic

TF_TYPE = "tf2_msgs/msg/TFMessage"

_TF_HASH = "RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"
_TF_DEFINITION = f"\n{'=' * 80}\nMSG: ".join(
    (
        "geometry_msgs/TransformStamped[] transforms",
        "geometry_msgs/TransformStamped\nstd_msgs/Header header\nstring child_frame_id\n"
        "geometry_msgs/Transform transform",
        "std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id",
        "builtin_interfaces/Time\nint32 sec\nuint32 nanosec",
        "geometry_msgs/Transform\ngeometry_msgs/Vector3 translation\n"
        "geometry_msgs/Quaternion rotation",
        "geometry_msgs/Vector3\nfloat64 x\nfloat64 y\nfloat64 z",
        "geometry_msgs/Quaternion\nfloat64 x 0\nfloat64 y 0\nfloat64 z 0\nfloat64 w 1",
    )
)
_LENGTH = struct.Struct("<I")
_LITTLE_ENDIAN = b"\0\1\0\0"


class _Packer:
    def __init__(self) -> None:
        self._body = bytearray()

    def numbers(self, code: str, *values: float) -> None:
        self._body += bytes(-len(self._body) % struct.calcsize(code))
        self._body += struct.pack(f"<{len(values)}{code}", *values)

    def string(self, text: str) -> None:
        data = text.encode() + b"\0"
        self._body += bytes(-len(self._body) % 4) + _LENGTH.pack(len(data)) + data

    def strings(self, texts: Sequence[str]) -> None:
        self.numbers("I", len(texts))
        for text in texts:
            self.string(text)

    def doubles(self, values: Sequence[float]) -> None:
        self.numbers("I", len(values))
        if values:
            self.numbers("d", *values)

    def pose(self, pose: Pose, *more: float) -> None:
        w, x, y, z = pose.quat_wxyz
        self.numbers("d", *pose.xyz_m, x, y, z, w, *more)

    def header(self, stamp_ns: int, frame_id: str) -> None:
        self.numbers("I", *divmod(stamp_ns, 1_000_000_000))
        self.string(frame_id)

    def cdr(self) -> bytes:
        return _LITTLE_ENDIAN + self._body


def tf_topic(name: str, *, latched: bool = False) -> Topic:
    """A topic of `tf2_msgs/TFMessage`."""
    return Topic(f"/{name}", TF_TYPE, _TF_DEFINITION + "\n", _TF_HASH, latched)


def tf_cdr(stamp_ns: int, transforms: Sequence[Transform]) -> bytes:
    """A serialised `tf2_msgs/TFMessage`."""
    packer = _Packer()
    packer.numbers("I", len(transforms))
    for parent, child, xyz_m, (w, x, y, z) in transforms:
        packer.header(stamp_ns, parent)
        packer.string(child)
        packer.numbers("d", *xyz_m, x, y, z, w)
    return packer.cdr()


def take_end_cdr(stamp_ns: int, take_id: str, info_json: str, end: TakeEnd) -> bytes:
    """A serialised `wsp_msgs/Take` that closes a take."""
    packer = _Packer()
    packer.header(stamp_ns, "")
    for text in (take_id, end.state, info_json, end.model_dump_json()):
        packer.string(text)
    return packer.cdr()


def joint_state_cdr(
    stamp_ns: int,
    names: Sequence[str],
    positions: Sequence[float],
    velocities: Sequence[float] = (),
) -> bytes:
    """A serialised `sensor_msgs/JointState` in the world frame, with no efforts."""
    packer = _Packer()
    packer.header(stamp_ns, WORLD_FRAME)
    packer.strings(names)
    for values in (positions, velocities, ()):
        packer.doubles(values)
    return packer.cdr()


def scene_state_cdr(stamp_ns: int, tick: int, objects: Sequence[ObjectState]) -> bytes:
    """A serialised `wsp_msgs/SceneState`."""
    packer = _Packer()
    packer.header(stamp_ns, WORLD_FRAME)
    packer.numbers("Q", tick)
    packer.numbers("I", len(objects))
    for item in objects:
        packer.string(item.role)
        packer.string(item.name)
        packer.pose(item.pose, *item.linear_velocity_m_s, *item.angular_velocity_rad_s)
        packer.doubles(item.joint_positions)
    return packer.cdr()


def request_cdr(stamp_ns: int, arms: Sequence[ArmRequest]) -> bytes:
    """A serialised `wsp_msgs/Request`."""
    packer = _Packer()
    packer.header(stamp_ns, WORLD_FRAME)
    packer.numbers("I", len(arms))
    for request in arms:
        packer.string(request.arm)
        packer.string(request.source)
        packer.pose(request.tool_pose, request.gripper)
        packer.strings(request.guards)
    return packer.cdr()


def driver_cdr(stamp_ns: int, driver: Driver) -> bytes:
    """A serialised `wsp_msgs/Driver`."""
    packer = _Packer()
    packer.header(stamp_ns, WORLD_FRAME)
    packer.string(driver.take_id)
    packer.string(driver.name)
    packer.numbers("d", driver.inference_s)
    packer.string(driver.cause)
    packer.numbers("?", driver.failed)
    return packer.cdr()
