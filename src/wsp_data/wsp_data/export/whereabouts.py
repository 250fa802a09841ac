"""Where the sources of an export lie. It holds no path itself, so the user's cache remembers."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import cache_folder, locked, write_whole
from wsp_core.io.json_text import read_json_object
from wsp_data.bags.folders import BIN_FOLDER, bag_names
from wsp_data.export.curation import Unfit, why_ruled_out
from wsp_data.sources.gathering import Gathered, present_place
from wsp_data.sources.memory import Memory


class Whereabouts:
    """Finds the sources of the export in `root` by their ids. `folders` may hold their bags."""

    def __init__(self, root: Path, folders: Iterable[Path] = ()) -> None:
        digest = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]
        self._file = cache_folder() / "exports" / f"{digest}.json"
        self._folders = [folder.expanduser().absolute() for folder in folders]
        self._remembered = _read(self._file)
        self._noted: dict[str, Path] = {}

    def note(self, source_id: str, path: Path) -> None:
        """Takes this for the source's place from now on."""
        self._noted[source_id] = path if path.is_absolute() else path.resolve()

    def note_takes(self, gathered: Gathered) -> None:
        """Notes each take. Of two copies, the one that may be exported counts."""
        for path in (*gathered.sources, *gathered.discarded):
            take_id = Memory(path).take_id()
            if take_id and (take_id not in self._noted or _ruling(self._noted[take_id])):
                self.note(take_id, path)
        parents = (path.parent for path in gathered.sources if path.is_dir())
        self._folders = list(dict.fromkeys((*parents, *self._folders)))

    def save(self) -> None:
        """Remembers what was noted. An export goes on without a cache, which only saves a flag."""
        noted = {source_id: str(path) for source_id, path in self._noted.items()}
        if noted.items() <= self._remembered.items():
            return
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with locked(self._file.parent):
                self._remembered = _read(self._file) | noted
                write_whole(self._file, json.dumps(self._remembered))

    def find(self, source_id: str, stated: str = "") -> Path | None:
        """`stated` is the export's own word for it, which earlier versions made a whole path."""
        places = map(present_place, self._candidates(source_id, stated))
        return next(filter(None, places), None)

    def ruling(self, take_id: str, stated: str = "", *, include_bad: bool = False) -> str:
        """Why a take that the export holds is now ruled out. Empty if it is not known to be."""
        bag = self.find(take_id, stated)
        reason = _ruling(bag, include_bad=include_bad) if bag else ""
        return reason if bag and reason and Memory(bag).take_id() == take_id else ""

    def _candidates(self, source_id: str, stated: str) -> Iterator[Path]:
        """The cheapest first, as the last two look at many files."""
        if source_id in self._noted:
            yield self._noted[source_id]
        if source_id in self._remembered:
            yield Path(self._remembered[source_id])
        if Path(stated).is_absolute():
            yield Path(stated)
        if source_id and Path(source_id).name == source_id and not source_id.startswith("."):
            yield from (folder / source_id for folder in self._folders)
        if source_id in self._in_folders:
            yield self._in_folders[source_id]
        if source_id not in self._remembered:  # The export may have been moved or copied.
            yield from (Path(known[source_id]) for known in self._of_others if source_id in known)

    @cached_property
    def _in_folders(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for parent in (part for folder in self._folders for part in (folder, folder / BIN_FOLDER)):
            with suppress(OSError):
                for name in sorted(bag_names(parent)):
                    found.setdefault(Memory(parent / name).take_id(), parent / name)
        found.pop("", None)
        return found

    @cached_property
    def _of_others(self) -> list[dict[str, str]]:
        with suppress(OSError):
            files = self._file.parent.glob("[!.]*.json")
            return [_read(path) for path in sorted(files, key=os.path.getmtime, reverse=True)]
        return []


def _ruling(bag: Path, *, include_bad: bool = False) -> str:
    """Nothing is taken out of an export for a review that cannot be read."""
    with suppress(Unfit):
        return why_ruled_out(bag, include_bad=include_bad)
    return ""


def _read(path: Path) -> dict[str, str]:
    with suppress(WspError, OSError):
        return {key: str(place) for key, place in read_json_object(path, "a cache").items()}
    return {}
