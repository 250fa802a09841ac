"""A humanoid take's metadata, stored in its bag as JSON."""

import json
from typing import Any

from wsp_core.clock import TASK3_FRAME_TICKS, TICK_NS
from wsp_core.errors import WspError
from wsp_core.records import Record
from wsp_core.robot import Camera
from wsp_core.takes import BAG_FORMAT_VERSION, EndState, SourceType
from wsp_humanoid import g1
from wsp_humanoid.control.faults import Conditions

CAMERA_NAME = "follow_camera"


def follow_camera(size: str) -> Camera:
    """The camera that follows the robot. `size` is WxH in pixels, or `auto`."""
    width, _, height = ("480x360" if size == "auto" else size).partition("x")
    return Camera(
        name=CAMERA_NAME,
        optical_frame=f"{CAMERA_NAME}_optical_frame",
        width_px=int(width),
        height_px=int(height),
        fovy_deg=42.0,
    )


class HumanoidInfo(Record):
    """What is known when a take opens."""

    format_version: int = BAG_FORMAT_VERSION
    take_id: str
    instruction: str
    started_unix_s: float
    start_stamp_ns: int  # The stamp of tick 0.
    frame_ticks: int = TASK3_FRAME_TICKS
    robot: str = g1.NAME
    joint_names: tuple[str, ...] = g1.JOINT_NAMES
    start_pose_rad: tuple[float, ...]
    camera: Camera
    conditions: Conditions
    policy: str
    policy_sha256: str
    renderer: str
    versions: dict[str, str]

    def stamp_ns(self, tick: int) -> int:
        """The stamp that a tick's messages have in the bag."""
        return self.start_stamp_ns + tick * TICK_NS


class HumanoidEnd(Record):
    """What is known when a take closes."""

    state: EndState
    cause: str = ""  # Why it ended unasked.
    ended_unix_s: float
    operator_name: str = ""
    last_tick: int
    fell: bool
    human: bool
    joint_error_live: float | None
    joint_error_received: float | None
    skipped: dict[str, int]  # Reference frames, by reason.


def source_type_of(human: bool) -> SourceType:
    """A take's source type. `human` says that every reference frame came from a person."""
    return "human_teleoperation" if human else "scripted"


def parse_take(message: Any, source: object) -> tuple[HumanoidInfo, HumanoidEnd | None]:
    """Reads the JSON of a Take message, or raises `WspError` that names its `source`."""
    try:
        raw = json.loads(message.info_json)
        if (version := raw["format_version"]) > BAG_FORMAT_VERSION:
            raise WspError(f"{source} has humanoid bag format {version}: upgrade wsp to read it")
        end = HumanoidEnd.model_validate_json(message.end_json) if message.end_json else None
        return HumanoidInfo.model_validate(raw), end
    except (ValueError, KeyError, TypeError) as error:
        raise WspError(f"the take metadata in {source} is unreadable: restore the bag") from error
