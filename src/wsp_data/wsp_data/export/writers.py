"""The seam for dataset formats."""

from pathlib import Path
from typing import Protocol

from wsp_core.plugins import Registry
from wsp_data.sources.episode_data import EpisodeData


class DatasetWriter(Protocol):
    """A format that episodes are exported to. List your class in the entry points `wsp.writers`."""

    def __init__(self, out: Path) -> None:
        """`out` is a folder that exists. No other export writes there until `finish` returns."""

    def add(self, episode: EpisodeData) -> None:
        """Writes one episode, reading its frames now. Raise `WspError` if it does not fit."""

    def finish(self) -> None:
        """Makes the dataset whole. It is called once, even after an error or with no episode."""


WRITERS: Registry[type[DatasetWriter]] = Registry(
    "writer", {"lerobot": "wsp_data.export.lerobot.dataset:Dataset"}
)
