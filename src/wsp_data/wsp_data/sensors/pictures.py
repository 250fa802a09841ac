"""Checks cameras against the robot's motion, on plain arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np

from wsp_core.geometry.stereo import EYES
from wsp_core.robot import Vector
from wsp_data.sensors import liveness, swaps
from wsp_data.sensors.film import CLEAR_CHANGE, Film
from wsp_data.sensors.report import SensorFinding, SensorReport, span_text
from wsp_data.sensors.timing import Timing, lag_limits_s, timing_of
from wsp_data.sensors.views import REAL_LATENCY_S, View, blind_view

_FEWEST_PICTURES = 3
_STILL_TEXTS: dict[liveness.Certainty, str] = {
    "sure": "is frozen {span}, while the robot moves",
    "likely": "may be frozen {span}, as it does not change while the robot moves",
    "unknown": "does not change {span}, but what moves may be out of its sight",
}


def check_pictures(
    films: Sequence[Film], times_s: Vector, joints: Vector, *, is_simulated: bool = False
) -> SensorReport:
    """Checks cameras of unknown poses against rows of measured joints, in any units."""
    view = blind_view(times_s, joints, 0.0 if is_simulated else REAL_LATENCY_S)
    return check_views(films, {film.name: view for film in films})


def check_views(films: Sequence[Film], views: Mapping[str, View]) -> SensorReport:
    """Checks each camera against the view of its name, and each pair for a swap."""
    usable = [film for film in films if len(film.frames) >= _FEWEST_PICTURES]
    report = SensorReport(
        not_checked=tuple(
            SensorFinding("camera_frozen", f.name, 0.0, 0.0, f"{f.name} has too few pictures")
            for f in films
            if f not in usable
        )
    )
    for one, other in combinations(usable, 2):
        report += _check_pair((one, other), (views[one.name], views[other.name]))
    swapped = {finding.subject for finding in report.failures}
    for film in usable:
        # Another camera's pictures would only be called frozen or shifted as well.
        if film.name not in swapped:
            report += _check_film(film, views[film.name])
    return report


def _finding(check: str, film: Film, span_s: Iterable[float], text: str) -> SensorFinding:
    """`text` follows the camera's name, and has {span} in it where the span goes."""
    start_s, end_s = (round(max(float(time_s), 0.0), 3) for time_s in span_s)
    message = f"{film.name} {text.replace('{span}', span_text(start_s, end_s))}"
    return SensorFinding(f"camera_{check}", film.name, start_s, end_s, message)


def _whole_s(film: Film) -> tuple[float, float]:
    return float(film.times_s[0]), float(film.times_s[-1])


def _swapped_spans_s(
    films: tuple[Film, Film], views: tuple[View, View]
) -> list[tuple[float, float]] | None:
    """None if the films never trade places, and nothing tells which camera is which."""
    start_s, end_s = _whole_s(films[0])
    edges_s = [start_s, *swaps.trades_s(*films), end_s]
    spans_s = list(pairwise(edges_s))
    longest = int(np.diff(edges_s).argmax())
    one, other = (film.between(*spans_s[longest]) for film in films)
    if min(len(one.frames), len(other.frames)) < _FEWEST_PICTURES:
        is_swapped = None
    elif (one.name, other.name) == EYES and views[0].marks and not views[0].is_real:
        is_swapped = swaps.eyes_are_swapped(one, other)
    else:
        is_swapped = swaps.are_swapped((one, other), views)
    if len(spans_s) == 1:
        return None if is_swapped is None else spans_s * is_swapped
    if is_swapped is None:  # A take more likely begins as it was set up.
        return spans_s[1::2]
    return spans_s[(longest + (not is_swapped)) % 2 :: 2]


def _check_pair(films: tuple[Film, Film], views: tuple[View, View]) -> SensorReport:
    one, other = films
    if (spans_s := _swapped_spans_s(films, views)) is None:
        has_poses = all(view.marks for view in views)
        cause = "nothing tells their views apart" if has_poses else "that needs the pose of each"
        text = f"and {other.name} could have each other's pictures throughout, as {cause}"
        return SensorReport(not_checked=(_finding("swapped", one, _whole_s(one), text),))
    return SensorReport(
        tuple(
            _finding("swapped", film, span_s, f"has the pictures of {source.name} {{span}}")
            for span_s in spans_s
            for film, source in (films, films[::-1])
        )
    )


def _overlap_s(one: SensorFinding, other: SensorFinding) -> float:
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s)


