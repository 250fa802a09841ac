"""A bag folder's takes. The bags are the truth, and the index follows them."""

import math
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from wsp_core.errors import WspError
from wsp_core.io.progress import progress
from wsp_core.library import ListedTake, ReviewChange, TakeFacts, TakeQuery
from wsp_core.takes import Review
from wsp_data.bags import folders
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.reviews import change_review, read_review
from wsp_data.bags.writer import METADATA_FILE
from wsp_data.library.flags import compare_takes
from wsp_data.library.index import Place, TakeIndex
from wsp_data.library.memos import stamp_of
from wsp_data.sources.protocols import Assessable, Listable
from wsp_data.sources.registry import SOURCES, require_kind

_OPEN = "open"
_NO_TAKE = "it holds no take of wsp's"


class Library:
    """Threads may share it, and other processes may change the folder meanwhile."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.index = TakeIndex(root)
        self.backlog = 0  # How many folders the last `sync` had no time for.
        self._syncing = threading.Lock()
        self._changing = threading.Lock()  # Or a take could move between being found and changed.
        self._reading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._choosing = threading.Lock()  # Guards `_reading`.
        self._listed_at: tuple[int, int] | None = None  # The folder's and the bin's change times.
        self._was_thorough = False
        self._open: set[Place] = set()  # Those that were being recorded when they were last seen.

    @property
    def revision(self) -> int:
        """It changes whenever any process changes the index."""
        return _changed_ns(self.index.database.path)

    def catch_up(self, most_s: float = math.inf) -> None:
        """A quick `sync`, which costs nothing unless a take has come, gone or closed."""
        has_closed = any(not _is_in_use(self.index.folder(place)) for place in self._open.copy())
        has_changed = has_closed or self._listed_at != self._folder_times()
        if has_changed or self.backlog or not self.revision:
            self.sync(thorough=self._was_thorough and bool(self.backlog), most_s=most_s)

    def _folder_times(self) -> tuple[int, int]:
        return _changed_ns(self.root), _changed_ns(self.root / folders.BIN_FOLDER)

    def sync(self, *, thorough: bool = True, most_s: float = math.inf, bar: bool = False) -> None:
        """Reads and validates the bags that are new or have changed, for at most this long.

        Unless it is `thorough`, it does not look for changes inside finished takes' folders.
        """
        with self._syncing:
            self._listed_at, self._was_thorough = self._folder_times(), thorough
            until_s, known, present = time.monotonic() + most_s, self.index.stamps(), self._places()
            stale = [
                place
                for place in present
                if place not in known or self._is_stale(place, *known[place], thorough=thorough)
            ]
            stale.sort(key=lambda place: (place.discarded, -_changed_ns(self.index.folder(place))))
            self.backlog = len(stale)
            for place in progress(stale, len(stale), "take") if bar else stale:
                self._look_at(place)
                self.backlog -= 1
                if time.monotonic() > until_s:
                    break
            self._open = {
                place
                for place in (*stale, *(place for place in known if not known[place][1]))
                if _stamp(self.index.folder(place)).startswith(_OPEN)
            }
            self.index.forget(known.keys() - present)  # Last, so that a moved take is not reread.

    def _places(self) -> set[Place]:
        return {
            Place(name, discarded)
            for discarded, parent in ((False, self.root), (True, self.root / folders.BIN_FOLDER))
            for name in folders.bag_names(parent)
            if name.isprintable()
        }

    def _is_stale(self, place: Place, stamp: str, is_finished: bool, *, thorough: bool) -> bool:
        return (thorough or not is_finished) and stamp != _stamp(self.index.folder(place))

    def _look_at(self, place: Place) -> ListedTake | None:
        """Brings one folder's row up to date. Its bag is read only if its files have changed."""
        with self._choosing:
            reading = self._reading.setdefault(place.name, threading.Lock())
        with reading:  # Finish and the indexing both want a take that has just closed.
            return self._update_row(place)

    def _update_row(self, place: Place) -> ListedTake | None:
        folder = self.index.folder(place)
        if not (stamp := _stamp(folder)):
            self.index.forget([place])
            return None
        same = (t for old, t in self.index.named(place.name) if old.split()[0] == stamp.split()[0])
        try:
            take = listed(folder, facts := next(same, None) or read_facts(folder))
        except (WspError, OSError) as error:
            self.index.put_other(place, stamp, str(error) if _holds_bag(folder) else "")
            return None
        # A take that closed while it was read has another stamp by now, and is read again.
        self.index.put(place, stamp, take, facts.assessment)
        return take

    def add(self, folder: Path, facts: TakeFacts) -> None:
        """Enters a take whose facts are known, so that its bag need not be read."""
        take = listed(folder, facts)
        self.index.put(Place(folder.name, False), _stamp(folder), take, facts.assessment)

    def compare(self) -> None:
        """Flags the outliers and duplicates of each task whose takes have changed."""
        compare_takes(self.index.database)

    def takes(self, query: TakeQuery) -> list[ListedTake]:
        """A page of the index. Each of its takes is checked against its files first."""
        rows = self.index.select(query)
        if stale := [take for stamp, take in rows if stamp != _stamp(take.bag)]:
            for take in stale:
                self._look_at(Place(take.bag.name, take.discarded))
            rows = self.index.select(query)
        return [take for _, take in rows]

    def find(self, name: str) -> ListedTake:
        """A take by its folder's name or its id, in the bin too. Raises `WspError` if none is."""
        for place in self._candidates(name):
            folder = folders.latest(self.index.folder(place))
            stamp, known = _stamp(folder), self.index.named(folder.name)
            fresh = (take for old, take in known if (old, take.bag) == (stamp, folder))
            if take := next(fresh, None) or self._look_at(Place(folder.name, place.discarded)):
                return take
        why = self.index.skipped().get(name, "it may have been moved")
        raise WspError(f"{name} is no take in {self.root}: {why}")

    def _candidates(self, name: str) -> Iterable[Place]:
        if not name.isprintable() or name.startswith(".") or Path(name).name != name or not name:
            return []
        names = [name, *(take.bag.name for _, take in self.index.named(name))]
        places = (Place(found, discarded) for discarded in (False, True) for found in names)
        return [place for place in dict.fromkeys(places) if _stamp(self.index.folder(place))]

    def review(self, name: str, change: ReviewChange) -> ListedTake:
        """Saves a label or a note beside the bag, and returns the take as it then is."""
        with self._changing:
            if (take := self.find(name)).origin == "simulator" and change.success is not None:
                raise WspError(f"{take.id} is simulated, so its task judges it: label it instead")
            change_review(folder := take.bag, change)
            return self.find(folder.name)

    def move(self, name: str, *, to_bin: bool) -> ListedTake:
        """Discards a take or restores it. One that is there already stays."""
        with self._changing:
            return self._move(self.find(name), to_bin)

    def _move(self, take: ListedTake, to_bin: bool) -> ListedTake:
        if take.status == "recording":
            raise WspError(f"{take.id} is still being recorded: finish it first")
        if take.discarded == to_bin:
            return take
        try:
            folders.move_take(take.bag, self.root / folders.BIN_FOLDER if to_bin else self.root)
        except OSError as error:
            raise WspError(f"cannot move {take.bag} ({error.strerror}): try again") from error
        moved = self._look_at(Place(take.bag.name, to_bin))
        self.index.forget([Place(take.bag.name, not to_bin)])
        return moved or self.find(take.id)


