"""A progress bar on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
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


def progress(
    items: Iterable[T], total: int | Callable[[], int | None], unit: str = "sample"
) -> Iterator[T]:
    """Yield `items`, with a bar that counts them up to `total` if that takes a while.

    A `total` that is slow to find may be a function. Of nested loops, the outermost that has more
    than one item gets the bar.
    """
    if _silenced or total in (0, 1) or not _showing.acquire(blocking=False):
        yield from items
        return
    quiet_s, interval_s = (_QUIET_S, 0.1) if sys.stderr.isatty() else (_QUIET_IN_A_LOG_S,) * 2
    rest, shown_from_s = iter(items), time.monotonic() + quiet_s
    try:
        for done, item in enumerate(rest, 1):
            yield item
            if time.monotonic() > shown_from_s:
                from tqdm import tqdm  # Quick work does not wait for it to load.

                count = total() if callable(total) else total
                yield from tqdm(rest, total=count, initial=done, unit=unit, mininterval=interval_s)
    finally:
        _showing.release()
