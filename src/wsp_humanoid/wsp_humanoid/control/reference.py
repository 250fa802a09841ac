"""Frames of the motion to follow, and the *command* that the policy reads in their place."""

import math
from dataclasses import dataclass

import numpy as np

from wsp_core.clock import SAMPLE_TICKS, TICK_NS
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_humanoid import g1

STANDING_HEIGHT_M = 0.8

# Velocities are in the root's own frame. So a command has no place and no heading.
ROOT_CHANNELS = ("vx_m_s", "vy_m_s", "height_m", "roll_rad", "pitch_rad", "yaw_rate_rad_s")
JOINTS = slice(len(ROOT_CHANNELS), None)
STANDING = np.array([0, 0, STANDING_HEIGHT_M, 0, 0, 0, *g1.DEFAULT_POSE_RAD])
STANDING.flags.writeable = False

# A reference that has been silent for longer is not followed.
STALE_S = 0.3


def root_motion(root: Pose, linear: Vec3, angular: Vec3) -> Vector:
    """The root's own forward, leftward and yaw components of two world-frame vectors."""
    own, turn = (rotations.rotate(rotations.inverse(root.quat_wxyz), v) for v in (linear, angular))
    return np.array([own[0], own[1], turn[2]])


def command_of(root: Pose, motion_per_s: Vector, joints_rad: Vector) -> Vector:
    """The 35 values that the policy reads: `ROOT_CHANNELS`, then the joint angles."""
    vx_m_s, vy_m_s, yaw_rad_s = motion_per_s
    tilt_rad = rotations.to_roll_pitch_yaw(root.quat_wxyz)[:2]
    return np.concatenate([(vx_m_s, vy_m_s, root.xyz_m[2], *tilt_rad, yaw_rad_s), joints_rad])


def as_command(state: g1.State) -> Vector:
    """A measured state in the same channels, to compare with a command."""
    motion = root_motion(state.root, state.linear_velocity_m_s, state.angular_velocity_rad_s)
    return command_of(state.root, motion, state.joints_rad)


@dataclass(frozen=True)
class Fit:
    """How well, and how fast, a frame was retargeted."""

    error_m: float
    error_rad: float
    solve_s: float


@dataclass(frozen=True)
class ReferenceFrame:
    """One pose for the robot to follow. See Reference.msg."""

    stamp_ns: int  # On the sender's clock.
    root: Pose
    joints_rad: Vector  # In the order of g1.JOINT_NAMES.
    human: bool = False
    fit: Fit | None = None


@dataclass(frozen=True)
class Setpoint:
    """A frame that passed the guard."""

    command: Vector
    after_jump: bool  # It does not follow on from the setpoint before.


class RateLimiter:
    """Thins a faster source to one frame for each control step, by its own stamps."""

    def __init__(self) -> None:
        self._taken_ns: int | None = None
        self._due_ns = 0

    def take(self, stamp_ns: int) -> float | None:
        """Seconds since the last frame taken, inf after a gap, or None to pass this one over."""
        step_ns = SAMPLE_TICKS * TICK_NS
        elapsed_s = math.inf if self._taken_ns is None else (stamp_ns - self._taken_ns) / 1e9
        if not 0 < elapsed_s <= STALE_S:
            elapsed_s, self._due_ns = math.inf, stamp_ns
        if stamp_ns < self._due_ns - step_ns // 4:
            return None
        self._taken_ns, self._due_ns = stamp_ns, max(self._due_ns + step_ns, stamp_ns)
        return elapsed_s
