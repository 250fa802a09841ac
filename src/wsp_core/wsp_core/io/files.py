"""Writing files so that they appear whole or not at all."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wsp_core.errors import WspError


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wsp"


def writable_folder(folder: Path, flag: str) -> Path:
    """Makes the folder and proves that it takes files. `flag` is how the user chooses another."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise WspError(
            f"cannot write in {folder} ({error.strerror}): choose another folder with {flag}"
        ) from error
    return folder


def sync(path: Path) -> None:
    """Forces a file, or a folder's list of names, onto the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other wsp processes and threads out of a folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def claimed(final: Path) -> Iterator[None]:
    """As the parent's lock does, for one name in it. Its neighbours can be written meanwhile."""
    claim = final.with_name(f".claim-{final.name}")
    while True:
        with claim.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file.fileno()).st_nlink:  # Or the last holder has removed it.
                try:
                    yield
                finally:
                    claim.unlink()
                return


def is_locked(path: Path) -> bool:
    """Whether a living process holds a file's or folder's lock."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


@contextmanager
def staged(final: Path) -> Iterator[Path]:
    """A hidden path for a file or folder, which takes the final name if the block succeeds.

    Hold the parent's lock or a claim: what a killed run left under the hidden name is cleared.
    """
    partial = final.with_name(f".partial-{final.name}")
    _remove(partial)
    try:
        yield partial
        for path in (*partial.rglob("*"), partial):
            sync(path)
        partial.rename(final)
        sync(final.parent)
    finally:
        _remove(partial)


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def write_whole(path: Path, text: str) -> None:
    with staged(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
