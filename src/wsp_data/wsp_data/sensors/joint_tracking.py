"""Checks joints' readings against their targets, on plain arrays.

A reading is *astray* if it is not where the targets have lately been. That alone may be a contact
or a slow robot. It is a fault if nothing can have held the joint, or if the reading does what no
obstacle makes it do: stands exactly still, leaps, or mirrors or copies a moving target.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wsp_core.robot import Vector
from wsp_data.sensors.report import SensorFinding, SensorReport, span_text

Mask = NDArray[np.bool_]

LEAST_STUCK_S = 0.5
_LEAST_ASTRAY_S = 0.3
_LEAST_EVIDENCE_S = 0.1
_ONE_FAULT_S = 1.0  # A flipped or swapped reading is right for a moment, as it crosses its target.
_AHEAD_S = 0.04  # The targets of a disarmed robot follow its joints.
_NOISE_FACTOR = 6.0
_SLOP_FACTOR = 5.0
_LEAP_RATIO = 4.0
_FIT_SHARE = 0.9


@dataclass(frozen=True)
class Following:
    """How well sound joints follow their targets. Distances are in the joints' own unit."""

    tolerance: float  # The least. Noise widens it, and so does play up to `widest`.
    widest: float = 0.0
    sag: float = 0.0  # A steady error up to this may be the joint's load.
    lag_s: float = 0.1  # Each joint's own.
    late_s: float = 0.0  # The whole arm's, beyond that: in the usual run of things,
    latest_s: float = 0.0  # and at worst.
    stale_s: float = 0.0  # How long one state may be repeated.
    unit: str = "rad"


@dataclass(frozen=True)
class JointRows:
    """One arm's joints at an even rate. The tables are (rows, len(names))."""

    names: Sequence[str]
    period_s: float
    targets: Vector
    measured: Vector

    def count(self, duration_s: float) -> int:
        """The rows that last at least this long."""
        return math.ceil(duration_s / self.period_s - 1e-9)

    def finding(self, check: str, column: int, span: slice, wording: str) -> SensorFinding:
        """The message is the joint's name and then `wording`, with the span in place of `{}`."""
        start_s, end_s = (round(row * self.period_s, 3) for row in (span.start, span.stop - 1))
        name = self.names[column]
        message = f"{name} {wording.replace('{}', span_text(start_s, end_s), 1)}"
        return SensorFinding(check, name, start_s, end_s, message)


def spans(mask: Mask, gap: int = 0) -> list[slice]:
    """The runs of true rows. Those with no more than `gap` rows between them count as one."""
    rows = np.flatnonzero(mask)
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > gap + 1) + 1)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]


def still_spans(reading: Vector, least_rows: int) -> list[slice]:
    """Where a reading repeats exactly, at least so many times."""
    repeats = (run for run in spans(np.diff(reading) == 0) if run.stop - run.start >= least_rows)
    return [slice(run.start, run.stop + 1) for run in repeats]


def noise_of(measured: Vector) -> Vector:
    """Each column's standard deviation from row to row, which smooth motion hardly adds to."""
    if len(measured) < 4:
        return np.zeros(measured.shape[1:])
    return np.asarray(np.median(np.abs(np.diff(measured, 3, axis=0)), axis=0) / 3.0)


def recent_range(values: Vector, behind: int, ahead: int = 0) -> tuple[Vector, Vector]:
    """For each row, the least and greatest value from `behind` rows before to `ahead` after."""
    padding = [(behind, ahead), *[(0, 0)] * (values.ndim - 1)]
    windows = sliding_window_view(np.pad(values, padding, "edge"), behind + ahead + 1, axis=0)
    return windows.min(axis=-1), windows.max(axis=-1)


def leaps(measured: Vector, least: float | Vector) -> Mask:
    """The rows that a reading reached in one step, far longer than those before and after it."""
    steps = np.diff(measured, axis=0, prepend=measured[:1])
    padded = np.pad(steps, [(2, 2), *[(0, 0)] * (steps.ndim - 1)])
    usual = (padded[1:-3] + padded[3:-1]) / 2
    around = np.array([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]])
    rough = np.abs(around - usual).max(axis=0)
    return np.asarray(np.abs(steps - usual) > np.maximum(least, _LEAP_RATIO * rough))


