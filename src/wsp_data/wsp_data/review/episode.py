"""What the review page shows of one episode, whatever it came from."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wsp_core.io.json_text import Json
from wsp_core.quality.records import Flag
from wsp_core.robot import Vector
from wsp_data.sources.episode_data import Frames


@dataclass(frozen=True)
class CameraTrack:
    """One camera. Either its frames, or a file that a browser can play as it is."""

    source_times_s: Sequence[float | None]  # For each row, its frame's time in the source's video.
    frames: Frames | None = None  # One for each row that has a time.
    file: Path | None = None
    origin: Path | None = None


@dataclass
class ReviewEpisode:
    """One episode's rows, with the plots, videos and marks that the page shows beside them."""

    title: str
    instruction: str
    fps: float
    row_times_s: Sequence[float]
    channels: dict[str, Sequence[Any]] = field(default_factory=dict)  # A value for each row.
    plots: list[Json] = field(default_factory=list)  # Each a name, a unit, and its channels.
    cameras: dict[str, CameraTrack] = field(default_factory=dict)
    marks: list[Json] = field(default_factory=list)  # Rows from `start` to `end`, a label, a tone.
    unsynchronised: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    reasons: Sequence[str] = ()  # Why a take's status is not `passed`.
    flags: Sequence[Flag] = ()  # Why it may be poor to learn from.
    problems: list[str] = field(default_factory=list)

    def add_joints(self, names: Sequence[str], **tables: Vector) -> None:
        """A plot for each name. Each table, such as `state`, is (rows, len(names))."""
        for column, name in enumerate(names):
            for role, table in tables.items():
                self.channels[f"{role}.{name}"] = table[:, column].tolist()
            unit = "share open" if name.endswith("gripper") else "rad" if "joint" in name else None
            self.plots.append(plot(name, unit, **{role: f"{role}.{name}" for role in tables}))

    def mark_failure(self, start_s: float, end_s: float, label: str) -> None:
        """Marks the rows between two times on the timeline."""
        last = len(self.row_times_s) - 1
        start, end = (min(bisect_left(self.row_times_s, at_s), last) for at_s in (start_s, end_s))
        self.marks.append({"start": start, "end": end, "label": label, "tone": "fail"})


ReviewList = list[tuple[str, Callable[[], ReviewEpisode]]]  # Titles, and how to open each.


def plot(name: str, unit: str | None, **channels: str) -> Json:
    """A plot of one quantity. Each keyword, such as `state`, names the channel in that role."""
    return {"name": name, "unit": unit, "channels": channels}


def success_text(success: bool | None) -> str:
    """An outcome as the page words it."""
    return {True: "yes", False: "no", None: "not recorded"}[success]
