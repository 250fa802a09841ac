"""Decodes a dataset's pictures small, for the checks of the cameras."""

import math
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from wsp_data.media.video import decoded_frames
from wsp_data.sensors.film import HEIGHT_PX, WIDTH_PX, Film, shrink_message

_NEAR_S = 5.0  # To decode onwards for this long is no slower than to seek.


def film_of_pictures(name: str, times_s: Iterable[float], files: Iterable[Any]) -> Film:
    """From the bytes of JPEG or PNG files. Raises `WspError` if one does not decode."""
    film = Film(name)
    for time_s, data in zip(times_s, files, strict=True):
        if film.wants(time_s):
            film.add(time_s, shrink_message(SimpleNamespace(format="", data=data)))
    return film


class VideoFile:
    """One camera's file, which may hold many episodes. It is decoded once, from `start_s` on."""

    def __init__(self, path: Path, start_s: float) -> None:
        from av.video.reformatter import VideoReformatter

        self.path, self._at_s = path, start_s
        self._frames = decoded_frames(path, start_s)
        self._held: list[Any] = []
        self._shrinker = VideoReformatter()  # Setting one up for each frame would cost the most.

    def can_reach(self, time_s: float) -> bool:
        """Whether that time lies just ahead of what has been decoded."""
        return self._at_s <= time_s <= self._at_s + _NEAR_S

    def film(self, name: str, start_s: float, rows: int, fps: float) -> tuple[Film, float]:
        """An episode's pictures, and its last frame's time. Raises `WspError` at any damage."""
        film, reached_s, half_s = Film(name), -1 / fps, 0.5 / fps
        self._at_s = math.inf  # After an error, the file is opened again.
        while frame := self._held.pop() if self._held else next(self._frames, None):
            if (time_s := (frame.time or 0.0) - start_s) >= rows / fps - half_s:
                self._held = [frame]
                break
            if time_s > -half_s and film.wants(reached_s := time_s):
                small = self._shrinker.reformat(
                    frame, WIDTH_PX, HEIGHT_PX, "gray", interpolation="AREA"
                )
                film.add(time_s, np.asarray(small.to_ndarray(), np.uint8))
        self._at_s = start_s + rows / fps - half_s
        return film, reached_s
