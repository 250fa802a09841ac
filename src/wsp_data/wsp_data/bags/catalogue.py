"""The takes in a folder of bags, read from each bag's closing message."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.takes import TakeEnd, TakeInfo
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.take import parse_take_message


@dataclass(frozen=True)
class ListedTake:
    folder: Path
    info: TakeInfo
    end: TakeEnd | None


def list_takes(bag_root: Path) -> list[ListedTake]:
    """Newest first. Other people's bags are left out."""
    folders = [path for path in bag_root.glob("*/") if path.is_dir() and is_bag(path)]
    found = [_read(folder, folder.stat().st_mtime_ns) for folder in folders]
    return sorted((take for take in found if take), key=lambda take: -take.info.started_unix_s)


@lru_cache(maxsize=4096)
def _read(folder: Path, _changed_ns: int) -> ListedTake | None:
    try:
        bag = Bag(folder)
        message = bag.last(topics.TAKE)
        if message is None:  # Not closed, so it has no index. The take's metadata comes first.
            first = next(bag.messages(), None)
            if first is None or first.topic != topics.TAKE:
                return None
            message = first.decode()
        return ListedTake(folder, *parse_take_message(message, folder))
    except (WspError, OSError):
        return None
