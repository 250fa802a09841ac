"""What a device asks of one arm at one moment, whatever the device is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Drive, Pose

FRAMES = ("world", "camera", "tool")
_STILL = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Intent:
    """What one source asks of one arm.

    Vectors are in the axes of `frame`, one of `FRAMES`. Joints win over a pose, and a pose over
    velocities. `gripper` runs from 0 (shut) to 1 (open). `human` says that a person worked the
    device.
    """

    arm: str
    source: str
    human: bool = False
    frame: str = "world"
    linear_m_s: Vec3 = _STILL
    angular_rad_s: Vec3 = _STILL
    pose: Pose | None = None  # The device's, while its clutch is held.
    joints_rad: tuple[float, ...] | None = None
    gripper: float | None = None
    gripper_per_s: float = 0.0

    @property
    def is_neutral(self) -> bool:
        """Whether the device is at rest, and asks for no motion of the arm."""
        velocities = (*self.linear_m_s, *self.angular_rad_s, self.gripper_per_s)
        return self.pose is None and self.joints_rad is None and not any(velocities)

    @property
    def is_finite(self) -> bool:
        """Whether every number is usable, and the pose has a unit quaternion."""
        values = [*self.linear_m_s, *self.angular_rad_s, self.gripper_per_s, self.gripper or 0.0]
        values += self.joints_rad or ()
        if self.pose is not None:
            values += self.pose.xyz_m
            if not abs(math.hypot(*self.pose.quat_wxyz) - 1) < 0.05:
                return False
        return all(abs(value) < 1e6 for value in values)


def in_axes(frame: str, forward_left_up: Sequence[float]) -> Vec3:
    """A forward, left and up vector in one of `FRAMES`.

    The world's y points away from the robot, a camera's z ahead, and a tool's x along the tool.
    """
    forward, left, up = forward_left_up
    if frame == "camera":
        return (-left, -up, forward)
    return (forward, left, up) if frame == "tool" else (-left, forward, up)


def intents_of_drive(drive: Drive, take_id: str) -> Iterator[Intent]:
    """One for each arm. They count as human only if the message names the open take."""
    frame = drive.frame or "world"
    for part in drive.arms:
        yield Intent(
            arm=part.arm,
            source=part.source or "drive",
            human=drive.human and drive.take_id == take_id,
            frame=frame,
            linear_m_s=in_axes(frame, part.linear_m_s),
            angular_rad_s=in_axes(frame, part.angular_rad_s),
            pose=part.pose if part.clutch else None,
            gripper=None if part.gripper < 0 else part.gripper,
            gripper_per_s=part.gripper_per_s,
        )
