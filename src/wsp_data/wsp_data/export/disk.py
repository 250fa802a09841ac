"""What an export says when the disk refuses it."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wsp_core.errors import WspError


class DiskFull(WspError):
    """It ends the whole export, as every later source would meet it too."""


def is_full(error: OSError) -> bool:
    """Whether space, a quota or a limit on a file's size has run out."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Turns an `OSError` into `DiskFull` or another `WspError`."""
    try:
        yield
    except OSError as error:
        if error.errno and is_full(error):
            raise DiskFull(
                f"cannot export to {out} ({os.strerror(error.errno)}): "
                "free some space and run it again"
            ) from error
        raise WspError(f"cannot export to {out} ({error}): mend that and run it again") from error