def unmoved(names: Sequence[str], duration_s: float, whole: str = "") -> SensorReport:
    """Says of joints that were never sent anywhere that they could not be checked.

    `whole` is a name for them all, such as "the left arm".
    """
    were = "was" if whole or len(names) == 1 else "were"
    message = f"{whole or ', '.join(names)} {were} hardly asked to move"
    return SensorReport(
        not_checked=tuple(SensorFinding("joint_stuck", n, 0.0, duration_s, message) for n in names)
    )


class Tracking:
    """Compares one arm's readings, which must be finite, with its targets."""

    def __init__(self, rows: JointRows, following: Following) -> None:
        self._rows, self._following = rows, following
        self._low, self._high = recent_range(
            rows.targets, rows.count(following.lag_s), rows.count(_AHEAD_S)
        )
        self._noise = _NOISE_FACTOR * noise_of(rows.measured)
        self.tolerance = following.tolerance + self._noise
        if following.widest:
            errors = np.abs(self._errors(following.latest_s)[0]) / following.tolerance
            slop = _SLOP_FACTOR * np.quantile(np.quantile(errors, 0.9, axis=0), 0.5, method="lower")
            wider = np.minimum((1 + slop) * following.tolerance, following.widest)
            self.tolerance = np.maximum(wider, following.tolerance) + self._noise
        # At each row, how many of the readings are new.
        self._changes = np.count_nonzero(np.diff(rows.measured, axis=0, prepend=np.nan), axis=1)
        self._repeated_s = self._ages_s()

    def _ages_s(self) -> Vector:
        """For how long the arm's whole state has been repeated, or lately was."""
        rows = self._rows
        index = np.arange(len(rows.measured))
        ages_s = (index - np.maximum.accumulate(index * (self._changes > 0))).astype(float)
        ages_s *= rows.period_s
        return np.minimum(recent_range(ages_s, rows.count(0.2))[1], self._following.stale_s)

    def _errors(self, most_late_s: float | Vector) -> tuple[Vector, NDArray[np.intp]]:
        """Each reading's distance from its targets, and the rows that those were taken from.

        A late arm is late in all its joints alike, so each row gets the delay that suits most.
        """
        rows = self._rows
        index = np.arange(len(rows.measured))
        errors = rows.measured - rows.measured.clip(self._low, self._high)
        cost, sources = self._cost(errors), index.copy()
        stride = max(1, rows.count(self._following.lag_s) // 2)
        for delay in range(stride, rows.count(float(np.max(most_late_s))) + 1, stride):
            at = np.flatnonzero((cost > 0) & (delay * rows.period_s <= most_late_s))
            then, measured = (at - delay).clip(0), rows.measured[at]
            delayed = measured - measured.clip(self._low[then], self._high[then])
            better = self._cost(delayed) < cost[at]
            at = at[better]
            errors[at], sources[at] = delayed[better], then[better]
            cost[at] = self._cost(errors[at])
        return errors, sources

    def _cost(self, errors: Vector) -> NDArray[np.intp]:
        return np.asarray((np.abs(errors) > self.tolerance).sum(axis=1))

    def idle(self) -> list[str]:
        """The joints whose targets moved too little for a stuck reading to show."""
        is_idle = np.ptp(self._rows.targets, axis=0) <= self.tolerance
        return [self._rows.names[column] for column in np.flatnonzero(is_idle).tolist()]

    def stuck(self) -> Iterator[tuple[int, slice]]:
        """Each column and span in which a reading stood exactly still while its target left it."""
        rows, late_s = self._rows, self._following.late_s
        errors, sources = self._errors(late_s + self._repeated_s)
        astray = astray_if_new = np.abs(errors) > self.tolerance
        if self._following.stale_s:
            errors_if_new, sources = self._errors(late_s)
            astray_if_new = np.abs(errors_if_new) > self.tolerance
        for column in np.flatnonzero(astray_if_new.any(axis=0)).tolist():
            for span in still_spans(rows.measured[:, column], rows.count(LEAST_STUCK_S)):
                newest = span.start + np.flatnonzero(self._changes[span])[-1]
                is_old = newest == span.start
                if is_old and span.stop - span.start <= rows.count(self._following.stale_s):
                    continue
                # A repeated state excuses a reading only until a new one confirms it.
                evidence = astray_if_new[span.start : newest, column].sum()
                evidence += astray[newest : span.stop, column].sum()
                travel = np.ptp(rows.targets[sources[span], column])
                if evidence >= rows.count(_LEAST_EVIDENCE_S) and travel > self.tolerance[column]:
                    yield column, span

    def check(self, free: Mask) -> SensorReport:
        """`free` has the rows at which nothing can have been holding the arm."""
        rows, following = self._rows, self._following
        errors, sources = self._errors(following.latest_s + self._repeated_s)
        astray = np.abs(errors) > self.tolerance
        leapt = leaps(rows.measured, self.tolerance) & leaps(errors, self.tolerance / 2)
        # After a state was repeated, the next one leaps in every joint. A swap does in two.
        leapt[1:] &= ((self._changes[1:] <= 2) | (self._changes[:-1] > 0))[:, None]
        stuck = {column: [s for _, s in run] for column, run in groupby(self.stuck(), _column)}
        found = []
        for column in range(len(rows.names)):
            still = []
            for span in spans(astray[:, column], rows.count(_ONE_FAULT_S)):
                at = span.start + np.flatnonzero(astray[span, column])
                check, wording, is_sure = self._explain(column, at, sources[at], errors[at, column])
                edges = leapt[span.start : span.stop + 1, column]
                is_loaded = np.median(np.abs(errors[at, column])) <= following.sag
                is_lasting = len(at) >= rows.count(_LEAST_ASTRAY_S)
                is_free = free[at].any() and not is_loaded
                if is_lasting and (is_sure or is_free or edges.any()):
                    still.append(rows.finding(check, column, span, wording))
            found += self._with_stuck(column, stuck.get(column, []), still)
        return SensorReport(tuple(found))

    def _with_stuck(
        self, column: int, stuck: list[slice], others: list[SensorFinding]
    ) -> list[SensorFinding]:
        """A stuck reading is astray as well, which is not said twice."""
        rows, unit = self._rows, self._following.unit
        found = []
        for span in stuck:
            travel = f"{np.ptp(rows.targets[span, column]):.3f} {unit}".rstrip()
            wording = f"is stuck {{}}: its reading never changed while its target moved {travel}"
            found.append(rows.finding("joint_stuck", column, span, wording))
        for other in others:
            within = [f for f in found if f.start_s <= other.end_s and other.start_s <= f.end_s]
            if other.check in ("joint_flipped", "joint_swapped") and within:
                found = [f for f in found if f not in within]
            elif within:
                continue
            found.append(other)
        return sorted(found, key=lambda finding: finding.start_s)

    def _explain(
        self, column: int, at: NDArray[np.intp], sources: NDArray[np.intp], errors: Vector
    ) -> tuple[str, str, bool]:
        """A check's name and wording for rows that are astray, and whether the fit proves it."""
        rows, tolerance = self._rows, self.tolerance[column]
        reading = rows.measured[at, column]
        # Any one value fits by chance, but not a whole movement.
        has_moved = bool(np.ptp(reading) > 4 * tolerance)

        def follows(values: Vector, other: int) -> bool:
            low, high = self._low[:, other], self._high[:, other]
            gaps = [np.abs(values - values.clip(low[row], high[row])) for row in (at, sources)]
            return bool((np.minimum(*gaps) <= tolerance).mean() >= _FIT_SHARE)

        for other in range(len(rows.names)):
            is_mutual = other != column and follows(rows.measured[at, other], column)
            if is_mutual and follows(reading, other):
                return "joint_swapped", f"is swapped with {rows.names[other]} {{}}", has_moved
        has_left = np.ptp(rows.targets[at, column]) > tolerance
        if has_left and np.ptp(reading) <= 2 * self._noise[column]:
            return "joint_stuck", "is stuck {}: its reading stayed while its target moved", False
        if follows(-reading, column):
            return "joint_flipped", "is flipped {}: it reads minus its target", has_moved
        size = f"{np.median(np.abs(errors)):.3f} {self._following.unit}".rstrip()
        return "joint_offset", f"is offset {{}}: it reads about {size} from its target", False


def _column(found: tuple[int, slice]) -> int:
    return found[0]


def without_non_finite(rows: JointRows) -> tuple[JointRows, SensorReport]:
    """Fails readings that are NaN or infinite, and puts their targets in their place."""
    targets, is_bad = np.nan_to_num(rows.targets, posinf=0, neginf=0), ~np.isfinite(rows.measured)
    failures = tuple(
        rows.finding("non_finite", column, span, "has no finite reading {}")
        for column in np.flatnonzero(is_bad.any(axis=0)).tolist()
        for span in spans(is_bad[:, column], rows.count(_ONE_FAULT_S))
    )
    measured = np.where(is_bad, targets, rows.measured)
    return replace(rows, targets=targets, measured=measured), SensorReport(failures)
