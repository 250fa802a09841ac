"""The built-in scene in a plain loop, with no graph around it."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from wsp.backends import open_backend
from wsp.bench.teleop import EPISODE_ID
from wsp.settings.configuration import resolve
from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS
from wsp_core.robot import Vector
from wsp_data.media.video import encode_jpeg

FRAME_ROWS = TASK3_FRAME_TICKS // SAMPLE_TICKS


class BareLoop:
    def __init__(self, **parameters: str) -> None:
        settings = resolve(None, {"robotwin_root": "", **parameters})
        backend = open_backend(settings)
        source = backend.source(EPISODE_ID)
        self.world: Any = backend.build(source.episode, source.actions[0].tolist())
        self.targets: Vector = self.world.robot.to_joints(source.actions[0])
        self.cameras = [camera.name for camera in self.world.robot.cameras]
        self._jpeg_quality = settings.jpeg_quality

    def frame(self, rows: Sequence[Vector], cameras: Sequence[str]) -> None:
        for row in rows:
            self.world.advance(self.targets, row)
            self.targets = row
        for camera in cameras:
            encode_jpeg(self.world.render(camera), self._jpeg_quality)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start_s = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start_s
