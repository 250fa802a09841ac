"""A RoboTwin episode file. It has targets only, so they stand for the state too."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.io.text import read_text
from wsp_core.world import RgbImage
from wsp_data.episodes.files import EpisodeFiles, first_instruction
from wsp_data.episodes.hdf5 import open_episode
from wsp_data.episodes.pace import Pace, pace_of
from wsp_data.episodes.summary import summarise_episode
from wsp_data.media.alignment import align
from wsp_data.review.episode import CameraTrack, ReviewEpisode, ReviewList, success_text
from wsp_data.sources.episode_data import (
    EpisodeData,
    Sampling,
    channel_names,
    chosen_cameras,
    repeats,
)
from wsp_data.sources.protocols import Summary


class Hdf5Episode:
    """One scripted episode, in either of RoboTwin's layouts."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @classmethod
    def matches(cls, path: Path) -> bool:
        """By its suffix alone, so that a damaged file is refused as damaged."""
        return path.suffix.lower() in (".hdf5", ".h5")

    def summary(self) -> Summary:
        """Its id is the file's hash, and its task is the name of a folder above it."""
        task = episode_origin(self._path)[1].get("task", "")
        return Summary(sha256(self._path), "hdf5_episode", task, "scripted", origin="simulator")

    def episodes(self, sampling: Sampling) -> Iterator[EpisodeData]:
        """Its one episode. At another rate than its own, rows are repeated or left out."""
        yield _sample(self._path, sampling)

    def inspect(self) -> dict[str, Any]:
        """Its rows and cameras, compared with the video beside it."""
        return summarise_episode(self._path)

    def review(self) -> ReviewList:
        """Its one episode, with every small table in the file."""
        return [(self._path.stem, partial(_review, self._path))]


def _column_names(columns: int) -> list[str]:
    names = channel_names(dict.fromkeys(("left", "right"), columns // 2 - 1))
    return names if len(names) == columns else [f"value_{n}" for n in range(columns)]


def _sample(path: Path, sampling: Sampling) -> EpisodeData:
    with open_episode(path) as episode:
        actions, stored = episode.actions(), episode.cameras()
        names = chosen_cameras(sampling, list(stored), path)
        if short := next((name for name in names if len(stored[name]) < len(actions)), None):
            raise WspError(f"{path} has fewer {short} frames than rows: collect it again")
        calibration = {name: episode.calibration(name) for name in names}
    pace = Pace() if sampling.as_first_released else pace_of(path, is_wsps=episode.scripted)
    fps = Fraction(sampling.fps or pace.fps)
    rows = [
        math.floor(n * pace.fps / fps)
        for n in range(math.floor((len(actions) - 1) * fps / pace.fps) + 1)
    ]
    channels = _column_names(actions.shape[1])
    instruction, origin = episode_origin(path)
    return EpisodeData(
        instruction=instruction,
        robot_type=None,
        fps=fps,
        state=actions[rows[:-1]],
        action=actions[rows[1:]],
        state_names=channels,
        action_names=channels,
        cameras={name: partial(_frames, path, name, rows[:-1]) for name in names},
        provenance={
            "kind": "episode",
            "source_type": "scripted",  # RoboTwin's episodes come from its scripted experts.
            "valid": None,
            "success": None,
            "state": "target",
            **origin,
            "cameras": {
                n: c | {"repeated_frames": repeats(rows[:-1])} for n, c in calibration.items()
            },
        },
    ).with_warnings(filter(None, [pace.assumption]))


def episode_origin(path: Path) -> tuple[str, dict[str, Any]]:
    """Its instruction, and what the folders around it say."""
    files = EpisodeFiles.of_name(path.absolute().parent.parent, path.name)
    if files is None or path.absolute().parent.name != files.hdf5.parent.name:
        return "", {}
    folder, document = files.folder, files.read_instructions()
    seed = document.get("seed")
    with contextlib.suppress(WspError, IndexError, ValueError):
        seed = int(read_text(folder / "seed.txt").replace(",", " ").split()[files.index])
    origin = {
        "task": folder.parent.name,
        "task_config": files.config,
        "source_episode_index": files.index,
        "seed": seed,
    }
    return first_instruction(document), origin


def _frames(path: Path, camera: str, rows: Sequence[int]) -> Iterator[RgbImage]:
    with open_episode(path) as episode:
        yield from (rgb for rgb, _ in align(enumerate(episode.frames(camera)), rows))


def _review(path: Path) -> ReviewEpisode:
    with open_episode(path) as episode:
        actions, others = episode.actions(), episode.tables()
        lengths = {name: len(jpegs) for name, jpegs in episode.cameras().items()}
    pace = pace_of(path, is_wsps=episode.scripted)
    times_s = [float(row / pace.fps) for row in range(len(actions))]
    instruction, origin = episode_origin(path)
    review = ReviewEpisode(
        f"{origin.get('task', '')} {path.stem}".strip(), instruction, float(pace.fps), times_s
    )
    review.add_joints(_column_names(actions.shape[1]), action=actions)
    for key, table in others.items():
        if len(table) == len(actions):
            review.channels |= {
                f"{key}[{n}]": column.tolist()
                for n, column in enumerate(table.reshape(len(table), -1).T)
            }
    for name, count in sorted(lengths.items(), key=lambda item: item[0] != "head_camera"):
        if count == len(actions):
            frames = partial(_frames, path, name, range(count))
            review.cameras[name] = CameraTrack(times_s, frames, origin=path)
        else:
            review.problems.append(f"{name} has {count} frames for {len(actions)} rows")
    review.facts |= {"Success": success_text(None), "Time": "nominal, as RoboTwin stores none"}
    if pace.assumption:
        review.facts["Rate"] = pace.assumption
    return review
