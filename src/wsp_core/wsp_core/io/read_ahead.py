"""Making an iterator's next items while its last ones are being used."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_AHEAD = 8


def read_ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items and errors in the same order, made a few ahead by a second thread."""
    boxed = ([item] for item in items)

    def next_box() -> list[T]:
        return next(boxed, [])

    with ThreadPoolExecutor(1) as thread:
        pending = deque(thread.submit(next_box) for _ in range(_AHEAD))
        while box := pending.popleft().result():
            pending.append(thread.submit(next_box))
            yield box[0]
