"""Whether a camera's picture changes at the moments when the robot moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wsp_core.robot import Vector
from wsp_data.sensors.film import CLEAR_CHANGE, Film
from wsp_data.sensors.views import View

_LONGEST_SHIFT_S = 2.0
_SHORTEST_SPAN_S = 0.8
# Evidence is the misfit that an explanation removes, in pictures' worth of the usual misfit.
LEAST_EVIDENCE = 32.0
_LEAST_FIXED_EVIDENCE = 16.0  # A camera of a known and fixed pose is easy to foresee.
# Where more may be in the picture than is known, chance explains more.
_LEAST_BLIND_EVIDENCE, _SHORTEST_BLIND_SPAN_S = 36.0, 2.5
_LEAST_GAIN = 2.0  # The explanation must also divide its span's misfit by this.

_STEP_S = 0.05
_LAGS_S = np.arange(-_LONGEST_SHIFT_S, _LONGEST_SHIFT_S + _STEP_S / 2, _STEP_S).round(2)
_BLOCK = 300  # Pictures that share one fit, as the scene changes during a long take.
_LEAST_TRAVEL = 0.1
_FIT_ROUNDS = 12
_POWER = 0.3  # So that small changes count as well as large ones.
# Motion that changes nothing is common, as over a bare table. A change without motion is not.
_UNSEEN_WEIGHT = 0.15
_LEAST_MISFIT = 0.02
_SEAM_ERROR = 0.3
_CLEAR_PEAK = 5.0
_ALIKE = 1.2  # Misfits within this factor do not tell two lags apart.


@dataclass(frozen=True)
class Shift:
    """A span whose pictures fit the motion of `lag_s` earlier better than that at their stamps."""

    start_s: float
    end_s: float
    lag_s: float
    evidence: float


def lag_limits_s(view: View) -> tuple[float, float]:
    """The least and the most by which a sound camera's pictures follow the joints."""
    return -_STEP_S - view.latency_s / 4, _STEP_S + view.latency_s


def _is_sound(view: View) -> NDArray[np.bool_]:
    least_s, most_s = lag_limits_s(view)
    return (least_s - 1e-6 <= _LAGS_S) & (most_s + 1e-6 >= _LAGS_S)


def _smoothed(values: Vector) -> Vector:
    padded = np.concatenate([values[..., :1], values, values[..., -1:]], axis=-1)
    return np.asarray((padded[..., :-2] + 2 * values + padded[..., 2:]) / 4)


class _Fit:
    """A stretch's changes as a weighted sum of the view's motions, at each of some lags."""

    def __init__(self, times_s: Vector, changes: Vector, view: View, lags_s: Vector) -> None:
        travel = view.travel(times_s - lags_s[:, None]).transpose(0, 2, 1)
        travel = travel[:, travel.max(axis=(0, 2)) > _LEAST_TRAVEL]
        travel = np.concatenate([travel, np.ones((len(lags_s), 1, len(changes)))], axis=1)
        if view.latency_s:  # A camera that runs free also jitters, and repeats pictures.
            changes, travel = _smoothed(changes), _smoothed(travel)
        totals = travel.sum(axis=2) + _LEAST_TRAVEL
        weights = changes.sum() / totals / travel.shape[1]
        for _ in range(_FIT_ROUNDS):  # Richardson and Lucy's iteration, which keeps them positive.
            ratios = changes / ((weights[:, None] @ travel)[:, 0] + 1e-3)
            weights *= (travel @ ratios[..., None])[..., 0] / totals
        self.times_s, self._changes, self._travel, self._weights = times_s, changes, travel, weights
        self.errors = self._errors((weights[:, None] @ travel)[:, 0])
        self.misfits = _misfits(self.errors)

    def _errors(self, expected: Vector) -> Vector:
        scale = 2 * _POWER * max(self._changes.mean(), CLEAR_CHANGE) ** _POWER
        return np.asarray(((self._changes + 0.01) ** _POWER - (expected + 0.01) ** _POWER) / scale)

    def shared_misfits(self) -> Vector:
        """With the best lag's weights for every lag, so that their spans can be compared."""
        return _misfits(
            self._errors(self._weights[self.misfits.sum(axis=1).argmin()] @ self._travel)
        )


def _misfits(errors: Vector) -> Vector:
    return np.asarray(np.log1p(2 * errors**2 * np.where(errors > 0, 1, _UNSEEN_WEIGHT)) / 2)


