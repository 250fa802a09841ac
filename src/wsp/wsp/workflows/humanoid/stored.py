"""A humanoid's bag as `wsp.kinds` reads it."""

from pathlib import Path
from typing import Any

from wsp.settings.models import Settings
from wsp.workflows.humanoid.source import HumanoidBag
from wsp_data.review.episode import ReviewEpisode
from wsp_data.sources.episode_data import EpisodeData, Sampling


class Stored:
    def __init__(self, path: Path) -> None:
        source = self._source = HumanoidBag(path)
        self.take_id, self.source_type = source.take.info.take_id, source.take.source_type
        self.valid, self.replay = source.validate().passed, source.replay

    def summary(self) -> dict[str, Any]:
        return self._source.inspect()

    def reel(self) -> ReviewEpisode:
        return self._source.review()[0][1]()

    def clip(self, cut: Sampling, settings: Settings) -> EpisodeData:
        self._source.configure(settings)
        return next(self._source.episodes(cut))
