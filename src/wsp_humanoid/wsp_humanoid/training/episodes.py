"""Draws what one training episode is: a varied stretch of a motion, its delay and its pushes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wsp_core.clock import SAMPLE_S
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.reference import STANDING_HEIGHT_M
from wsp_humanoid.motions.files import Motion

LONGEST_S = 8.0

_STANDING_SHARE = 0.05
_SPEEDS = (0.8, 1.25)
_MOST_PUSH_N = 60.0
_JOINTS = slice(7, None)  # Of a clip's row, after the root's pose.

_MIRRORED_NAMES = [
    name.replace("left", "right") if "left" in name else name.replace("right", "left")
    for name in g1.JOINT_NAMES
]
_MIRROR_COLUMNS = [*range(7), *(7 + g1.JOINT_NAMES.index(name) for name in _MIRRORED_NAMES)]
_MIRROR_SIGNS = [
    *(1, -1, 1, 1, -1, 1, -1),
    *(-1 if "_roll_" in name or "_yaw_" in name else 1 for name in g1.JOINT_NAMES),
]
# The most that is added to each joint above the hips, as a few clips have few poses of the arms.
_SWAY_RAD = np.array(
    [
        0.0 if n < 12 else 0.12 if "waist" in name or "shoulder_roll" in name else 0.5
        for n, name in enumerate(g1.JOINT_NAMES)
    ]
)


@dataclass(frozen=True)
class Episode:
    """A job for a worker, which the policy's file completes."""

    motion: Motion
    conditions: Conditions
    noise: float = 0.0  # The deviation of what is added to each of the policy's outputs.


def mirrored(clip: Motion) -> Motion:
    """With left and right exchanged."""
    return replace(clip, rows=clip.rows[:, _MIRROR_COLUMNS] * _MIRROR_SIGNS)


def draw_episode(
    clips: Sequence[Motion], delay_steps: int, key: Sequence[int], noise: float = 0.0
) -> Episode:
    """The same whenever the arguments are. Each second of the clips is about as likely."""
    random = np.random.default_rng(key)
    durations_s = np.array([clip.duration_s for clip in clips])
    clip = clips[random.choice(len(clips), p=durations_s / durations_s.sum())]
    frame_s = clip.frame_s / random.uniform(*_SPEEDS)
    count = round(LONGEST_S / frame_s)
    first = max(0, int(random.integers(-count // 4, max(1, len(clip.rows) - count // 2))))
    rows = clip.rows[first : first + count].copy()
    if random.random() < _STANDING_SHARE:
        rows[:] = (0, 0, STANDING_HEIGHT_M, 1, 0, 0, 0, *g1.DEFAULT_POSE_RAD)
    if random.random() < 0.5:
        rows[:, _JOINTS] += _sway_rad(np.arange(len(rows), dtype=np.float64) * frame_s, random)
    motion = Motion(clip.name, frame_s, rows)
    conditions = Conditions(
        action_delay_s=delay_steps * SAMPLE_S,
        push_n=max(0.0, random.uniform(-_MOST_PUSH_N / 2, _MOST_PUSH_N)),
        seed=int(random.integers(2**31)),
    )
    return Episode(mirrored(motion) if random.random() < 0.5 else motion, conditions, noise)


def _sway_rad(times_s: Vector, random: np.random.Generator) -> Vector:
    share, rate_hz, phase = random.random((3, len(_SWAY_RAD)))
    return np.asarray(
        _SWAY_RAD * share * np.sin(2 * np.pi * (times_s[:, None] * rate_hz / 2 + phase))
    )
