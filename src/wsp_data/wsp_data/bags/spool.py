"""A bag's messages, unpacked into a temporary file, so that one topic is read without the rest."""

import heapq
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from wsp_data.bags.scratch import ScratchFile

_HEADER = struct.Struct("<qQQ")  # Position in the bag, log time in nanoseconds, bytes of data.


class Spool:
    """It holds eight bytes of memory for each message. Raises as `ScratchFile` does."""

    def __init__(self) -> None:
        self._file = ScratchFile()
        self._offsets: dict[str, array[int]] = defaultdict(partial(array, "q"))

    def add(self, position: int, topic: str, stamp_ns: int, cdr: bytes) -> None:
        """Appends a message."""
        record = _HEADER.pack(position, stamp_ns, len(cdr)) + cdr
        self._offsets[topic].append(self._file.append(record))

    def read(self, topics: Iterable[str]) -> Iterator[tuple[int, str, int, bytes]]:
        """What `add` was given for those topics, in the same order."""
        return heapq.merge(*map(self._read_topic, topics))

    def _read_topic(self, topic: str) -> Iterator[tuple[int, str, int, bytes]]:
        for offset in self._offsets[topic]:
            position, stamp_ns, size = _HEADER.unpack(self._file.read(offset, _HEADER.size))
            yield position, topic, stamp_ns, self._file.read(offset + _HEADER.size, size)
