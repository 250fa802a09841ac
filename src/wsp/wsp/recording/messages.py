"""Records into ROS messages. The other way is `Record.model_validate`."""

from typing import TYPE_CHECKING, Any

import wsp_msgs.msg
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from wsp_core.geometry.stereo import Lens
from wsp_core.records import Pose, Record
from wsp_core.robot import Camera
from wsp_core.takes import TakeEnd, TakeInfo

if TYPE_CHECKING:
    from wsp_humanoid.takes import HumanoidEnd, HumanoidInfo


def header(stamp_ns: int, frame_id: str = "") -> Any:
    """A `std_msgs/Header`."""
    seconds, nanoseconds = divmod(stamp_ns, 1_000_000_000)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame_id)


def stamp_ns(message: Any) -> int:
    """The stamp in a message's header."""
    return int(message.header.stamp.sec) * 1_000_000_000 + int(message.header.stamp.nanosec)


def to_message(record: Record, stamp: Any = None) -> Any:
    """The wsp_msgs message with the record's name. `stamp` is a header."""
    message = getattr(wsp_msgs.msg, type(record).__name__)()
    fill(message, record, stamp)
    return message


def fill(message: Any, record: Record, stamp: Any = None) -> None:
    """Sets a message's fields from the record's fields of the same names."""
    if isinstance(record, Pose):
        p, q = message.position, message.orientation
        p.x, p.y, p.z = record.xyz_m
        q.w, q.x, q.y, q.z = record.quat_wxyz
        return
    if stamp is not None:
        message.header = stamp
    for name, value in record.__dict__.items():
        if isinstance(value, Record):
            fill(getattr(message, name), value)
        elif isinstance(value, tuple):
            setattr(message, name, [to_message(v) if isinstance(v, Record) else v for v in value])
        else:
            setattr(message, name, value)


def take_message(
    info: "TakeInfo | HumanoidInfo", end: "TakeEnd | HumanoidEnd | None", at_ns: int
) -> Any:
    """The `Take` message that opens a take, or with `end` the one that closes it."""
    return wsp_msgs.msg.Take(
        header=header(at_ns),
        take_id=info.take_id,
        state=end.state if end else "recording",
        info_json=info.model_dump_json(),
        end_json=end.model_dump_json() if end else "",
    )


def camera_info(camera: Camera | Lens) -> Any:
    """A `sensor_msgs/CameraInfo` with an empty header."""
    lens = camera if isinstance(camera, Lens) else Lens.of_pinhole(camera)
    return CameraInfo(**lens.model_dump())
