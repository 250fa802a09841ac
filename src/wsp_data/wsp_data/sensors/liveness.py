"""Whether a camera is alive: where it is black, stands still, or shows old pictures again."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wsp_data.sensors.film import BLANK_DEVIATION, CLEAR_CHANGE, NO_CHANGE, Film, Grey, is_black
from wsp_data.sensors.views import View

_SHORTEST_BLACK_S = 0.5
_SHORTEST_FREEZE_S = 0.75
_LONGEST_REPLAY = 12  # Pictures.
_SURE_MOVE_PX = 0.5  # In the small picture, and for a thing that stands out well.
_CATCH_UP_FACTOR = 2.0

_LIT_LEVEL = 100.0
_FEWEST_PICTURES = 4
_EDGE_LEVELS = 20
_FEWEST_EDGES = 3
_LOOK_AHEAD = 64
_FEWEST_JOINTS = 3  # Of a robot that is all in view, as one or two may be behind it.
_MOST_JOINTS = 0.6  # More than one arm of two has.
_ALWAYS, _FEWEST_ANSWERS = 0.9, 10
_SENSOR_NOISE = 0.3
_SHORTEST_STILL_FILM_S = 2.0
_MAY_RIDE = re.compile("left|right|wrist|hand|arm|grip", re.IGNORECASE)

Certainty = Literal["sure", "likely", "unknown"]
Span = tuple[int, int]  # A film's first and last picture.


def _runs(flags: NDArray[np.bool_]) -> list[Span]:
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return [(first, stop - 1) for first, stop in edges.reshape(-1, 2).tolist()]


def _lasts(film: Film, span: Span, seconds: float) -> bool:
    return bool(film.times_s[span[1]] - film.times_s[span[0]] >= seconds - 1e-6)


def black_spans(film: Film) -> Iterator[tuple[Span, bool]]:
    """Each with whether it is sure to be the camera's fault.

    A picture may fade as the camera nears something dark, and depth is lost close to anything.
    """
    last = len(film.frames) - 1
    for span in _runs(is_black(film.frames)):
        if _lasts(film, span, _SHORTEST_BLACK_S):
            beside = film.frames[[max(span[0] - 1, 0), min(span[1] + 1, last)]]
            is_abrupt = not film.is_depth and beside.max() > _LIT_LEVEL
            yield span, is_abrupt or span == (0, last)


def _still_spans(film: Film) -> Iterator[Span]:
    """Where every picture is the same as the first, however slowly they may drift apart."""
    for first, stop in _runs((film.changes < NO_CHANGE) & ~is_black(film.frames[1:])):
        at = first + 1
        while _lasts(film, (first, stop + 1), _SHORTEST_FREEZE_S):
            batch = np.arange(at, min(at + _LOOK_AHEAD, stop + 2))
            differing = batch[film.change(np.array([first]), batch) >= NO_CHANGE]
            at = int(differing[0] if len(differing) else batch[-1] + 1)
            if len(differing) or at > stop + 1:
                if at - first >= _FEWEST_PICTURES and _lasts(
                    film, (first, at - 1), _SHORTEST_FREEZE_S
                ):
                    yield first, at - 1
                first, at = min(at, stop + 1), at + 1


def _surely_differs(
    film: Film, view: View, picture: int, rows: NDArray[np.intp], *, at_all: bool = False
) -> bool:
    """Whether something that `picture` shows was elsewhere at one of `rows` than at the first.

    It takes a smaller move to change a picture `at_all` than to change it beyond its noise.
    """
    if view.sees_all:
        return bool((np.ptp(view.joints[rows], axis=0) >= 1).sum() >= _FEWEST_JOINTS)
    if (marks := view.marks) is None or view.is_real:
        return False
    share = 0.5 if at_all else 1.0
    for body in np.flatnonzero(marks.in_sight[rows].any(axis=0)).tolist():
        seen = rows[marks.in_sight[rows, body]]
        moves_px = np.abs(marks.places_px[seen, body] - marks.places_px[seen[0], body]).max(axis=0)
        # A long thing looks the same as it slides along itself.
        moved_px = moves_px[:2].min() / 4 if marks.is_large(seen[0], body) else moves_px.max()
        if moved_px >= share * _SURE_MOVE_PX:
            contrast = marks.contrast(film.frames[picture], seen[0], body)
            if contrast * min(moved_px, 1) >= share * film.least_contrast:
                return True
    return False


def _edges(frame: Grey) -> NDArray[np.float64]:
    return np.asarray(np.hypot(*np.gradient(frame.astype(float))))


def _catches_up(film: Film, view: View, span: Span, lag_s: float | None) -> bool:
    """Whether the picture ends the span with a jump that only the span's motion explains."""
    first, last = span
    if last + 2 >= len(film) or film.changes[last] < CLEAR_CHANGE:
        return False
    # Something that comes into view is no jump, as all that was there stays where it was.
    old, new = map(_edges, film.frames[last : last + 2])
    if ((old > _EDGE_LEVELS) & (new < old / 3)).sum() < _FEWEST_EDGES:
        return False
    lags_s = np.linspace(0, view.latency_s, 3) if lag_s is None else np.array([lag_s])
    rows = view.rows_within(film.times_s[first], film.times_s[last] - lags_s.max())
    during, stop = np.ptp(view.joints[rows], axis=0), min(last + 4, len(film) - 1)
    for times_s in film.times_s[last : stop + 1] - lags_s[:, None]:
        steps = np.abs(np.diff(view.joints_at(times_s), axis=0))
        if (steps[0] > during / 2)[steps[0] > max(0.02, steps[0].max() / 3)].any():
            return False  # What moved then had not been moving, and may be all that it sees.
        # The next pictures tell how much a move of that size changes it.
        sizes = np.linalg.norm(steps, axis=1) + 0.02
        usual = film.changes[last + 1 : stop] * (sizes[0] / sizes[1:]).clip(0.5)
        is_telling = sizes[1:] > sizes[0] / 3
        if not is_telling.any() or film.changes[last] < _CATCH_UP_FACTOR * usual[is_telling].max():
            return False
    return True


