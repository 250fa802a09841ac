"""What every kind of bag can do."""

from pathlib import Path
from typing import Any

from wsp_data.bags.reader import Bag
from wsp_data.bags.summary import summarise_bag


class AnyBag:
    """The base of a source that is a rosbag2 bag."""

    def __init__(self, path: Path) -> None:
        self._path, self._bag = path, Bag(path)

    def inspect(self) -> dict[str, Any]:
        """Its topics, with their messages counted as found."""
        return summarise_bag(self._path)

    def spool(self) -> None:
        """Has an export read the bag's files once, however many cameras it has."""
        self._bag.spool()
