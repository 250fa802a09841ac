"""A progress bar on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

_silenced = False


def silence() -> None:
    """Hide this process's bars. A worker's would write over its parent's."""
    global _silenced
    _silenced = True


def progress(items: Iterable[T], total: int, unit: str = "sample") -> Iterator[T]:
    """Yield `items`, with a bar that counts them up to `total`."""
    interval_s = 0.1 if sys.stderr.isatty() else 10  # A log needs fewer lines.
    yield from tqdm(
        items, total=total, unit=unit, mininterval=interval_s, file=sys.stderr, disable=_silenced
    )