def _length_s(finding: SensorFinding) -> float:
    return finding.end_s - finding.start_s


def _check_film(film: Film, view: View) -> SensorReport:
    timing, dark = timing_of(film, view), _darkness(film)
    stills: dict[liveness.Certainty, list[SensorFinding]] = {key: [] for key in _STILL_TEXTS}
    for span, certainty in liveness.stills(film, view, timing.lag_s):
        found = _finding("frozen", film, film.times_s[[*span]], _STILL_TEXTS[certainty])
        stills[certainty].append(found)
    # A dead span can pass for a short shift, and a long shift has spans that look frozen.
    dead = (*dark.failures, *dark.warnings, *stills["likely"], *stills["sure"])
    shifted = _shifts(film, view, timing, dead)
    frozen = (found for found in stills["sure"] if not _lies_within(found, shifted.failures))
    failures = [*dark.failures, *frozen, *shifted.failures]
    for found in _replays(film, view):
        if all(_overlap_s(found, known) < 0 for known in failures):
            failures.append(found)
    unchecked = () if failures else tuple(_unchecked(film, view, stills["unknown"], timing.lag_s))
    warnings = (*dark.warnings, *stills["likely"], *shifted.warnings)
    lags_s = () if timing.lag_s is None else (timing.lag_s,)
    return SensorReport(tuple(failures), warnings, unchecked, lags_s)


def _lies_within(finding: SensorFinding, others: Sequence[SensorFinding]) -> bool:
    return any(_overlap_s(finding, other) >= _length_s(finding) / 2 for other in others)


def _darkness(film: Film) -> SensorReport:
    report, text = SensorReport(), "has no depth {span}" if film.is_depth else "is black {span}"
    for span, is_sure in liveness.black_spans(film):
        found = (_finding("black", film, film.times_s[[*span]], text),)
        report += SensorReport(found) if is_sure else SensorReport(warnings=found)
    return report


def _shifts(film: Film, view: View, timing: Timing, dead: Sequence[SensorFinding]) -> SensorReport:
    report, (least_s, most_s) = SensorReport(), lag_limits_s(view)
    shifts = [((shift.start_s, shift.end_s), shift.lag_s) for shift in timing.shifts]
    # Where no span stands out, the whole may. What a wrist camera sees is too hard to foresee.
    if timing.lag_s is not None and not (shifts or dead or view.rides):
        shifts = [(_whole_s(film), timing.lag_s)]
    is_foreseen = bool(timing.shifts or (view.marks and not view.is_real))
    if is_foreseen and not timing.shifts and timing.sound_fits_too:
        return report
    for span_s, lag_s in shifts:
        text = f"shows the robot's motion {abs(lag_s):.2f} s {'late' if lag_s > 0 else 'early'}"
        found = _finding("shifted", film, span_s, text + " {span}")
        beyond_s = round(max(least_s - lag_s, lag_s - most_s), 3)
        if beyond_s > 0 and not _lies_within(found, dead):
            is_sure = is_foreseen and beyond_s > view.latency_s / 2
            report += SensorReport((found,)) if is_sure else SensorReport(warnings=(found,))
    return report


def _replays(film: Film, view: View) -> Iterator[SensorFinding]:
    for old, again in liveness.replays(film, view):
        old_s, again_s = film.times_s[[old, again]]
        end_s = min(2 * again_s - old_s, film.times_s[-1])
        text = (
            f"is out of step {{span}}: at {again_s:.1f} s it jumps back by {again_s - old_s:.1f} s"
        )
        yield _finding("shifted", film, (old_s, end_s), text)


def _unchecked(
    film: Film, view: View, unsure: Sequence[SensorFinding], lag_s: float | None
) -> Iterator[SensorFinding]:
    """At most one for freezing and one for timing, so that a long take's report stays short."""
    if (
        not unsure
        and film.changes.max() < CLEAR_CHANGE
        and np.ptp(view.joints, axis=0).max(initial=0) < 1
    ):
        yield _finding("frozen", film, _whole_s(film), "has no motion to show {span}")
        return
    if unsure:
        longest = max(unsure, key=_length_s)
        more = f" (the longest of {len(unsure)} such spans)" if len(unsure) > 1 else ""
        yield SensorFinding(
            longest.check, film.name, longest.start_s, longest.end_s, longest.message + more
        )
    if lag_s is None and film.changes.max() >= CLEAR_CHANGE:
        yield _finding(
            "shifted", film, _whole_s(film), "shows too little varied motion {span} to be timed"
        )
