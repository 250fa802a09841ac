"""Replaces several folders of an export in one step, so that a kill leaves all old or all new.

Each folder first changes places with a link, which leads back to it through `.swap/live`. One
rename then points `live` at the new folders, and they change places with the links. The export's
own folder is never moved, so it keeps its lock and its other files, and may be a mount point.

A file system without links or `RENAME_EXCHANGE` gets a list of moves, which `settle` finishes.
"""

import ctypes
import errno
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import sync, write_whole

_WORK = ".swap"
_MOVES_FILE = "moves.json"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP, errno.EPERM, errno.EACCES)


def exchange(first: Path, second: Path) -> bool:
    """Has two paths change places in one step. False if their file system cannot do that."""
    libc, (one, other) = ctypes.CDLL(None, use_errno=True), map(os.fsencode, (first, second))
    if libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE) == 0:
        return True
    if (code := ctypes.get_errno()) in (*_UNSUPPORTED, errno.EXDEV):
        return False
    raise OSError(code, os.strerror(code), str(second))


@contextmanager
def swapped(root: Path, names: Sequence[str], carried: Mapping[str, str]) -> Iterator[Path]:
    """Yields an empty folder, whose folders of these names replace `root`'s if the block succeeds.

    By the end of the block, `carried` gives the files that they take over without a copy: for each
    one's new name, its present name in `root`. Hold `root`'s lock, and `settle` it first.
    """
    work = root / _WORK
    try:
        for name in names:
            (work / "new" / name).mkdir(parents=True)
        yield work / "new"
        unlinked = {new: old for new, old in carried.items() if not _link(root, old, new)}
        for folder, _, _ in os.walk(work):
            sync(Path(folder))
        if unlinked or not _switch(root, names):
            write_whole(work / _MOVES_FILE, json.dumps(unlinked))
    finally:
        settle(root, names)


def is_half_swapped(root: Path) -> bool:
    """Whether a kill may have left it between old and new, as only a list of moves can."""
    return (root / _WORK / _MOVES_FILE).is_file() and any((root / _WORK).glob("new/*"))


def settle(root: Path, names: Sequence[str]) -> None:
    """Finishes a swap that had been decided, or else undoes it. It may itself be interrupted."""
    if not (work := root / _WORK).is_dir():
        return
    for name in names:
        is_ours = (link := root / name).is_symlink() and link.readlink() == _through(name)
        if is_ours and not exchange(link, work / "live" / name):
            link.unlink()  # It has been copied to a plainer file system since.
            (work / "live" / name).rename(link)
    if (work / _MOVES_FILE).is_file():
        _move_in(root, [name for name in names if (work / "new" / name).is_dir()])
    for name in names:
        with suppress(OSError):
            (root / name).rmdir()  # Only if it is empty.
    sync(root)
    shutil.rmtree(work)


def _through(name: str) -> Path:
    return Path(_WORK, "live", name)


def _is_supported(operation: Callable[[], None]) -> bool:
    try:
        operation()
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        return False
    return True


def _link(root: Path, old: str, new: str) -> bool:
    (target := root / _WORK / "new" / new).parent.mkdir(parents=True, exist_ok=True)
    try:
        return _is_supported(lambda: os.link(root / old, target, follow_symlinks=False))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        raise WspError(
            f"{root / old} is on another file system than {root}: keep the export on one"
        ) from error


def _switch(root: Path, names: Sequence[str]) -> bool:
    """False, with the old folders still in force, if the file system cannot."""
    work = root / _WORK
    (work / "old").mkdir()
    if any((root / name).is_symlink() for name in names):
        return False  # The user's own link would lead elsewhere once it was moved.
    if not _is_supported(lambda: (work / "live").symlink_to("old")):
        return False
    for name in names:
        (root / name).mkdir(exist_ok=True)
        (work / "old" / name).symlink_to(_through(name))
        if not exchange(work / "old" / name, root / name):
            return False
    (work / "next").symlink_to("new")
    sync(root)
    (work / "next").replace(work / "live")
    sync(work)
    return True


def _move_in(root: Path, names: Sequence[str]) -> None:
    work = root / _WORK
    for new, old in json.loads((work / _MOVES_FILE).read_text("utf-8")).items():
        if Path(new).parts[0] in names and not os.path.lexists(work / "new" / new):
            (root / old).rename(work / "new" / new)
    for name in names:
        if os.path.lexists(root / name):
            shutil.rmtree(work / f"spent-{name}", ignore_errors=True)
            shutil.move(root / name, work / f"spent-{name}")  # An overlay may refuse a rename.
        (work / "new" / name).rename(root / name)
