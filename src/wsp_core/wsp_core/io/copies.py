"""What copying leaves in a folder: a Mac's sidecar files, and Git LFS pointers in place of data."""

from pathlib import Path

from wsp_core.errors import WspError

LFS_FIX = "install Git LFS, and run git lfs pull in the clone"

_LFS_START = b"version https://git-lfs.github.com/spec/"
_MAC_NAMES = (".DS_Store", "__MACOSX")


def is_sidecar(name: str) -> bool:
    """Whether a Mac made a file or folder of this name to keep its own notes in."""
    return name.startswith("._") or name in _MAC_NAMES


def listed(folder: Path, pattern: str = "*") -> list[Path]:
    """What matches a glob pattern, in order of name and without a Mac's sidecars."""
    depth = len(folder.parts)
    return sorted(p for p in folder.glob(pattern) if not any(map(is_sidecar, p.parts[depth:])))


def begins_with(path: Path, start: bytes) -> bool:
    """False too for what is no readable file, so a pipe loses none of its bytes."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(start)) == start
    except OSError:
        return False


def is_lfs_pointer(path: Path) -> bool:
    """Whether it is the few lines that a clone without Git LFS has in place of the file."""
    return begins_with(path, _LFS_START)


def refuse_lfs_pointer(path: Path) -> None:
    """Raises `WspError` if it is one."""
    if is_lfs_pointer(path):
        raise WspError(f"{path} is a Git LFS pointer, and not the file itself: {LFS_FIX}")
