"""What every kind of bag can do."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from wsp_core.takes import EndState
from wsp_data.bags.reader import Bag
from wsp_data.bags.summary import summarise_bag
from wsp_data.sources.protocols import ValidationReport


class AnyBag:
    """The base of a source that is a rosbag2 bag."""

    def __init__(self, path: Path) -> None:
        self._path, self._bag = path, Bag(path)

    def inspect(self) -> dict[str, Any]:
        """Its topics, with their messages counted as found."""
        return summarise_bag(self._path)

    def is_being_recorded(self) -> bool:
        """Whether a recorder has it open."""
        return self._bag.in_use()

    def spool(self) -> None:
        """Has an export read the bag's files once, however many cameras it has."""
        self._bag.spool()

    def _with_ending(
        self, report: ValidationReport, state: EndState | None, cause: str
    ) -> ValidationReport:
        """Adds how the take ended. `state` is None if the bag has no closing message."""
        if state is None:
            return replace(report, state="recording" if self._bag.in_use() else "unclosed")
        return replace(report, state=state, cause=cause)
