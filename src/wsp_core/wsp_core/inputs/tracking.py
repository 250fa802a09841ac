"""An operator's head and hands, and the pan-tilt head that follows the gaze."""

import math

from pydantic import ConfigDict, Field, PositiveFloat, model_validator

from wsp_core.geometry import rotations
from wsp_core.records import Pose, Record

Angles = tuple[float, float]  # Yaw to the left, then pitch down, in radians.

_LONGEST_STEP_S = 0.1


class Hand(Record):
    """One controller or bare hand. See Hand.msg."""

    side: str
    kind: str = "controller"
    tracked: bool = False
    pose: Pose = Field(default_factory=Pose)
    squeeze: float = 0.0
    trigger: float = 0.0
    landmarks_m: tuple[float, ...] = ()
    driving: bool = False
    fault: str = ""


class Tracking(Record):
    """One sample of a headset. See Tracking.msg."""

    sampled_unix_s: float = 0.0
    session: str = ""
    scale: float = 1.0
    head_tracked: bool = False
    head: Pose = Field(default_factory=Pose)
    hands: tuple[Hand, ...] = ()
    human: bool = False
    take_id: str = ""
    operator_name: str = ""

    @property
    def has_head(self) -> bool:
        """Whether the head's pose can be believed."""
        return self.head_tracked and is_pose(self.head)


class Gaze(Record):
    """Where the robot's head was asked to look, and where it looks."""

    target_rad: Angles
    measured_rad: Angles


class HeadLimits(Record):
    """The range and speed of a pan-tilt head."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    yaw_rad: tuple[float, float] = (-1.4, 1.4)
    pitch_rad: tuple[float, float] = (-0.6, 1.4)
    max_speed_rad_s: PositiveFloat = 6.0

    @model_validator(mode="after")
    def _in_order(self) -> "HeadLimits":
        if any(low >= high for low, high in (self.yaw_rad, self.pitch_rad)):
            raise ValueError("give each range as [least, most]")
        return self


def is_pose(pose: Pose) -> bool:
    """Whether it is finite, with a unit quaternion."""
    return all(map(math.isfinite, pose.xyz_m)) and abs(math.hypot(*pose.quat_wxyz) - 1) < 0.05


def gaze_of(head: Pose) -> Angles:
    """The direction in which a headset faces. Its roll is dropped."""
    forward, left, up = rotations.rotate(rotations.normalised(head.quat_wxyz), (1, 0, 0))
    return math.atan2(left, forward), math.atan2(-up, math.hypot(forward, left))


class Gimbal:
    """The head's targets: towards the gaze, within its range and its speed."""

    def __init__(self, limits: HeadLimits) -> None:
        self.target_rad: Angles = (0.0, 0.0)
        self._limits = limits
        self._last_s = -math.inf

    def follow(self, gaze_rad: Angles, now_s: float) -> None:
        """Moves the targets towards the gaze. `now_s` is on a steady clock."""
        limits = self._limits
        most_rad = limits.max_speed_rad_s * min(_LONGEST_STEP_S, now_s - self._last_s)
        yaw_rad, pitch_rad = (
            _within(_within(wanted, *span), now - most_rad, now + most_rad)
            for wanted, now, span in zip(
                gaze_rad, self.target_rad, (limits.yaw_rad, limits.pitch_rad), strict=True
            )
        )
        self.target_rad, self._last_s = (yaw_rad, pitch_rad), now_s

    def keep_near(self, measured_rad: Angles, most_rad: float) -> None:
        """Keeps the targets from running ahead of a head that is held back."""
        yaw_rad, pitch_rad = (
            _within(target, found - most_rad, found + most_rad)
            for target, found in zip(self.target_rad, measured_rad, strict=True)
        )
        self.target_rad = (yaw_rad, pitch_rad)


def _within(value: float, low: float, high: float) -> float:
    return min(high, max(low, value))