def _usually_answers(film: Film, view: View, span: Span, moved: NDArray[np.bool_]) -> bool:
    """Whether most joints moved in the span, and the picture always changes when one of them does.

    A film that never changes has no chance to show that. Only an idle arm's camera may be so.
    """
    if span == (0, len(film) - 1):
        is_asked = bool(moved.mean() > _MOST_JOINTS) or not _MAY_RIDE.search(film.name)
        return is_asked and film.times_s[-1] - film.times_s[0] >= _SHORTEST_STILL_FILM_S
    ending = film.changes[span[1] : span[1] + 2]
    if len(ending) and ending[0] < max(CLEAR_CHANGE, ending[-1]):
        return False  # It eases back into motion, as when something comes into view.
    if moved.sum() <= _MOST_JOINTS * (np.ptp(view.joints, axis=0) >= 1).sum():
        return False
    steps = np.abs(np.diff(view.joints_at(film.times_s - view.latency_s / 2)[:, moved], axis=0))
    asked = steps > np.maximum(steps[span[0] : span[1]].mean(axis=0), 0.05)
    asked[span[0] : span[1]] = False
    answered = asked & (np.convolve(film.changes, (1, 1, 1), "same") >= CLEAR_CHANGE)[:, None]
    enough = np.maximum(_ALWAYS * asked.sum(axis=0), _FEWEST_ANSWERS)
    return bool((answered.sum(axis=0) >= enough).any())


def stills(film: Film, view: View, lag_s: float | None) -> Iterator[tuple[Span, Certainty]]:
    """Where the picture stood still while something moved, and how sure it is that it froze.

    `lag_s` is the camera's lag, if that is known.
    """
    for span in _still_spans(film):
        first, last = span
        rows = view.rows_within(film.times_s[first], film.times_s[last] - view.latency_s)
        if not (moved := np.ptp(view.joints[rows], axis=0) >= 0.5).any():
            continue
        is_copied = not np.ptp(film.frames[first : last + 1], axis=0).any()
        differs = _surely_differs(film, view, first, rows, at_all=is_copied)
        if differs or _catches_up(film, view, span, lag_s):
            yield span, "sure"
            continue
        # A simulator's take says what was in sight, so there is no need to guess.
        is_known = view.marks is not None and not view.latency_s
        is_likely = not is_known and _usually_answers(film, view, span, moved)
        if (
            is_copied
            and film.frames[first].std() > BLANK_DEVIATION
            and (view.is_real or (is_likely and film.noise > _SENSOR_NOISE))
        ):
            yield span, "sure"
        else:
            yield span, "likely" if is_likely else "unknown"


def _nearest_earlier(film: Film, picture: int) -> int | None:
    """A recent picture that is far more like this one than the last is, at a coarse glance."""
    start = max(picture - _LONGEST_REPLAY, 0)
    fine = film.frames[start : picture + 1].astype(float)
    halved = fine[:, ::2] + fine[:, 1::2]
    coarse = halved[:, :, ::2] + halved[:, :, 1::2]
    coarse /= coarse.mean(axis=(1, 2), keepdims=True) + 1
    apart = np.square(coarse[:-1] - coarse[-1]).sum(axis=(1, 2))
    return start + int(apart.argmin()) if apart.min() < apart[-1] / 4 else None


def _motion_is_new(view: View, old_s: NDArray[np.float64], new_s: NDArray[np.float64]) -> bool:
    """Whether things moved at the new times, and none of them as it did at the old."""
    old, new = (view.joints_at(times_s - view.latency_s / 2) for times_s in (old_s, new_s))
    moved = np.maximum(np.ptp(old, axis=0), np.ptp(new, axis=0))
    moving = moved > max(0.3, 0.2 * moved.max(initial=0))
    return bool(moving.any() and (np.abs(new - old).max(axis=0) > moved / 2)[moving].all())


def replays(film: Film, view: View) -> Iterator[Span]:
    """Pairs of an old picture and the one from which the film runs through it again."""
    for again in (np.flatnonzero(film.changes[:-1] >= CLEAR_CHANGE) + 1).tolist():
        if (old := _nearest_earlier(film, again)) is None:
            continue
        period = again - old
        olds = np.arange(old, min(old + 3, again, len(film.frames) - period))
        twins = film.change(olds, olds + period) < NO_CHANGE
        if not twins[:2].all():
            continue
        old_s, new_s = film.times_s[olds], film.times_s[olds + period]
        is_sure = not view.latency_s and all(
            _surely_differs(film, view, old, view.rows(np.array(pair)))
            for pair in zip(old_s[:2], new_s[:2], strict=True)
        )
        if not is_sure and twins.sum() == 3 and film.changes[olds[:2]].min() >= CLEAR_CHANGE / 2:
            # What trembles, blinks or turns in the background comes round again and again.
            rounds = np.array([old - period, old + 2, again + period]).clip(0, len(film) - 1)
            is_cycle = (film.change(np.array([old]), rounds) < NO_CHANGE)[rounds != old].any()
            is_sure = not is_cycle and _motion_is_new(view, old_s, new_s)
        if is_sure:
            yield old, again
