"""Measures of one movement. Each is None where it is undefined, as for an arm at rest.

SPARC and the log dimensionless jerk are those of Balasubramanian and others (2015).
"""

import math

import numpy as np
from numpy.typing import NDArray

from wsp_core.robot import Vector

_PADDING_OCTAVES = 4
_CUTOFF_HZ = 10.0
_LEAST_MAGNITUDE = 0.05
_LEAST_PATH = 0.01
_NEAR_LIMIT = 0.01  # A share of the joint's range.
_NEAR_TOP_SPEED = 0.98
_LEAST_CORRELATION = 0.5
_LEAST_PAIRS = 10


def sparc(speed: Vector, rate_hz: float) -> float | None:
    """The spectral arc length of a speed profile. Nearer to zero is smoother.

    The spectrum is one-sided, or below 20 Hz the cut-off would take in its mirror image.
    """
    if len(speed) < 2 or not speed.any():
        return None
    size = 2 ** (math.ceil(math.log2(len(speed))) + _PADDING_OCTAVES)
    magnitudes = np.abs(np.fft.rfft(speed, size))
    magnitudes = (magnitudes / magnitudes.max())[np.fft.rfftfreq(size, 1 / rate_hz) <= _CUTOFF_HZ]
    strong = np.flatnonzero(magnitudes >= _LEAST_MAGNITUDE)
    if len(strong) < 2:
        return None
    rises = np.diff(magnitudes[strong[0] : strong[-1] + 1])
    return -float(np.hypot(1 / len(rises), rises).sum())


def log_dimensionless_jerk(speed: Vector) -> float | None:
    """Of a speed profile, whose rate cancels out. Nearer to zero is smoother."""
    if len(speed) < 3 or not speed.any():
        return None
    jerk = len(speed) ** 3 * float(np.sum(np.diff(speed / np.abs(speed).max(), 2) ** 2))
    return -math.log(jerk) if jerk > 0 else None


def rms_jerk(points: Vector, rate_hz: float) -> float | None:
    """Of positions of shape (rows, axes), in their unit per second cubed."""
    if len(points) < 4:
        return None
    return math.sqrt(np.mean(np.sum(np.diff(points, 3, axis=0) ** 2, axis=1))) * rate_hz**3


def step_lengths(points: Vector) -> Vector:
    """The distance from each row of (rows, axes) to the next."""
    return np.asarray(np.linalg.norm(np.diff(points, axis=0), axis=1))


def path_efficiency(*legs: Vector) -> float | None:
    """The straight distance across each leg, over the distance travelled: 1 for straight lines.

    Each leg is (rows, axes). None under 0.01 of path.
    """
    if (path := sum(float(step_lengths(leg).sum()) for leg in legs)) < _LEAST_PATH:
        return None
    return sum(math.dist(leg[0], leg[-1]) for leg in legs) / path


def reversal_share(points: Vector, least_step: float) -> float | None:
    """Of the pairs of steps that are both this long, the share in which the motion turns back."""
    steps, is_long = np.diff(points, axis=0), step_lengths(points) >= least_step
    turns_back = (np.sum(steps[1:] * steps[:-1], axis=1) < 0)[is_long[1:] & is_long[:-1]]
    return float(turns_back.mean()) if len(turns_back) >= _LEAST_PAIRS else None


def saturated_rows(joints_rad: Vector, rate_hz: float, limits: Vector) -> NDArray[np.bool_]:
    """Where a joint is within 1% of its range from a limit, or at 98% of its top speed.

    The rows of `limits` are the lower limits, the upper ones, and the speeds in rad/s.
    """
    lower, upper, top_rad_s = limits
    margin = np.nan_to_num(_NEAR_LIMIT * (upper - lower), posinf=0)
    speeds = np.abs(np.diff(joints_rad, axis=0, prepend=joints_rad[:1])) * rate_hz
    at_limit = (joints_rad <= lower + margin) | (joints_rad >= upper - margin)
    return np.asarray((at_limit | (speeds >= _NEAR_TOP_SPEED * top_rad_s)).any(axis=1))


def tracking_lag_rows(action: Vector, state: Vector, most_rows: int) -> int | None:
    """By how many rows the state's changes follow the action's, each (rows, joints).

    None if they correlate by under 0.5, or best at the edge of the search.
    """
    asked, done = np.diff(action, axis=0), np.diff(state, axis=0)
    count, moves = len(asked), asked.any(axis=0)
    most_rows = min(most_rows, count // 2)
    if most_rows < 2 or not moves.any():
        return None
    asked, done = (table[:, moves] - table[:, moves].mean(axis=0) for table in (asked, done))
    fits = []
    for shift in range(-most_rows, most_rows + 1):
        early, late = max(0, -shift), max(0, shift)
        first, second = asked[early : count - late], done[late : count - early]
        scale = math.sqrt(np.vdot(first, first) * np.vdot(second, second))
        fits.append(np.vdot(first, second) / scale if scale else 0.0)
    # A repeated step fits at several shifts, and the shortest is the likeliest.
    best = int(np.argmax(np.array(fits) - 0.02 * np.abs(np.linspace(-1, 1, len(fits)))))
    is_inside = 0 < best < 2 * most_rows
    return best - most_rows if is_inside and fits[best] >= _LEAST_CORRELATION else None


def modified_z_scores(values: Vector, reference: Vector) -> Vector:
    """Iglewicz and Hoaglin's scores against `reference`. All are 0 if its MAD is."""
    median = np.median(reference)
    deviation = np.median(np.abs(reference - median))
    return 0.6745 * (values - median) / deviation if deviation else np.zeros_like(values)
