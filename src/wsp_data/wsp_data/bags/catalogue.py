"""The takes in a folder of bags, read from each bag's closing message, and their reviews."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.records import Record
from wsp_core.takes import BAG_FORMAT_VERSION, EndState, Review, TakeEnd, TakeInfo
from wsp_data.bags.folders import latest
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.reviews import read_review
from wsp_data.bags.take import parse_take_message

TAKE_TOPICS = (topics.TAKE, topics.HUMANOID_TAKE)  # A bag of wsp's opens with one of these.


class CommonInfo(Record):
    """What every take's opening message says. Its other fields are kept unchecked."""

    model_config = ConfigDict(extra="allow")

    format_version: int = Field(le=BAG_FORMAT_VERSION)
    take_id: str
    started_unix_s: float


class CommonEnd(Record):
    """What every take's closing message says. Its other fields are kept unchecked."""

    model_config = ConfigDict(extra="allow")

    state: EndState


@dataclass(frozen=True)
class ListedTake:
    """A take as its bag describes it. Only an arm's has a `TakeInfo` and a `TakeEnd`."""

    folder: Path
    topic: str  # One of `TAKE_TOPICS`.
    info: TakeInfo | CommonInfo
    end: TakeEnd | CommonEnd | None  # None if the bag has no closing message.
    review: Review


def list_takes(bag_root: Path) -> list[ListedTake]:
    """Takes of every kind, newest first. A crashed bag gives way to its recovered copy."""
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
    try:
        if (found := _newest_take_message(Bag(folder))) is None:
            return None
        topic, message = found
        review = read_review(folder)
        if topic == topics.TAKE:
            info, end = parse_take_message(message, folder)
            info = info.model_copy(update={"prefix_actions": (), "scene": None})  # Both are large.
            return ListedTake(folder, topic, info, end, review)
        opening = CommonInfo.model_validate_json(message.info_json)
        closing = CommonEnd.model_validate_json(message.end_json) if message.end_json else None
        return ListedTake(folder, topic, opening, closing, review)
    except (WspError, ValidationError):
        return None


def _newest_take_message(bag: Bag) -> tuple[str, Any] | None:
    for topic in TAKE_TOPICS:
        if message := bag.last(topic):
            return topic, message
    first = next(bag.messages(), None)  # An open bag has no index, but its take comes first.
    if first is None and bag.in_use():
        raise BlockingIOError  # Too new to tell, so it must not be remembered.
    return (first.topic, first.decode()) if first and first.topic in TAKE_TOPICS else None


def read_take_id(path: Path) -> str:
    """From a bag's first message. Empty if the path holds no readable take."""
    with suppress(WspError, ValueError, KeyError, TypeError, AttributeError):
        first = next(Bag(path).messages(), None) if is_bag(path) else None
        if first and first.topic in TAKE_TOPICS:
            return str(json.loads(first.decode().info_json)["take_id"])
    return ""
