"""Quick readers for the messages that a take has thousands of.

The general decoder takes ten times as long, which the operator would wait for after every take.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from wsp_core.errors import WspError
from wsp_core.geometry.rotations import QuatWxyz, Vec3
from wsp_core.geometry.transforms import Transform
from wsp_data.bags.reader import BagMessage

T = TypeVar("T")
Placement = tuple[Vec3, QuatWxyz]

_PREAMBLE = 4  # Bytes that name the encoding. Alignment counts from their end.


class ArmReading(NamedTuple):
    """What telemetry says was measured of one arm."""

    name: str
    tool: Placement
    measured: tuple[float, ...]  # The joints in radians, then the gripper's opening.


class SceneReading(NamedTuple):
    """Where telemetry says that everything was."""

    arms: list[ArmReading]
    objects: list[Placement]
    cameras: list[Placement]


class Unpacker:
    """Reads CDR fields in order."""

    def __init__(self, cdr: bytes) -> None:
        self._cdr, self._at = cdr, _PREAMBLE
        self._order = "<" if cdr[1:2] == b"\1" else ">"

    def _count(self) -> int:
        at = self._at + -self._at % 4
        self._at = at + 4
        return int(struct.unpack_from(self._order + "I", self._cdr, at)[0])

    def _doubles(self, count: int) -> tuple[float, ...]:
        at = self._at + ((_PREAMBLE - self._at) % 8 if count else 0)
        self._at = at + 8 * count
        return struct.unpack_from(f"{self._order}{count}d", self._cdr, at)

    def _string(self) -> str:
        size = self._count()
        self._at += size
        return self._cdr[self._at - size : self._at - 1].decode()

    def _header(self) -> str:
        self._count()
        self._count()
        return self._string()

    def _placement(self) -> Placement:
        x, y, z, qx, qy, qz, qw = self._doubles(7)
        return (x, y, z), (qw, qx, qy, qz)

    def joint_state(self) -> dict[str, float]:
        """A `sensor_msgs/JointState`'s positions, by name."""
        self._header()
        names = [self._string() for _ in range(self._count())]
        return dict(zip(names, self._doubles(self._count()), strict=False))

    def pose_stamped(self) -> Placement:
        """A `geometry_msgs/PoseStamped`'s pose."""
        self._header()
        return self._placement()

    def transforms(self) -> list[Transform]:
        """All that a `tf2_msgs/TFMessage` holds."""
        return [(self._header(), self._string(), *self._placement()) for _ in range(self._count())]

    def telemetry(self) -> list[ArmReading]:
        """The arms of a `wsp_msgs/Telemetry`."""
        self._header()
        self._doubles(1)  # The tick is as wide as one.
        return [self._arm() for _ in range(self._count())]

    def scene(self) -> SceneReading:
        """The arms, objects and cameras of a `wsp_msgs/Telemetry`."""
        arms = self.telemetry()
        objects = [self._object() for _ in range(self._count())]
        return SceneReading(arms, objects, [self._camera() for _ in range(self._count())])

    def _object(self) -> Placement:
        self._string()
        self._string()
        placement = self._placement()
        self._doubles(6)
        self._doubles(self._count())
        return placement

    def _camera(self) -> Placement:
        self._string()
        return self._placement()

    def _arm(self) -> ArmReading:
        name, tool = self._string(), self._placement()
        self._doubles(self._count())
        joints_rad, opening = self._doubles(self._count()), self._doubles(7)[1]
        self._string()
        return ArmReading(name, tool, (*joints_rad, opening))


def unpack(message: BagMessage, read: Callable[[Unpacker], T]) -> T:
    """`read` is the method for the message's type. Raises `WspError` if it is malformed."""
    try:
        return read(Unpacker(message.cdr))
    except (struct.error, UnicodeDecodeError) as error:
        raise WspError(f"/{message.topic} has a malformed message: restore the bag") from error
