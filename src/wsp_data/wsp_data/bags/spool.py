"""A bag's messages, unpacked into a temporary file, so that one topic is read without the rest."""

import heapq
import os
import struct
import tempfile
import weakref
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from wsp_core.errors import WspError

_HEADER = struct.Struct("<qQQ")  # Position in the bag, log time in nanoseconds, bytes of data.
_ON_DISK = "/var/tmp"  # /tmp is often kept in memory.


class NoRoomToUnpack(WspError):
    """The temporary folder is at fault, and not the bag."""


class Spool:
    """It holds eight bytes of memory for each message.

    Its file has no name, so not even a kill leaves it behind. Raises `WspError` if the temporary
    folder is unwritable.
    """

    def __init__(self) -> None:
        on_disk = _ON_DISK if os.access(_ON_DISK, os.W_OK) else None
        self._folder = os.environ.get("TMPDIR") or on_disk or tempfile.gettempdir()
        try:
            self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error.strerror) from error
        weakref.finalize(self, self._file.close)
        self._offsets: dict[str, array[int]] = defaultdict(partial(array, "q"))
        self._size = 0

    def add(self, position: int, topic: str, stamp_ns: int, cdr: bytes) -> None:
        """Appends a message. Raises `WspError` if the disk is full."""
        record = _HEADER.pack(position, stamp_ns, len(cdr)) + cdr
        try:
            written = self._file.write(record)
        except OSError as error:
            raise self._failure(error.strerror) from error
        if written != len(record):
            raise self._failure("it is full")
        self._offsets[topic].append(self._size)
        self._size += len(record)

    def _failure(self, cause: str | None) -> WspError:
        return NoRoomToUnpack(
            f"cannot unpack the bag in {self._folder} ({cause}): "
            "set TMPDIR to a writable folder with more room"
        )

    def read(self, topics: Iterable[str]) -> Iterator[tuple[int, str, int, bytes]]:
        """What `add` was given for those topics, in the same order."""
        return heapq.merge(*map(self._read_topic, topics))

    def _read_topic(self, topic: str) -> Iterator[tuple[int, str, int, bytes]]:
        file = self._file.fileno()
        for offset in self._offsets[topic]:
            position, stamp_ns, size = _HEADER.unpack(os.pread(file, _HEADER.size, offset))
            yield position, topic, stamp_ns, os.pread(file, size, offset + _HEADER.size)