def read_facts(folder: Path) -> TakeFacts:
    """Reads, validates and measures a take. Raises `WspError` if the folder holds none."""
    source = SOURCES.load(require_kind(folder))(folder) if is_bag(folder) else None
    if not isinstance(source, Listable):
        raise WspError(_NO_TAKE)
    return facts_of(source)


def facts_of(source: Listable) -> TakeFacts:
    """With the flags that need no other take, unless it is still being recorded."""
    if (facts := source.facts()).status == "recording" or not isinstance(source, Assessable):
        return facts
    assessment = source.assess()
    return facts.model_copy(update={"flags": assessment.flags, "assessment": assessment})


def listed(folder: Path, facts: TakeFacts) -> ListedTake:
    """A take's facts with its place and its review. An unreadable review becomes the note."""
    try:
        review = read_review(folder)
    except WspError as error:
        review = Review(note=str(error))
    said = review.model_dump(exclude={"format_version"})
    if facts.origin == "simulator":  # Its task judges it, and no reviewer.
        del said["success"]
    place = {"bag": folder, "discarded": folder.parent.name == folders.BIN_FOLDER}
    return ListedTake(**facts.model_dump() | said | place)


def _stamp(folder: Path) -> str:
    """One word for the bag and one for its review. Empty if the folder has gone."""
    try:
        # An open bag grows all the time. What matters is when it is let go of.
        is_open = not (folder / METADATA_FILE).exists() and _is_in_use(folder)
        bag = _OPEN if is_open else stamp_of(folder)
    except OSError:
        return ""
    return f"{bag} {_changed_ns(folder / folders.REVIEW_FILE)}"


def _is_in_use(folder: Path) -> bool:
    with suppress(WspError, OSError):
        return Bag(folder).in_use()
    return False


def _holds_bag(folder: Path) -> bool:
    with suppress(OSError):
        return is_bag(folder)
    return True


def _changed_ns(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
