"""Lists and labels takes, for `wsp takes`, `wsp label` and the Python API."""

import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from wsp_core.errors import WspError, unknown_name
from wsp_core.io.json_text import Json
from wsp_core.io.queues import Entry, queue_progress, read_queue
from wsp_core.library import MOST_NOTE_CHARACTERS, ListedTake, ReviewChange, TakeQuery
from wsp_core.takes import Label
from wsp_data.bags.folders import bag_root_of, latest
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.library.library import Library

_log = logging.getLogger(__name__)

_NO_LABEL = "none"


def open_library(folder: Path, *, rebuild: bool = False) -> Library:
    """A bag folder's library, with its index up to date. It logs each bag that it skips."""
    if not folder.is_dir():
        cause = "is not a folder" if folder.exists() else "does not exist"
        raise WspError(f"{folder} {cause}: give the folder that holds the takes, such as bags")
    library = Library(folder.absolute())
    if rebuild:
        library.index.database.delete()
    library.sync(bar=True)
    library.compare()
    if is_bag(folder) and not library.index.count(TakeQuery()):
        raise WspError(f"{folder} is one bag: give the folder that holds it")
    for name, why in library.index.skipped().items():
        _log.warning(f"skipped {name}: {why}")
    return library


def queue_of(file: str, library: Library, query: TakeQuery) -> Callable[[], Json | None]:
    """Reads a queue file, and returns a function that gives its progress, or None with no file.

    Rehearsals on the mock count only if the query asks for them.
    """
    entries = read_queue(file) if file else None
    origins = [query.origin] if query.origin else ["simulator", "robot"]

    def progress() -> Json | None:
        collected = (library.index.collected(TakeQuery.of(origin=origin)) for origin in origins)
        return queue_progress(entries, sum(collected, Counter[Entry]())) if entries else None

    return progress


def label_take(bag: Path, label: str | None, note: str | None, reviewer: str = "") -> ListedTake:
    """Changes those of the label and the note that are given. The label `none` clears it."""
    if label is not None:
        names = [name or _NO_LABEL for name in get_args(Label)]
        if (label := str(label).strip().lower() or _NO_LABEL) not in names:
            raise WspError(unknown_name("label", label, names))
    for name, text, most in (("note", note, MOST_NOTE_CHARACTERS), ("reviewer", reviewer, 200)):
        if text is not None and not (isinstance(text, str) and len(text) <= most):
            raise WspError(f"the {name} must be text of at most {most} characters: shorten it")
        if text is not None and text != text.encode(errors="ignore").decode():
            raise WspError(f"the {name} is not UTF-8: check the terminal's encoding")
    folder = latest(Bag(bag).folder.resolve())
    change = {"label": "" if label == _NO_LABEL else label, "note": note, "reviewer": reviewer}
    return Library(bag_root_of(folder)).review(folder.name, ReviewChange.model_validate(change))
