"""The takes in a folder of bags, read from each bag's closing message, and their reviews."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.io.files import locked, write_whole
from wsp_core.io.json_text import read_json_object
from wsp_core.takes import Review, TakeEnd, TakeInfo
from wsp_data.bags.folders import REVIEW_FILE, latest
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.take import parse_take_message


@dataclass(frozen=True)
class ListedTake:
    folder: Path
    info: TakeInfo
    end: TakeEnd | None
    review: Review

    @property
    def valid(self) -> bool | None:
        """By its live verdicts. None if it is not closed."""
        end = self.end
        return bool(end.tally.commands and not (end.failed or end.lost)) if end else None


def list_takes(bag_root: Path) -> list[ListedTake]:
    """Newest first. Other people's bags, and originals that were recovered, are left out."""
    found = []
    for folder in bag_root.glob("[!.]*"):
        try:
            if folder.is_dir() and latest(folder) == folder:
                found.append(_read(folder, folder.stat().st_mtime_ns))
        except OSError:
            continue  # It has just been moved.
    return sorted(filter(None, found), key=lambda take: -take.info.started_unix_s)


@lru_cache(maxsize=16384)
def _read(folder: Path, _changed_ns: int) -> ListedTake | None:
    if not is_bag(folder):
        return None
    try:
        bag = Bag(folder)
        message = bag.last(topics.TAKE)
        if message is None:  # Not closed, so it has no index. The take's metadata comes first.
            first = next(bag.messages(), None)
            if first is None and bag.in_use():
                raise BlockingIOError  # Too new to tell, so it must not be remembered.
            if first is None or first.topic != topics.TAKE:
                return None
            message = first.decode()
        info, end = parse_take_message(message, folder)
    except WspError:
        return None
    return ListedTake(
        folder, info.model_copy(update={"prefix_actions": ()}), end, read_review(folder)
    )


def read_review(folder: Path) -> Review:
    try:
        return Review.model_validate(read_json_object(folder / REVIEW_FILE, "a review"))
    except (WspError, ValidationError):
        return Review()


def write_review(folder: Path, review: Review) -> None:
    with locked(folder):
        write_whole(folder / REVIEW_FILE, review.model_dump_json(indent=1) + "\n")
