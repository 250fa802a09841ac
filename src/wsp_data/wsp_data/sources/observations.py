"""What a row of a take observes. Exports and running policies both get theirs from here."""

from collections.abc import Sequence
from fractions import Fraction

from wsp_core.records import ObjectState
from wsp_core.robot import Robot
from wsp_core.world import Sample

STATE = "observation.state"
OBJECT_POSES = "observation.environment_state"  # LeRobot's policies know it by this name.

_POSE_AXES = ("x", "y", "z", "qw", "qx", "qy", "qz")


def measured_row(robot: Robot, sample: Sample) -> list[float]:
    """The measured joints as an action: radians, with grippers from 0 (shut) to 1 (open)."""
    positions = dict(zip(sample.joint_names, sample.positions, strict=True))
    return robot.to_action([positions[name] for name in robot.joint_names])


def object_row(objects: Sequence[ObjectState]) -> list[float]:
    """Each object's world pose, as metres and a quaternion with qw >= 0, and then its joints."""
    row: list[float] = []
    for item in objects:
        sign = -1.0 if item.pose.quat_wxyz[0] < 0 else 1.0
        row += (*item.pose.xyz_m, *(sign * q for q in item.pose.quat_wxyz), *item.joint_positions)
    return row


def object_names(objects: Sequence[ObjectState]) -> list[str]:
    """The names of the columns of `object_row`."""
    return [
        f"{item.role}.{axis}"
        for item in objects
        for axis in (*_POSE_AXES, *(f"joint_{n}" for n in range(len(item.joint_positions))))
    ]


def falls_on_frames(row_ticks: Fraction, frame_ticks: int) -> bool:
    """Whether each row has a recorded frame. If not, a simulated take's are all drawn anew."""
    return row_ticks % frame_ticks == 0
