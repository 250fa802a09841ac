"""How long an episode's rows last. RoboTwin stores that in its task config, not in the episode."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from wsp_core.clock import EPISODE_ROW_TICKS, TICK_HZ
from wsp_core.errors import WspError
from wsp_core.io.text import lower_keys, read_yaml_mapping
from wsp_data.episodes.files import EpisodeFiles

CONFIG_FOLDERS = ("task_config", "env_cfg/task_config")

_MOST_TICKS = 1000


@dataclass(frozen=True)
class Pace:
    """The physics steps from one row to the next."""

    row_ticks: int = EPISODE_ROW_TICKS
    assumption: str = ""  # What to tell the user, if nothing stated it.

    @property
    def fps(self) -> Fraction:
        """Rows a second."""
        return Fraction(TICK_HZ, self.row_ticks)


def save_freq(settings: Mapping[str, Any], config_file: Path) -> int | None:
    """A task config's steps for each row, if it has any. Raises `WspError` if they are unusable."""
    value = settings.get("save_freq")
    if value is not None and not (str(value).isdecimal() and 1 <= int(value) <= _MOST_TICKS):
        raise WspError(
            f"{config_file}: save_freq cannot be {value!r:.30}: "
            f"write the number from 1 to {_MOST_TICKS} that the episodes were collected with"
        )
    return value and int(value)


def pace_of(hdf5: Path, *, is_wsps: bool) -> Pace:
    """From the task config of the checkout that the file lies in. wsp's own episodes need none."""
    if is_wsps:
        return Pace()
    files = EpisodeFiles.of_name(hdf5.absolute().parent.parent, hdf5.name)
    name = f"{files.config if files else 'CONFIG'}.yml"
    for folder in files.folder.parents if files else ():
        for path in (folder / configs / name for configs in CONFIG_FOLDERS):
            if path.is_file():
                settings = lower_keys(read_yaml_mapping(path, "save_freq: 15"))
                if row_ticks := save_freq(settings, path):
                    return Pace(row_ticks)
    return Pace(
        assumption=f"its rows are assumed to be 50/3 a second, which is save_freq: "
        f"{EPISODE_ROW_TICKS}. For another rate, keep task_config/{name} in a folder above it"
    )
