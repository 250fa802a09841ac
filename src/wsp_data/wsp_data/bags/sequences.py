"""Sequences that take no more memory for a long take than for a short one."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

from wsp_data.bags.scratch import ScratchFile

T = TypeVar("T")

_BLOCK = 128  # Items. A list holds at most two blocks in memory.


class _Lazy(Sequence[T]):
    """It compares and slices as a list does."""

    def _item(self, index: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        at = range(len(self))[index]
        return self._item(at) if isinstance(at, int) else Mapped(self._item, at)

    def __iter__(self) -> Iterator[T]:
        return map(self._item, range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | _Lazy):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))


class Mapped(_Lazy[T]):
    """What a function gives for each of some keys, worked out whenever it is read."""

    def __init__(self, function: Callable[[Any], T], keys: Sequence[Any]) -> None:
        self._function, self._keys = function, keys

    def __len__(self) -> int:
        return len(self._keys)

    def _item(self, index: int) -> T:
        return self._function(self._keys[index])


class SpillingList(_Lazy[T]):
    """A list whose older items lie in a temporary file, in blocks. Read it in order."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._spilled: list[tuple[int, int]] = []  # Each block's offset and size in the file.
        self._newest: list[T] = []
        self._last_read: tuple[tuple[int, int] | None, list[T]] = None, []
        for item in items:
            self.append(item)

    def __len__(self) -> int:
        return len(self._spilled) * _BLOCK + len(self._newest)

    def append(self, item: T) -> None:
        """Raises `WspError` if the temporary folder is unwritable or full."""
        if len(self._newest) == _BLOCK:
            data = pickle.dumps(self._newest)
            self._spilled.append((self._file.append(data), len(data)))
            self._newest = []
        self._newest.append(item)

    def truncate(self, length: int) -> None:
        """Keeps at most so many of its first items."""
        if length < len(self):
            block, kept = divmod(length, _BLOCK)
            self._newest = self._block(block)[:kept]
            del self._spilled[block:]

    @cached_property
    def _file(self) -> ScratchFile:
        return ScratchFile()

    def _block(self, number: int) -> list[T]:
        if number == len(self._spilled):
            return self._newest
        place, items = self._last_read
        if place != self._spilled[number]:
            items = pickle.loads(self._file.read(*self._spilled[number]))
            self._last_read = self._spilled[number], items
        return items

    def _item(self, index: int) -> T:
        return self._block(index // _BLOCK)[index % _BLOCK]