def _fits(film: Film, view: View, lags_s: Vector) -> Iterator[_Fit]:
    count = len(film.changes)
    edges = np.linspace(0, count, -(-count // _BLOCK) + 1).astype(int)
    for first, stop in pairwise(edges):
        yield _Fit(film.times_s[first : stop + 1], film.changes[first:stop], view, lags_s)


def _best_shift(fit: _Fit, sound: NDArray[np.bool_], shortest_s: float) -> Shift | None:
    """Of all spans and unsound lags, the pair that removes most misfit."""
    on_time = np.where(sound, fit.misfits.sum(axis=1), np.inf).argmin()
    misfits, count = fit.shared_misfits(), len(fit.times_s) - 1
    # The picture jumps where a shift begins or ends, so the shift explains those changes too.
    seams = _misfits((fit.errors[on_time] - _SEAM_ERROR).clip(0))
    before, after = np.r_[0, seams], np.r_[seams, 0]
    saved = np.cumsum(np.pad(fit.misfits[on_time] - misfits, ((0, 0), (1, 0))), axis=1)
    least = int(np.searchsorted(fit.times_s, fit.times_s[0] + shortest_s - 1e-6))
    if least > count:
        return None
    totals = (saved + after)[:, least:] - np.minimum.accumulate(saved - before, axis=1)[:, :-least]
    totals[sound] = -np.inf
    lag, last = np.unravel_index(totals.argmax(), totals.shape)
    first, stop = (saved - before)[lag, : last + 1].argmin(), last + least
    unshifted = min(m[sound, first:stop].sum(axis=1).min() for m in (fit.misfits, misfits))
    unshifted += before[first] + after[stop]
    shifted = misfits[lag, first:stop].sum()
    start_s, end_s = fit.times_s[[first, stop]].tolist()
    # Some distant moment will fit any short span.
    if unshifted < _LEAST_GAIN * shifted or end_s - start_s < 2 * abs(_LAGS_S[lag]):
        return None
    usual = max(fit.misfits[on_time].sum() - totals[lag, last], 0) / count + _LEAST_MISFIT
    return Shift(start_s, end_s, float(_LAGS_S[lag]), float((unshifted - shifted) / usual))


@dataclass(frozen=True)
class Timing:
    """`lag_s` is the one lag that fits the whole film best, or None if none stands out."""

    lag_s: float | None
    shifts: tuple[Shift, ...]
    sound_fits_too: bool  # As in slow, smooth motion, which fits many lags alike.


def timing_of(film: Film, view: View) -> Timing:
    """Holds the moments at which the picture changed against those at which things moved."""
    least, shortest_s = LEAST_EVIDENCE if view.rides else _LEAST_FIXED_EVIDENCE, _SHORTEST_SPAN_S
    if view.is_real or not (view.marks or view.sees_all):
        least, shortest_s = _LEAST_BLIND_EVIDENCE, _SHORTEST_BLIND_SPAN_S
    totals, shifts = np.zeros(len(_LAGS_S)), list[Shift]()
    for fit in _fits(film, view, _LAGS_S):
        totals += fit.misfits.sum(axis=1)
        if (shift := _best_shift(fit, _is_sound(view), shortest_s)) and shift.evidence >= least:
            last = shifts[-1] if shifts else None
            if last and shift.start_s - last.end_s < 1 and abs(shift.lag_s - last.lag_s) < 0.11:
                shift = Shift(shifts.pop().start_s, shift.end_s, last.lag_s, last.evidence)
            shifts.append(shift)
    best = totals.argmin()
    rival = totals[np.abs(_LAGS_S - _LAGS_S[best]) > 0.3].min()
    usual = totals[best] / max(len(film.changes), 1) + _LEAST_MISFIT
    is_clear = rival - totals[best] > _CLEAR_PEAK * usual
    if view.latency_s and not _is_sound(view)[best]:  # A few even steps also fit a step away.
        is_clear &= film.times_s[-1] - film.times_s[0] >= _SHORTEST_BLIND_SPAN_S
    sound_fits_too = bool(totals[_is_sound(view)].min() < _ALIKE * totals[best])
    return Timing(float(_LAGS_S[best]) + 0.0 if is_clear else None, tuple(shifts), sound_fits_too)


def misfit(film: Film, view: View) -> float:
    """How badly the view's motion explains the film's changes, at the best of the sound lags."""
    fits = _fits(film, view, _LAGS_S[_is_sound(view)])
    return sum(float(fit.misfits.sum(axis=1).min()) for fit in fits)


def evidence_for(better: float, worse: float, pictures: int) -> float:
    """The evidence for the better of two misfits, or 0 if it is not much the better."""
    if worse < _LEAST_GAIN * better:
        return 0.0
    return (worse - better) / (better / pictures + _LEAST_MISFIT)
