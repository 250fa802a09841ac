"""Where in an episode nothing is asked to move. Ranges of rows are half open."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wsp_core.robot import Vector

Range = tuple[int, int]

_IDLE_RAD_S = 0.01
# Speed is judged over this long, so that a leader arm's noise is no motion, nor a turn a rest.
_LEAST_IDLE_S = 0.5
_LEAD_S, _SETTLE_S = 0.2, 0.5  # Kept before a motion, and after it for a released object to land.


def runs(mask: NDArray[np.bool_]) -> list[Range]:
    """Each stretch in which it is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def idle_ranges(path: Vector, rate_hz: float) -> list[Range]:
    """Rests of 0.5 s or more, in rows of joints in radians and of grippers from 0 to 1."""
    steps = math.ceil(_LEAST_IDLE_S * rate_hz)
    if len(path) <= steps:
        return []
    spread = np.ptp(sliding_window_view(path, steps + 1, axis=0), axis=2)
    is_still = (spread < _IDLE_RAD_S * steps / rate_hz).all(axis=1)
    return runs(np.convolve(is_still, np.ones(steps + 1)) > 0)


def active_ranges(path: Vector, rate_hz: float) -> list[Range]:
    """The rows that are not idle, with 0.2 s before each motion and 0.5 s after it."""
    is_active = np.ones(len(path), bool)
    for start, stop in idle_ranges(path, rate_hz):
        first = start + math.ceil(_SETTLE_S * rate_hz) if start else 0
        last = stop - math.ceil(_LEAD_S * rate_hz) if stop < len(path) else stop
        is_active[first:last] = False
    return runs(is_active)
