"""The 29-joint Unitree G1 as TWIST2's policy knows it: joint order, pose, gains and state."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_core.robot import Vector

NAME = "unitree_g1"
SIDES = ("left", "right")
SPAWN_HEIGHT_M = 0.793

_FALLEN_HEIGHT_M = 0.35
_FALLEN_TILT_RAD = 1.1


class Motor(NamedTuple):
    """A joint's default angle, its PD gains in N m/rad and N m s/rad, and its armature in kg m²."""

    name: str
    default_rad: float
    stiffness: float
    damping: float
    torque_nm: float
    armature: float


def _leg(side: str) -> list[Motor]:
    return [
        Motor(f"{side}_hip_pitch_joint", -0.2, 100, 2, 88, 0.0103),
        Motor(f"{side}_hip_roll_joint", 0.0, 100, 2, 100, 0.0251),
        Motor(f"{side}_hip_yaw_joint", 0.0, 100, 2, 88, 0.0103),
        Motor(f"{side}_knee_joint", 0.4, 150, 4, 139, 0.0251),
        Motor(f"{side}_ankle_pitch_joint", -0.2, 40, 2, 40, 0.003597),
        Motor(f"{side}_ankle_roll_joint", 0.0, 40, 2, 40, 0.003597),
    ]


def _arm(side: str, outwards: float) -> list[Motor]:
    return [
        Motor(f"{side}_shoulder_pitch_joint", 0.0, 40, 5, 25, 0.003597),
        Motor(f"{side}_shoulder_roll_joint", 0.4 * outwards, 40, 5, 25, 0.003597),
        Motor(f"{side}_shoulder_yaw_joint", 0.0, 40, 5, 25, 0.003597),
        Motor(f"{side}_elbow_joint", 1.2, 40, 5, 25, 0.003597),
        Motor(f"{side}_wrist_roll_joint", 0.0, 4, 0.2, 4, 0.003597),
        Motor(f"{side}_wrist_pitch_joint", 0.0, 4, 0.2, 4, 0.00425),
        Motor(f"{side}_wrist_yaw_joint", 0.0, 4, 0.2, 4, 0.00425),
    ]


MOTORS = (
    *_leg("left"),
    *_leg("right"),
    Motor("waist_yaw_joint", 0.0, 150, 4, 88, 0.0103),
    Motor("waist_roll_joint", 0.0, 150, 4, 50, 0.0103),
    Motor("waist_pitch_joint", 0.0, 150, 4, 50, 0.0103),
    *_arm("left", 1),
    *_arm("right", -1),
)
JOINT_NAMES = tuple(motor.name for motor in MOTORS)
DEFAULT_POSE_RAD: Vector = np.array([motor.default_rad for motor in MOTORS])
DEFAULT_POSE_RAD.flags.writeable = False


def tilt_rad(root: Pose) -> float:
    """The angle between the pelvis's up axis and the vertical."""
    return math.acos(max(-1.0, min(1.0, rotations.rotate(root.quat_wxyz, (0, 0, 1))[2])))


@dataclass(frozen=True)
class State:
    """The robot as measured. The root is the pelvis, and its velocities are in the world frame."""

    root: Pose
    linear_velocity_m_s: Vec3
    angular_velocity_rad_s: Vec3
    joints_rad: Vector
    joints_rad_s: Vector

    @property
    def has_fallen(self) -> bool:
        """Whether the pelvis is too low or tilted too far. A state that is not finite has."""
        return not (
            self.root.xyz_m[2] >= _FALLEN_HEIGHT_M and tilt_rad(self.root) <= _FALLEN_TILT_RAD
        )
