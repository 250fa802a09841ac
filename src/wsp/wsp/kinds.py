"""The first release's way to open a take that is not of arms. New code calls `wsp.open`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from wsp.settings.models import Settings
from wsp.settings.parameters import PARAMETERS
from wsp.workflows.checking import inspect, validate
from wsp.workflows.replaying import replay
from wsp.workflows.sources import open_for, open_path
from wsp_data.bags.reader import Bag
from wsp_data.review.episode import ReviewEpisode
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.protocols import Reviewable
from wsp_data.sources.registry import kind_of


class OtherTake:
    """A source under the names that the first release gave its members."""

    def __init__(self, path: Path) -> None:
        self._path, summary = path, open_path(path).summary()
        self.take_id, self.source_type = summary.id, summary.source_type
        self.valid = validate(path).passed

    def summary(self) -> dict[str, Any]:
        """What `wsp inspect` prints."""
        return inspect(self._path)

    def replay(self) -> dict[str, Any]:
        """What `wsp replay` prints."""
        return dict(replay(self._path, Settings()))

    def reel(self) -> ReviewEpisode:
        """What the review page shows."""
        return open_for(self._path, Reviewable).review()[0][1]()

    def clip(
        self, cut: Sampling, values: Mapping[str, Any], say: Callable[[str], None]
    ) -> EpisodeData:
        """Its rows, as an export takes them. `values` are settings by name.

        `say` is never called, as messages go to `logging`.
        """
        settings = Settings(**{name: values[name] for name in PARAMETERS if name in values})
        return next(open_path(self._path, settings).episodes(cut))


def open_other_take(path: Path) -> OtherTake | None:
    """None for a take of arms or a foreign bag. Raises `WspError` if it is not a bag."""
    Bag(path)
    return None if kind_of(path) in ("arm_bag", "foreign_bag") else OtherTake(path)
