"""Rollouts through `wsp eval`, over the same scenes, ticks, frames and policy calls in a bare loop.

The two take turns, each in this one process.
"""

from pathlib import Path
from typing import Any

import numpy as np

from wsp.backends import open_backend
from wsp.bench.bare import FRAME_ROWS
from wsp.bench.timing import Comparison, of_medians, seconds
from wsp.jobs.runner import RunnerOptions
from wsp.settings.configuration import resolve
from wsp.settings.models import Settings
from wsp.workflows.evaluating import evaluate
from wsp_core.clock import TASK3_FPS
from wsp_core.episodes import episode_id, replay_prefix
from wsp_data.media.video import encode_jpeg
from wsp_data.sources.observations import STATE, measured_row

_TASK, _CHUNK_ROWS = "stack_blocks_two", 10


def sway(observation: dict[str, Any]) -> Any:
    """A policy that costs next to nothing: each chunk turns every joint there and back."""
    there_and_back = 0.1 * np.sin(np.linspace(0, np.pi, _CHUNK_ROWS + 1)[1:, None]) ** 2
    return observation[STATE] + there_and_back


def measure(folder: Path, *, quick: bool) -> Comparison:
    """With the usual three cameras. Each run is of two rollouts that last 10 s."""
    most_s, seeds = (1, range(1)) if quick else (10, range(2))
    given = {"task": _TASK, "policy": f"{__name__}:sway", "policy_max_seconds": most_s}
    settings = resolve(None, given | {"robotwin_root": ""})
    _bare(settings, range(1), 1)  # The first picture compiles the shaders.
    pairs = [
        (
            seconds(evaluate, settings, seeds, folder / str(turn), RunnerOptions(1)),
            seconds(_bare, settings, seeds, most_s * TASK3_FPS // _CHUNK_ROWS),
        )
        for turn in range(1 if quick else 5)
    ]
    return of_medians(pairs, 1.3, {})


def _bare(settings: Settings, seeds: range, chunks: int) -> None:
    backend = open_backend(settings)
    for seed in seeds:
        world = backend.build(start := backend.start(episode_id(_TASK, seed)))
        targets = replay_prefix(world, start.actions.tolist(), start.episode.row_ticks)
        for _ in range(chunks):
            for action in sway({STATE: np.array(measured_row(world.robot, world.sample()))}):
                for row in np.linspace(targets, world.robot.to_joints(action), FRAME_ROWS + 1)[1:]:
                    world.advance(targets, row)
                    targets = row
                for camera in world.robot.cameras:
                    encode_jpeg(world.render(camera.name), settings.jpeg_quality)
        world.close()
