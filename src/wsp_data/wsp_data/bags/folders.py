"""Where a take's bag lies: its recovered copy, the bin, and replacing it safely."""

import logging
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from wsp_core.assets import copy_between_bags
from wsp_core.errors import WspError
from wsp_core.io.copies import is_sidecar, listed
from wsp_core.io.files import is_locked, locked, sync, write_whole
from wsp_core.io.json_text import read_json_object, to_json
from wsp_data.bags.storage import SUFFIXES

_warn_once = cache(logging.getLogger(__name__).warning)

BIN_FOLDER = ".discarded"
REVIEW_FILE = "review.json"
PREDICTIONS_FOLDER = "predictions"

_RECOVERED = "_recovered"
_PREVIOUS = ".previous-"
_ORIGINAL_FILE = "recovered_from.json"


def recovered_name(folder: Path) -> Path:
    """Where a bag's recovered copy goes."""
    return folder.with_name(folder.name + _RECOVERED)


def latest(folder: Path) -> Path:
    """The bag itself, or the copy that was recovered from it."""
    while folder.name and recovered_name(folder).is_dir():
        _warn_if_outgrown(folder)
        folder = recovered_name(folder)
    return folder


def note_original(original: Path, copy: Path) -> None:
    """Keeps in a recovered copy how much there was of its original."""
    write_whole(copy / _ORIGINAL_FILE, to_json({"bytes": _stored_bytes(original)}))


def _stored_bytes(bag: Path) -> int:
    return sum(path.stat().st_size for path in listed(bag) if path.name.endswith(SUFFIXES))


def _warn_if_outgrown(original: Path) -> None:
    """A transfer that was cut short may have been finished after the recovery."""
    with suppress(WspError, OSError):
        noted = read_json_object(recovered_name(original) / _ORIGINAL_FILE, "a recovery's note")
        if _stored_bytes(original) > noted.get("bytes", math.inf):
            _warn_once(
                f"{original} has grown since it was recovered, but {recovered_name(original).name} "
                "is read in its place: move that copy away to read all of it"
            )


def bag_root_of(bag: Path) -> Path:
    """The bag folder that a bag belongs to, even if it is in the bin."""
    return bag.parent.parent if bag.parent.name == BIN_FOLDER else bag.parent


def bag_names(parent: Path) -> set[str]:
    """The folders in it, but for hidden ones and crashed bags that have a recovered copy."""
    if not parent.is_dir():
        return set()
    names = {e.name for e in os.scandir(parent) if e.is_dir() and not e.name.startswith(".")}
    names = {name for name in names if not is_sidecar(name)}
    crashed = {name for name in names if name + _RECOVERED in names}
    for name in sorted(crashed):
        _warn_if_outgrown(parent / name)
    return names - crashed


def carry_over(source: Path, target: Path) -> None:
    """Gives a bag that is written anew what lay beside the messages of the one before."""
    copy_between_bags(source, target)
    for file in filter(Path.is_file, (source / REVIEW_FILE, source / _ORIGINAL_FILE)):
        shutil.copy(file, target)
    if (source / PREDICTIONS_FOLDER).is_dir():
        shutil.copytree(source / PREDICTIONS_FOLDER, target / PREDICTIONS_FOLDER)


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
            carry_over(previous, folder)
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
