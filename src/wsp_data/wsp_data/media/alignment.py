"""Lines a free-running stream up with a grid: each time gets the newest item not after it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import quantiles
from typing import TypeVar

T = TypeVar("T")

_SLOW_FACTOR = 1.6
_SLOW_FOR_NS = 500_000_000


def align(stamped: Iterable[tuple[int, T]], grid_ns: Iterable[int]) -> Iterator[tuple[T, int]]:
    """Each item with its age. Before the stream begins, the first has an age below 0."""
    items = iter(stamped)
    current, upcoming = next(items, None), next(items, None)
    if current is None:
        return
    for time_ns in grid_ns:
        while upcoming is not None and upcoming[0] <= time_ns:
            current, upcoming = upcoming, next(items, None)
        yield current[1], time_ns - current[0]


def slow_spells(stamps_ns: Sequence[int]) -> list[tuple[int, int, float]]:
    """Where a stream ran well under its usual rate: the start, the end and the rate then."""
    gaps = list(pairwise(stamps_ns))
    if len(gaps) < 4:
        return []
    usual_ns = quantiles([end - start for start, end in gaps], n=4)[0]
    spells = []
    for slow, run in groupby(gaps, lambda gap: gap[1] - gap[0] > _SLOW_FACTOR * usual_ns):
        spell = list(run)
        start_ns, end_ns = spell[0][0], spell[-1][1]
        if slow and end_ns - start_ns >= _SLOW_FOR_NS:
            spells.append((start_ns, end_ns, len(spell) * 1e9 / (end_ns - start_ns)))
    return spells
