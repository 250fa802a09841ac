"""Gives a path of joint targets its timing: steady, without pauses, and within the speed limits."""

import math
from collections.abc import Sequence

import numpy as np

from wsp_core.augmenting.segments import Grip
from wsp_core.clock import SAMPLE_S
from wsp_core.geometry import rotations
from wsp_core.robot import Robot, Vector
from wsp_core.safety.limits import Limits

# Of each speed limit, on a bridge and in a segment, where the tool is near a body.
_FREE_SHARE, _NEAR_SHARE = 0.8, 0.55
_GRIPPER_SHARE = 0.8
_SMOOTHING_SAMPLES = 7  # A change of velocity is spread over so many.
_CORNER = 0.5  # In a segment, the arm rests where the cosine of its change of course is less.


class Route:
    """Joint vectors of the whole robot, and the time at which each is reached."""

    def __init__(self, robot: Robot, limits: Limits, start: Vector) -> None:
        self._limits = limits
        # Even a reversal, spread over the smoothing, is then within the acceleration limit.
        most_rad_s = limits.max_joint_accel_rad_s2 * _SMOOTHING_SAMPLES * SAMPLE_S / 2
        most_rad_s = min(most_rad_s, limits.max_joint_speed_rad_s)
        self._fastest = np.concatenate(
            [
                [*(0.95 * min(joint.max_speed_rad_s, most_rad_s) for joint in arm.joints), np.inf]
                for arm in robot.arms
            ]
        )
        self._rows, self._times_s = [start], [0.0]
        self._course: Vector | None = None  # Of the last move, if that was in a segment.

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, targets: Vector, moves: Sequence[tuple[Grip, Grip]], *, is_free: bool) -> None:
        """`moves` has each moving arm's last and next grip. Only in free space are corners cut."""
        limits, share, parts = self._limits, _FREE_SHARE if is_free else _NEAR_SHARE, []
        for (start, opening), (end, end_opening) in moves:
            turn_rad = rotations.turn_between(start.quat_wxyz, end.quat_wxyz)
            parts += [
                np.subtract(end.xyz_m, start.xyz_m) / (share * limits.max_tool_speed_m_s),
                np.divide(turn_rad, share * limits.max_tool_turn_rad_s),
                np.array([end_opening - opening]) / (_GRIPPER_SHARE * limits.max_gripper_per_s),
            ]
        seconds = max(math.hypot(*part) for part in parts)
        seconds = max(seconds, float((np.abs(targets - self._rows[-1]) / self._fastest).max()))
        if seconds < 1e-6:
            return
        course = np.concatenate(parts)
        course /= np.linalg.norm(course) or 1.0
        last = None if is_free else self._course
        if last is not None and last.shape == course.shape and last @ course < _CORNER:
            self._append(self._rows[-1], (_SMOOTHING_SAMPLES - 1) * SAMPLE_S)
        self._append(targets, seconds)
        self._course = None if is_free else course

    def _append(self, targets: Vector, seconds: float) -> None:
        self._rows.append(targets)
        self._times_s.append(self._times_s[-1] + seconds)

    def sample_of(self, point: int) -> int:
        """The row of `samples` at which the arms pass one of the route's points."""
        return round(self._times_s[point] / SAMPLE_S) + _SMOOTHING_SAMPLES // 2

    def samples(self) -> Vector:
        """A joint vector for each sample, from the start at rest to the end at rest."""
        count = math.ceil(self._times_s[-1] / SAMPLE_S) + _SMOOTHING_SAMPLES
        at_s = np.arange(1 - _SMOOTHING_SAMPLES, count) * SAMPLE_S
        kernel, start = np.full(_SMOOTHING_SAMPLES, 1 / _SMOOTHING_SAMPLES), self._rows[0]
        # From the start, so that a joint that never moves keeps its target to the last bit.
        changes = (np.interp(at_s, self._times_s, c) for c in (np.array(self._rows) - start).T)
        smooth: Vector = np.array([np.convolve(c, kernel, "valid") for c in changes]).T
        return start + smooth
