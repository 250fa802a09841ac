"""Guesses where the person is now, from the commands that have arrived so far.

It looks for the moments of the recent past that were most like the present, and expects what
followed them. That suits motion that repeats, such as walking. Elsewhere it changes nothing.
"""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wsp_core.clock import SAMPLE_S
from wsp_humanoid.control.reference import JOINTS, Setpoint

_MEMORY_STEPS = round(8.0 / SAMPLE_S)
_WINDOW_STEPS = round(0.4 / SAMPLE_S)
_NEIGHBOURS = 10
_LIKENESS_RAD = 0.3  # At this distance from the present, a moment is trusted by 1/e.
_SMOOTHING = 0.3  # Of the correction in a step, since the best match can change at once.


class Predictor:
    """Looks `horizon_s` ahead. With a horizon of 0 it changes nothing."""

    def __init__(self, horizon_s: float) -> None:
        self._horizon_steps = round(horizon_s / SAMPLE_S)
        self._past: deque[np.ndarray] = deque(maxlen=_MEMORY_STEPS + self._horizon_steps)
        self._correction: np.ndarray | float = 0.0

    def step(self, setpoint: Setpoint | None) -> Setpoint | None:
        """The setpoint, moved on by the expected change. Call it once in each control step."""
        if setpoint is None or setpoint.after_jump:
            self._past.clear()
            self._correction = 0.0
        if setpoint is None or not self._horizon_steps:
            return setpoint
        self._past.append(setpoint.command)
        if len(self._past) >= self._horizon_steps + _WINDOW_STEPS + _NEIGHBOURS:
            self._correction += _SMOOTHING * (self._expected_change() - self._correction)
        return Setpoint(setpoint.command + self._correction, setpoint.after_jump)

    def _expected_change(self) -> np.ndarray:
        past = np.array(self._past)
        windows = sliding_window_view(past[:, JOINTS], _WINDOW_STEPS, axis=0)[..., ::-4]
        # Only those whose outcome has arrived.
        known, present = windows[: -self._horizon_steps], windows[-1]
        squares = np.square(known - present).mean(axis=(1, 2))
        nearest = np.argsort(squares)[:_NEIGHBOURS]
        trust = np.exp(-squares[nearest] / _LIKENESS_RAD**2)
        outcomes = past[nearest + _WINDOW_STEPS - 1 + self._horizon_steps]
        return np.asarray(trust @ (outcomes - past[-1]) / _NEIGHBOURS)
