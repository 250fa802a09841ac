"""Takes that are not of arms. A bag's first topic says which module reads it."""

import importlib
from pathlib import Path
from typing import Any, Protocol

from wsp.settings.models import Settings
from wsp_core import topics
from wsp_data.bags.reader import Bag
from wsp_data.review.episode import ReviewEpisode
from wsp_data.sources.episode_data import EpisodeData, Sampling

_READERS = {topics.HUMANOID_TAKE: "wsp.workflows.humanoid.stored"}


class OtherTake(Protocol):
    take_id: str
    source_type: str
    valid: bool

    def summary(self) -> dict[str, Any]:
        """For `wsp inspect`, with its `problems`."""

    def replay(self) -> dict[str, Any]: ...

    def reel(self) -> ReviewEpisode: ...

    def clip(self, cut: Sampling, settings: Settings) -> EpisodeData: ...


def open_other_take(path: Path) -> OtherTake | None:
    first = next(Bag(path).messages(), None)
    if first is None or first.topic not in _READERS:
        return None
    take: OtherTake = importlib.import_module(_READERS[first.topic]).Stored(path)
    return take
