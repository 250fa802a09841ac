"""The built-in scene in a plain loop, with no graph around it."""

from collections.abc import Sequence
from typing import Any

from wsp.backends import open_backend
from wsp.bench.teleop import EPISODE_ID
from wsp.settings.configuration import resolve
from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS
from wsp_core.robot import Vector
from wsp_data.media.video import encode_jpeg

FRAME_ROWS = TASK3_FRAME_TICKS // SAMPLE_TICKS


class BareLoop:
    """The world of the benchmarks' episode, built with these settings."""

    def __init__(self, **parameters: str) -> None:
        settings = resolve(None, {"robotwin_root": "", **parameters})
        backend = open_backend(settings)
        reference = backend.reference(EPISODE_ID)
        self.world: Any = backend.build(reference)
        self.targets: Vector = self.world.robot.to_joints(reference.actions[0])
        self.cameras = [camera.name for camera in self.world.robot.cameras]
        self._jpeg_quality = settings.jpeg_quality

    def frame(self, rows: Sequence[Vector], cameras: Sequence[str]) -> None:
        """Advances through the rows of joint targets, then draws and encodes each camera."""
        for row in rows:
            self.world.advance(self.targets, row)
            self.targets = row
        for camera in cameras:
            encode_jpeg(self.world.render(camera), self._jpeg_quality)
