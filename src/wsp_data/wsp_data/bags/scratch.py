"""A temporary file for what a long take would otherwise hold in memory."""

import os
import tempfile
import weakref

from wsp_core.errors import WspError

_ON_DISK = "/var/tmp"  # /tmp is often kept in memory.


class NoRoomToUnpack(WspError):
    """The temporary folder is at fault, and not the bag."""


def scratch_folder() -> str:
    """Where large temporary files go."""
    on_disk = _ON_DISK if os.access(_ON_DISK, os.W_OK) else None
    return os.environ.get("TMPDIR") or on_disk or tempfile.gettempdir()


class ScratchFile:
    """It has no name, so not even a kill leaves it behind.

    Raises `NoRoomToUnpack` if the temporary folder is unwritable or full.
    """

    def __init__(self) -> None:
        self._folder = scratch_folder()
        try:
            self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error.strerror) from error
        weakref.finalize(self, self._file.close)
        self._size = 0

    def append(self, data: bytes) -> int:
        """Returns the offset at which it was written."""
        try:
            written = self._file.write(data)
        except OSError as error:
            raise self._failure(error.strerror) from error
        if written != len(data):
            raise self._failure("it is full")
        self._size += written
        return self._size - written

    def read(self, offset: int, size: int) -> bytes:
        """Any thread may call it."""
        return os.pread(self._file.fileno(), size, offset)

    def _failure(self, cause: str | None) -> WspError:
        return NoRoomToUnpack(
            f"cannot unpack the bag in {self._folder} ({cause}): "
            "set TMPDIR to a writable folder with more room"
        )
