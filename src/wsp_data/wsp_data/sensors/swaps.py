"""Whether two cameras have each other's pictures."""

from collections.abc import Iterator

import numpy as np

from wsp_data.sensors.film import CLEAR_CHANGE, HEIGHT_PX, Film, change, is_black, residuals
from wsp_data.sensors.timing import LEAST_EVIDENCE, evidence_for, misfit
from wsp_data.sensors.views import LARGE_PX, Marks, View

_TRADE_FACTOR = 2.0
_BATCH = 16
_SAMPLES, _FEWEST_MOVES, _MOST_MOVES = 20, 20, 100
_CLEAR_MOVE_PX = 0.3
# By how much one pairing of films and views must lead, in the share that the films show.
_LEAST_LEAD_IN_MOVES, _LEAST_LEAD_IN_OBJECTS = 0.3, 0.35
_LEAST_PARALLAX = 1.3


def trades_s(one: Film, other: Film) -> Iterator[float]:
    """The times at which each film jumps to carry on from where the other one was."""
    cuts = np.flatnonzero(one.changes >= CLEAR_CHANGE)
    before = np.searchsorted(other.times_s, one.times_s[cuts] + 1e-6) - 1
    after = np.searchsorted(other.times_s, one.times_s[cuts + 1] - 1e-6)
    has_both = (before >= 0) & (after < len(other.times_s))
    noise = max(one.noise, other.noise)
    candidates = [
        (cut, old, new)
        for cut, old, new in np.transpose([cuts, before, after])[has_both].tolist()
        if other.changes[old:new].max(initial=0) >= one.changes[cut] / (2 * _TRADE_FACTOR)
    ]
    for at in range(0, len(candidates), _BATCH):
        cut, old, new = np.transpose(candidates[at : at + _BATCH])
        olds = np.stack([one.frames[cut], other.frames[old]])
        news = np.stack([one.frames[cut + 1], other.frames[new]])
        straight, crossed = (change(olds, to, noise).reshape(2, -1) for to in (news, news[::-1]))
        is_trade = (
            (straight.sum(axis=0) > _TRADE_FACTOR * crossed.sum(axis=0))
            & (crossed.max(axis=0) < straight.min(axis=0))
            & ~(is_black(olds) | is_black(news)).any(axis=0)
        )
        yield from one.times_s[cut[is_trade] + 1].tolist()


def _objects_shown(film: Film, view: View, marks: Marks) -> Iterator[bool]:
    """For each object that should be in sight, in some pictures, whether it stands out there."""
    pictures = np.unique(np.linspace(0, len(film) - 1, _SAMPLES).astype(int))
    rows = view.rows(film.times_s[pictures] - view.latency_s / 2).tolist()
    for picture, row in zip(film.frames[pictures], rows, strict=True):
        for body in np.flatnonzero(marks.in_sight[row]).tolist():
            if not marks.is_tool[body] and not marks.is_large(row, body):
                yield marks.contrast(picture, row, body) >= film.least_contrast


def _moves_shown(film: Film, view: View, marks: Marks) -> Iterator[bool]:
    """For some moves of things that should be in sight, whether the picture changed there."""
    rows = view.rows(film.times_s - view.latency_s / 2)
    moves_px = np.abs(np.diff(marks.places_px[rows, :, :2], axis=0)).max(axis=2)
    is_small = marks.radii_px[rows[1:]] < LARGE_PX
    moves = np.argwhere((moves_px >= _CLEAR_MOVE_PX) & marks.in_sight[rows[1:]] & is_small)
    for before, body in moves[:: len(moves) // _MOST_MOVES + 1].tolist():
        changed = residuals(film.frames[before], film.frames[before + 1]).reshape(HEIGHT_PX, -1)
        yield marks.patch(changed, rows[before + 1], body).max() >= film.least_contrast / 2


def are_swapped(films: tuple[Film, Film], views: tuple[View, View]) -> bool | None:
    """Whether each film as a whole is of the other's view, or None if nothing tells them apart.

    It goes by when the pictures change, then by where they change, and then by what they show.
    """
    if not all(view.marks for view in views):
        return None
    pairings = [list(zip(films, order, strict=True)) for order in (views, views[::-1])]
    own, crossed = (sum(misfit(*pair) for pair in pairs) for pairs in pairings)
    pictures = sum(map(len, films))
    if evidence_for(own, crossed, pictures) >= LEAST_EVIDENCE / 4:
        return False
    if evidence_for(crossed, own, pictures) >= LEAST_EVIDENCE:
        return True
    if any(view.is_real for view in views):
        return None  # A real camera's stated pose is too rough to say where things should be.
    for shown, fewest, least_lead in (
        (_moves_shown, _FEWEST_MOVES, _LEAST_LEAD_IN_MOVES),
        (_objects_shown, 2 * _SAMPLES, _LEAST_LEAD_IN_OBJECTS),
    ):
        hits = (
            [h for f, v in pairs if v.marks for h in shown(f, v, v.marks)] for pairs in pairings
        )
        own, crossed = (sum(found) / max(len(found), fewest) for found in hits)
        if abs(own - crossed) >= least_lead:
            return bool(own < crossed)
    return None


def eyes_are_swapped(left: Film, right: Film) -> bool | None:
    """The same for parallel cameras. The left eye sees everything further to the right."""
    count = min(len(left.frames), len(right.frames))
    pictures = np.unique(np.linspace(0, count - 1, _SAMPLES).astype(int))
    lefts, rights = (film.frames[pictures].astype(float) for film in (left, right))
    lefts *= rights.mean(axis=(1, 2), keepdims=True) / (lefts.mean(axis=(1, 2), keepdims=True) + 1)
    own = np.square(lefts[..., 1:] - rights[..., :-1]).sum()
    crossed = np.square(lefts[..., :-1] - rights[..., 1:]).sum()
    return bool(crossed < own) if max(own, crossed) > _LEAST_PARALLAX * min(own, crossed) else None
