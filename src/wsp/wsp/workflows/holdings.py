"""The takes in a dataset that have since been labelled bad, discarded or continued."""

from collections.abc import Collection
from pathlib import Path

from wsp.workflows.sources import open_path
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_data.export.lerobot.dataset import Dataset, Held
from wsp_data.export.whereabouts import Whereabouts
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.memory import Memory
from wsp_data.sources.protocols import Listable

INTERRUPTED_AT = "interrupted at"  # The question whose answer `interrupted_at` gives.

_GONE_ON = "the take has gone on since it was exported"
_ROUNDING_ROWS = 1.5


def interrupted_at(source: object) -> Json:
    """How far an interrupted take has got. Empty for any other source."""
    if not isinstance(source, Listable) or (facts := source.facts()).status != "interrupted":
        return {}
    return facts.model_dump(include={"duration_s", "commands", "undos"})


class Holdings:
    """With `rewrite` it has the dataset drop such episodes, and without it only lists them.

    An episode that a killed export left waiting is no part of the dataset yet, so it needs no flag.
    """

    def __init__(self, dataset: Dataset, whereabouts: Whereabouts, *, rewrite: bool) -> None:
        self.removed: list[tuple[str, str]] = []  # Each a bag and a message.
        self.outdated: list[tuple[str, str]] = []
        self.to_replace: dict[Path, Held] = {}  # By the bag that is to be exported again.
        self._dataset, self._whereabouts, self._rewrite = dataset, whereabouts, rewrite

    def review(self, *, include_bad: bool) -> None:
        """Compares each take with its bag, which is opened only if it has changed."""
        for held in list(self._dataset.held.values()):
            take_id = held.provenance.get("take_id")
            if not take_id or not (bag := self._whereabouts.find(take_id, held.source)):
                continue
            may_change = self._rewrite or held.is_pending
            if reason := self._whereabouts.ruling(take_id, held.source, include_bad=include_bad):
                if may_change:
                    self._dataset.drop(held.key)
                    self.removed.append((str(bag), reason))
                else:
                    self._list(bag, held, f"{reason}: pass --rewrite to take it out")
            elif self._has_gone_on(held, bag):
                if may_change:
                    self.to_replace[bag] = held
                else:
                    self._list(bag, held, f"{_GONE_ON}: pass --rewrite to replace the shorter one")

    def conclude(self, failed: Collection[Path]) -> None:
        """Drops the shorter episodes whose takes were left out. After an error, one stays."""
        for bag, held in self.to_replace.items():
            if self._dataset.held[held.key] is not held:
                self.removed.append((str(bag), f"{_GONE_ON}, so its episode was replaced"))
            elif bag not in failed:
                self._dataset.drop(held.key)
                self.removed.append((str(bag), f"{_GONE_ON}, and is now left out"))

    def _list(self, bag: Path, held: Held, message: str) -> None:
        self.outdated.append((str(bag), f"it is episode {held.index}, but {message}"))

    def _has_gone_on(self, held: Held, bag: Path) -> bool:
        if held.provenance.get("recording_state") != "interrupted":
            return False
        memory = Memory(bag)
        if memory.take_id() != held.provenance["take_id"]:
            return False
        if (now := memory.recall(INTERRUPTED_AT)) is None:
            try:
                if isinstance(source := open_path(bag), AnyBag) and source.is_being_recorded():
                    return False
                memory.keep(INTERRUPTED_AT, now := interrupted_at(source))
            except (WspError, OSError):
                return False  # A bag that cannot be read is no better than its episode.
        if then := held.provenance.get("interrupted_at"):
            return bool(now != then)
        # An earlier version kept only the number of rows.
        return not now or now["duration_s"] * self._dataset.plan.fps > held.frames + _ROUNDING_ROWS
