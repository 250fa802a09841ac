"""What the kinds of path share that are themselves the result of an export."""

from collections.abc import Iterator
from pathlib import Path

from wsp_core.errors import WspError
from wsp_data.sources.episode_data import EpisodeData, Sampling


class FinishedExport:
    """It can be checked and looked at. A folder of sources does not count it as one of them."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def episodes(self, sampling: Sampling) -> Iterator[EpisodeData]:
        """Raises `WspError`, as only what was recorded can be sampled."""
        raise WspError(f"{self.path} is an export itself: give the bags or episodes behind it")
