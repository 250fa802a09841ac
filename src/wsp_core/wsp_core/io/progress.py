"""A progress bar on standard error."""

import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_QUIET_S = 1.0
_QUIET_IN_A_LOG_S = 10.0

_silenced = False
_showing = threading.Lock()


def silence() -> None:
    """Hide this process's bars. A worker's or a node's would write over its parent's."""
    global _silenced
    _silenced = True


def progress(items: Iterable[T], total: int, unit: str = "sample") -> Iterator[T]:
    """Yield `items`, with a bar that counts them up to `total` if that takes a while.

    Of nested loops, the outermost that has more than one item gets the bar.
    """
    if _silenced or total < 2 or not _showing.acquire(blocking=False):
        yield from items
        return
    delay_s, interval_s = (_QUIET_S, 0.1) if sys.stderr.isatty() else (_QUIET_IN_A_LOG_S,) * 2
    try:
        from tqdm import tqdm

        yield from tqdm(
            items, total=total, unit=unit, delay=delay_s, mininterval=interval_s, file=sys.stderr
        )
    finally:
        _showing.release()
