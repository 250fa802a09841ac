"""Takes a take's folder out of an export, and keeps whatever in it the bag cannot make again."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from wsp_core.io.files import staged, sync
from wsp_data.export.swapping import exchange

WITHDRAWN_FOLDER = ".withdrawn"


def _free_place(folder: Path) -> Path:
    (parent := folder.with_name(WITHDRAWN_FOLDER)).mkdir(exist_ok=True)
    places = (parent / (f"{folder.name}.{n}" if n else folder.name) for n in count())
    return next(place for place in places if not place.exists())


def withdraw(folder: Path) -> None:
    """Moves it out of sight in one step. Hold the export's lock, and `sweep` afterwards."""
    shutil.rmtree(_spare(folder), ignore_errors=True)  # A kill may have left one.
    folder.rename(_free_place(folder))
    sync(folder.parent)


@contextmanager
def successor(folder: Path) -> Iterator[Path]:
    """As `staged`, for a folder that `succeed` then puts in this one's place."""
    shutil.rmtree(_spare(folder), ignore_errors=True)
    with staged(_spare(folder)) as partial:
        yield partial


def succeed(folder: Path) -> None:
    """Withdraws it for its `successor`, in one step where the file system can."""
    _spare(folder).rename(place := _free_place(folder))
    if not exchange(place, folder):
        withdraw(folder)
        place.rename(folder)
    sync(folder.parent)


def _spare(folder: Path) -> Path:
    return folder.with_name(f".next-{folder.name}")


def sweep(root: Path, remade: Callable[[Path], Sequence[str]]) -> None:
    """Deletes the files that `remade` names in each withdrawn folder, and it if that was all."""
    for folder in root.glob(f"{WITHDRAWN_FOLDER}/*"):
        for name in remade(folder):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()
    with suppress(OSError):
        (root / WITHDRAWN_FOLDER).rmdir()


def removal_note(root: Path, name: str, reason: str) -> str:
    """What to tell the user of a folder that was withdrawn and swept."""
    has_rest = (root / WITHDRAWN_FOLDER / name).exists()
    return reason + (f"; your own files from it are in {WITHDRAWN_FOLDER}" if has_rest else "")
