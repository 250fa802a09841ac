"""A RoboTwin episode file as a clip. It has targets only, so they stand for the state too."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from wsp_core.errors import WspError
from wsp_core.io.text import read_text
from wsp_core.world import RgbImage
from wsp_data.episodes.files import ROW_FPS, EpisodeFiles, first_instruction
from wsp_data.episodes.hdf5 import open_episode
from wsp_data.media.alignment import align
from wsp_data.sources.episode_data import (
    EpisodeData,
    Sampling,
    channel_names,
    chosen_cameras,
    repeats,
)


def clip_of_episode(path: Path, cut: Sampling) -> EpisodeData:
    with open_episode(path) as episode:
        actions, stored = episode.actions(), episode.cameras()
        names = chosen_cameras(cut, list(stored), path)
        if short := next((name for name in names if len(stored[name]) < len(actions)), None):
            raise WspError(f"{path} has fewer {short} frames than rows: collect it again")
        calibration = {name: episode.calibration(name) for name in names}
    fps = Fraction(cut.fps) if cut.fps else ROW_FPS
    rows = [
        math.floor(n * ROW_FPS / fps)
        for n in range(math.floor((len(actions) - 1) * fps / ROW_FPS) + 1)
    ]
    channels = channel_names(dict.fromkeys(("left", "right"), actions.shape[1] // 2 - 1))
    if len(channels) != actions.shape[1]:
        channels = [f"value_{n}" for n in range(actions.shape[1])]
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
    )


def episode_origin(path: Path) -> tuple[str, dict[str, Any]]:
    """Its instruction, and what the folders around it say."""
    files = EpisodeFiles.of_name(path.absolute().parent.parent, path.name)
    if files is None:
        return "", {}
    folder, document = files.folder, files.read_instructions()
    seed = document.get("seed")
    with contextlib.suppress(WspError, IndexError, ValueError):
        seed = int(read_text(folder / "seed.txt").replace(",", " ").split()[files.index])
    config = folder.parent.parent.name if files.newer else folder.name
    origin = {
        "task": folder.parent.name,
        "task_config": config,
        "source_episode_index": files.index,
        "seed": seed,
    }
    return first_instruction(document), origin


def _frames(path: Path, camera: str, rows: Sequence[int]) -> Iterator[RgbImage]:
    with open_episode(path) as episode:
        yield from (rgb for rgb, _ in align(enumerate(episode.frames(camera)), rows))
