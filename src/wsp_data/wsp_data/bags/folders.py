"""Where a take's bag lies: its recovered copy, the bin, and replacing it safely."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wsp_core.assets import copy_between_bags
from wsp_core.errors import WspError
from wsp_core.io.copies import is_sidecar
from wsp_core.io.files import is_locked, locked, sync

BIN_FOLDER = ".discarded"
REVIEW_FILE = "review.json"

_RECOVERED = "_recovered"
_PREVIOUS = ".previous-"


def recovered_name(folder: Path) -> Path:
    """Where a bag's recovered copy goes."""
    return folder.with_name(folder.name + _RECOVERED)


def latest(folder: Path) -> Path:
    """The bag itself, or the copy that was recovered from it."""
    while folder.name and recovered_name(folder).is_dir():
        folder = recovered_name(folder)
    return folder


def bag_root_of(bag: Path) -> Path:
    """The bag folder that a bag belongs to, even if it is in the bin."""
    return bag.parent.parent if bag.parent.name == BIN_FOLDER else bag.parent


def bag_names(parent: Path) -> set[str]:
    """The folders in it, but for hidden ones and crashed bags that have a recovered copy."""
    if not parent.is_dir():
        return set()
    names = {e.name for e in os.scandir(parent) if e.is_dir() and not e.name.startswith(".")}
    names = {name for name in names if not is_sidecar(name)}
    return {name for name in names if name + _RECOVERED not in names}


def move_take(folder: Path, parent: Path) -> Path:
    """Moves a take into another folder, and returns its new path.

    The bags that it was recovered from go with it, or they would be recovered again.
    """
    family = [folder]
    while (name := family[0].name).endswith(_RECOVERED):
        family.insert(0, folder.with_name(name.removesuffix(_RECOVERED)))
    present = [member for member in family if member.is_dir()]
    if clash := next((parent / m.name for m in present if (parent / m.name).exists()), None):
        raise WspError(f"{clash} already exists: move it away first")
    parent.mkdir(exist_ok=True)
    for member in present:
        member.rename(parent / member.name)
    return parent / folder.name


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Moves a bag aside while a new one is written in its place, and yields where it went.

    After an error it is put back, and after a crash `roll_back` does that.
    """
    previous = folder.with_name(_PREVIOUS + folder.name)
    with locked(folder):
        folder.rename(previous)
        try:
            yield previous
            copy_between_bags(previous, folder)
            if (previous / REVIEW_FILE).is_file():
                shutil.copy(previous / REVIEW_FILE, folder)
        except BaseException:
            _put_back(previous, folder)
            raise
        spent = folder.with_name(f".spent-{folder.name}")
        shutil.rmtree(spent, ignore_errors=True)
        previous.rename(spent)
        sync(folder.parent)
        shutil.rmtree(spent)


def roll_back(folder: Path) -> None:
    """Puts back a bag that a crash left moved aside by `replacing`."""
    previous = folder.with_name(_PREVIOUS + folder.name)
    if previous.is_dir() and not is_locked(previous):
        _put_back(previous, folder)


def roll_back_all(bag_root: Path) -> None:
    """Does so for every such bag in a folder."""
    for previous in bag_root.glob(f"{_PREVIOUS}*"):
        roll_back(bag_root / previous.name.removeprefix(_PREVIOUS))


def _put_back(previous: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    previous.rename(folder)
