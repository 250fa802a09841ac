"""The sources that an export was given, found without opening them."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.shipped import is_sample_take
from wsp_data.bags.folders import BIN_FOLDER, bag_names, latest
from wsp_data.bags.reader import is_bag
from wsp_data.sources.registry import members

_log = logging.getLogger(__name__)


@dataclass
class Gathered:
    """A crashed bag gives way to its recovered copy."""

    sources: dict[Path, bool] = field(default_factory=dict)  # True if only its folder was named.
    discarded: list[Path] = field(default_factory=list)  # In the bins of the folders named.
    errors: dict[Path, WspError] = field(default_factory=dict)  # For paths that hold no source.

    def without_sample(self) -> "Gathered":
        """wsp's sample lies among the user's own takes, and joins them only if it is named."""
        sources = {
            path: in_folder
            for path, in_folder in self.sources.items()
            if not (in_folder and is_sample_take(path))
        }
        if not 0 < len(sources) < len(self.sources):
            return self
        _log.info("the sample that comes with wsp is left out: name it to include it")
        return replace(self, sources=sources)


def present_place(path: Path) -> Path | None:
    """Where a source lies now, if it has only been discarded, restored or recovered."""
    is_binned = path.parent.name == BIN_FOLDER
    moved = (path.parent.parent if is_binned else path.parent / BIN_FOLDER) / path.name
    try:
        return next(filter(Path.exists, map(latest, (path, moved))), None)
    except OSError:
        return None  # It is in a folder that this user may not enter.


def gather(paths: Iterable[Path]) -> Gathered:
    """Each source once, by its absolute path. A folder may have only discarded takes left."""
    found = Gathered()
    for given in paths:
        path = given if given.exists() else present_place(given) or given
        bin_folder = path.resolve() / BIN_FOLDER
        found.discarded += [bin_folder / name for name in sorted(bag_names(bin_folder))]
        try:
            inside = members(path)
        except WspError as error:
            if path.is_dir() and is_bag(path):
                found.sources[path.resolve()] = False  # Opening it will say what is wrong.
            elif not bin_folder.is_dir():
                found.errors[given] = error
            continue
        for item in inside:
            source = latest(item.resolve())
            found.sources[source] = item != path and found.sources.get(source, True)
    return found
