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
    """The folder `wsp` in `$XDG_CACHE_HOME` or in `~/.cache`. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wsp"


def writable_folder(folder: Path, flag: str) -> Path:
    """Make and return the folder, or raise `WspError` saying to choose another with `flag`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise WspError(
            f"cannot write in {folder} ({error.strerror}): choose another folder with {flag}"
        ) from error
    return folder


def sync(path: Path) -> None:
    """Force a file, or a folder's list of names, onto the disk."""
    with _opened(path) as descriptor:
        os.fsync(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder's lock, waiting first for any other thread or process that holds it."""
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def claimed(final: Path) -> Iterator[None]:
    """Lock one name in a folder, which need not exist, so that others can be written meanwhile."""
    claim = final.with_name(f".claim-{final.name}")
    while True:
        with claim.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file.fileno()).st_nlink:  # If not, the last holder removed it: retry.
                try:
                    yield
                finally:
                    claim.unlink()
                return


def is_locked(path: Path) -> bool:
    """Whether a living process holds a file's or folder's lock."""
    with _opened(path) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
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
    """A file's SHA-256 in hexadecimal. The file is read a block at a time."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def link_or_copy(source: Path, destination: Path) -> None:
    """A hard link where the file system allows one."""
    destination.unlink(missing_ok=True)
    try:
        destination.hardlink_to(source.resolve())
    except OSError:
        shutil.copyfile(source, destination)
        sync(destination)


def write_whole(path: Path, text: str) -> None:
    """Write UTF-8 text through `staged`, so that no reader ever sees a part of it."""
    with staged(path) as partial:
        partial.write_text(text, encoding="utf-8")


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)  # Unlike `open`, this works on a folder.
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
