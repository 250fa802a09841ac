"""What a take holds. The publisher, the recorder and the reader all go by these tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.takes import TakeInfo


@dataclass(frozen=True)
class StreamSpec:
    """One topic of a take."""

    topic: str
    type: str  # Such as sensor_msgs/msg/JointState.
    # A take is whole only if it has one such message for each sample, or for each frame.
    grid: Literal["sample", "frame"] | None = None
    latched: bool = False


TRANSFORMS = (
    StreamSpec(topics.TF_STATIC, "tf2_msgs/msg/TFMessage", latched=True),
    StreamSpec(topics.TF, "tf2_msgs/msg/TFMessage"),
)
DESCRIPTION = StreamSpec(topics.ROBOT_DESCRIPTION, "std_msgs/msg/String", latched=True)
JOINTS = (
    StreamSpec(topics.JOINT_ACTIONS, "sensor_msgs/msg/JointState", "sample"),
    StreamSpec(topics.JOINT_STATES, "sensor_msgs/msg/JointState", "sample"),
)

# In a take of arms, the recorder writes these itself.
BOOKKEEPING = (
    StreamSpec(topics.TAKE, "wsp_msgs/msg/Take", latched=True),
    DESCRIPTION,
    StreamSpec(topics.COMMANDS, "wsp_msgs/msg/Command"),
    StreamSpec(topics.UNDOS, "wsp_msgs/msg/Undo"),
    *TRANSFORMS,
)
VERDICTS = StreamSpec(topics.VERDICTS, "wsp_msgs/msg/Verdict")  # From the validator.
# Whatever the robot is, a session sends these.
EVERY_SESSION = (
    StreamSpec(topics.RESULTS, "wsp_msgs/msg/CommandResult"),
    *JOINTS,
    StreamSpec(topics.SCENE_STATE, "wsp_msgs/msg/SceneState", "sample"),
    StreamSpec(topics.TELEMETRY, "wsp_msgs/msg/Telemetry", "frame"),
    StreamSpec(topics.INPUTS, "wsp_msgs/msg/Input"),
    StreamSpec(topics.REQUESTS, "wsp_msgs/msg/Request"),
    StreamSpec(topics.LINK, "wsp_msgs/msg/LinkReport"),
    StreamSpec(topics.INPUT_TIMINGS, "wsp_msgs/msg/InputTiming"),
)


def camera_streams(camera: str, *, on_grid: bool, latched: bool = False) -> list[StreamSpec]:
    """A camera's pictures and its calibration. A real camera runs free of the grid."""
    grid: Literal["frame"] | None = "frame" if on_grid else None
    return [
        StreamSpec(topics.image(camera), "sensor_msgs/msg/CompressedImage", grid, latched),
        StreamSpec(topics.camera_info(camera), "sensor_msgs/msg/CameraInfo"),
    ]


def session_streams(info: TakeInfo) -> list[StreamSpec]:
    """All that a session sends in this take, but for a headset's streams."""
    streams = list(EVERY_SESSION)
    for arm in info.robot.arms:
        streams.append(StreamSpec(topics.tool_pose(arm.name), "geometry_msgs/msg/PoseStamped"))
    for camera in info.robot.cameras:
        streams += camera_streams(camera.name, on_grid=not info.on_hardware)
    if info.policy:
        streams.append(StreamSpec(topics.DRIVERS, "wsp_msgs/msg/Driver"))
    if info.on_hardware:
        streams.append(StreamSpec(topics.ROBOT_EVENTS, "wsp_msgs/msg/RobotEvent"))
    return streams


def periods(streams: Iterable[StreamSpec], frame_ticks: int) -> dict[str, int]:
    """Ticks between messages, for each topic that lies on a grid."""
    ticks = {"sample": SAMPLE_TICKS, "frame": frame_ticks}
    return {stream.topic: ticks[stream.grid] for stream in streams if stream.grid}
