"""Where an episode's files are, in RoboTwin's layout of 2025 or the newer one."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from wsp_core.clock import EPISODE_ROW_TICKS, TICK_HZ
from wsp_core.io.files import staged
from wsp_core.io.json_text import read_json_object
from wsp_core.io.text import lower_keys
from wsp_core.world import RgbImage
from wsp_data.media.video import write_video

ROW_FPS = Fraction(TICK_HZ, EPISODE_ROW_TICKS)

_SCRUB_KEYFRAME_EVERY = 8
_NAME = re.compile(r"episode(?:_([0-9]{7})|(0|[1-9][0-9]{0,8}))\.hdf5")


@dataclass(frozen=True)
class EpisodeFiles:
    """The paths of one episode's files, which need not exist."""

    folder: Path  # The one that holds data/ and seed.txt.
    index: int
    newer: bool = False

    @classmethod
    def of_name(cls, folder: Path, hdf5_name: str) -> "EpisodeFiles | None":
        """From the name of its HDF5 file, or None if that fits neither layout."""
        match = _NAME.fullmatch(hdf5_name)
        return cls(folder, int(match[1] or match[2]), bool(match[1])) if match else None

    @property
    def stem(self) -> str:
        """The name that its files share, without a suffix."""
        return f"episode_{self.index:07d}" if self.newer else f"episode{self.index}"

    @property
    def config(self) -> str:
        """The name of the task config that it was collected in, as the folders above it say."""
        return self.folder.parent.parent.name if self.newer else self.folder.name

    @property
    def hdf5(self) -> Path:
        """The file of its actions and pictures."""
        return self.folder / "data" / f"{self.stem}.hdf5"

    @property
    def video(self) -> Path:
        """The head camera's video."""
        return self.folder / "video" / f"{self.stem}.mp4"

    @property
    def instructions(self) -> Path:
        """The JSON file of its instruction's wordings."""
        return self.folder / ("instruction" if self.newer else "instructions") / f"{self.stem}.json"

    def exist(self) -> bool:
        """Whether all three files are there."""
        return all(path.is_file() for path in (self.hdf5, self.video, self.instructions))

    def read_instructions(self) -> dict[str, Any]:
        """Empty if there is no file: RoboTwin writes them in a later step, which people skip."""
        if not self.instructions.is_file():
            return {}
        return lower_keys(read_json_object(self.instructions, "RoboTwin's instruction file"))


def episodes_in(folder: Path) -> list[EpisodeFiles]:
    """In order. They are found by their names alone, so that thousands take no time."""
    try:
        names = os.listdir(folder / "data")  # noqa: PTH208 - a Path for each is the slow part.
    except OSError:
        return []
    found = (EpisodeFiles.of_name(folder, name) for name in names)
    return sorted(filter(None, found), key=lambda files: files.index)


def first_instruction(document: dict[str, Any]) -> str:
    """The first of `seen`, else of `unseen`, else of any other value."""
    for value in (document.get("seen"), document.get("unseen"), *document.values()):
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str) and item.strip():
                return item
    return ""


def write_episode_video(path: Path, frames: Iterable[RgbImage], fps: Fraction = ROW_FPS) -> None:
    """One frame for each row, at the rows' true rate. Hold the folder's lock."""
    with staged(path) as partial:
        write_video(partial, frames, fps, keyframe_every=_SCRUB_KEYFRAME_EVERY)
