"""Skips reference frames that no person could have made, and turns the rest into commands."""

import math
from collections import Counter

import numpy as np

from wsp_core.geometry import rotations
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.control.reference import (
    STALE_S,
    ReferenceFrame,
    Setpoint,
    command_of,
    root_motion,
)

_HEIGHT_M = (0.2, 1.3)
_MOST_TILT_RAD = 1.4
_LIMIT_MARGIN_RAD = 0.35
_MOST_M_S = 6.0
_MOST_TURN_RAD_S = 15.0
_MOST_JOINT_RAD_S = 30.0

_VELOCITY_SMOOTHING_S = 0.04


class ReferenceGuard:
    """A frame must go on from the frame before it or, after a spike, from the last one used.

    So a spike costs its own frames, and a source that jumps for good costs one.
    """

    def __init__(self, limits_rad: Vector) -> None:
        """`limits_rad` has a lower and an upper column."""
        self.used = 0
        self.skipped: Counter[str] = Counter()  # By reason.
        self._lower_rad = limits_rad[:, 0] - _LIMIT_MARGIN_RAD
        self._upper_rad = limits_rad[:, 1] + _LIMIT_MARGIN_RAD
        self._seen: ReferenceFrame | None = None
        self._used: ReferenceFrame | None = None
        self._velocity = np.zeros(3)

    def judge(self, frame: ReferenceFrame) -> Setpoint | None:
        """The frame as a setpoint, or None if it is skipped. `skipped` counts the reasons."""
        if reason := _malformed(frame):
            return self._skip(reason)
        seen, used = self._seen, self._used
        if seen and frame.stamp_ns == seen.stamp_ns:
            return self._skip("repeated stamp")
        self._seen = frame
        if reason := self._impossible(frame):
            return self._skip(reason)
        recent = [f for f in (seen, used) if f and abs(_seconds(f, frame)) <= STALE_S]
        reasons = [_too_fast(before, frame) for before in recent]
        if recent and all(reasons):
            return self._skip(reasons[0])
        anchor = recent[reasons.index("")] if recent else None
        goes_on = any(f is used and not why for f, why in zip(recent, reasons, strict=True))
        self._used, self.used = frame, self.used + 1
        return Setpoint(self._command(anchor, frame), after_jump=not goes_on)

    def _skip(self, reason: str) -> Setpoint | None:
        self.skipped[reason] += 1
        return None

    def _impossible(self, frame: ReferenceFrame) -> str:
        if not _HEIGHT_M[0] <= frame.root.xyz_m[2] <= _HEIGHT_M[1]:
            return "root height"
        if g1.tilt_rad(frame.root) > _MOST_TILT_RAD:
            return "root tilt"
        if ((frame.joints_rad < self._lower_rad) | (frame.joints_rad > self._upper_rad)).any():
            return "joint limit"
        return ""

    def _command(self, anchor: ReferenceFrame | None, frame: ReferenceFrame) -> Vector:
        if anchor is None:
            self._velocity = np.zeros(3)
        else:
            elapsed_s = _seconds(anchor, frame)
            shift_m = rotations.subtract(frame.root.xyz_m, anchor.root.xyz_m)
            turn_rad = rotations.turn_between(anchor.root.quat_wxyz, frame.root.quat_wxyz)
            found = root_motion(frame.root, shift_m, turn_rad) / elapsed_s
            share = 1 - math.exp(-elapsed_s / _VELOCITY_SMOOTHING_S)
            self._velocity += share * (found - self._velocity)
        return command_of(frame.root, self._velocity, frame.joints_rad)


def _seconds(before: ReferenceFrame, after: ReferenceFrame) -> float:
    return (after.stamp_ns - before.stamp_ns) / 1e9


def _malformed(frame: ReferenceFrame) -> str:
    if frame.joints_rad.shape != g1.DEFAULT_POSE_RAD.shape:
        return "missing joints"
    if not (np.isfinite(frame.joints_rad).all() and np.isfinite(frame.root.as_list()).all()):
        return "not finite"
    return "not a rotation" if abs(math.hypot(*frame.root.quat_wxyz) - 1) > 0.01 else ""


def _too_fast(before: ReferenceFrame, after: ReferenceFrame) -> str:
    if (elapsed_s := _seconds(before, after)) <= 0:
        return "out of order"
    if math.dist(before.root.xyz_m, after.root.xyz_m) > _MOST_M_S * elapsed_s:
        return "root jump"
    turn_rad = rotations.turn_between(before.root.quat_wxyz, after.root.quat_wxyz)
    if math.hypot(*turn_rad) > _MOST_TURN_RAD_S * elapsed_s:
        return "root spin"
    if np.abs(after.joints_rad - before.joints_rad).max() > _MOST_JOINT_RAD_S * elapsed_s:
        return "joint jump"
    return ""
