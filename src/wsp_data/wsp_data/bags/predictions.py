"""A world model's predictions of a take: on the take's own clock, and kept beside its bag."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import numpy as np
from PIL import Image

from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS
from wsp_core.io.files import staged, write_whole
from wsp_core.io.json_text import Json, to_json
from wsp_core.records import CommandResult
from wsp_core.world import RgbImage
from wsp_data.bags.folders import PREDICTIONS_FOLDER
from wsp_data.bags.take import RecordedTake
from wsp_data.media.alignment import align
from wsp_data.media.depth import as_rgb
from wsp_data.media.video import read_video, write_video

MODELS = {"lingbot-va": "LingBot-VA", "ctrl-world": "Ctrl-World"}  # WorldSimProbe's, by id.

_FORMAT_VERSION = 1
_PAIR_HEIGHT_PX = 240


@dataclass(frozen=True)
class Segment:
    """One answer of a model: the frame before some commands, and then as many for each."""

    video: Path
    frames: int
    commands: Sequence[CommandResult]  # At least one. Each of them ran.

    @property
    def first_frame(self) -> int:
        """Where it begins among the take's frames, at Task 3's rate."""
        return self.commands[0].before.tick // TASK3_FRAME_TICKS

    def on_take_clock(self) -> Iterator[RgbImage]:
        """A frame for each of the take's in its span, both ends included.

        A model gives each command the same time, however long it took. So its frames are spread
        evenly over each command, and the nearest is shown.
        """
        each, wanted = Fraction(self.frames - 1, len(self.commands)), [0]
        for number, result in enumerate(self.commands):
            span = (result.after.tick - result.before.tick) // TASK3_FRAME_TICKS
            wanted += [round(each * (number + Fraction(n, span))) for n in range(1, span + 1)]
        frames = (rgb for _, rgb in read_video(self.video))
        return (rgb for rgb, _ in align(enumerate(frames), wanted))


def beside_take(
    take: RecordedTake, predicted: Iterator[RgbImage], first: int
) -> Iterator[RgbImage]:
    """Each frame of the head camera from `first` on, with the predicted one to its right."""
    camera = take.info.robot.cameras[0]
    ticks = range(first * TASK3_FRAME_TICKS, take.last_tick + 1, TASK3_FRAME_TICKS)
    true = map(as_rgb, take.pixels_at(camera.name, map(take.info.stamp_ns, ticks)))
    size_px = (round(camera.width_px * _PAIR_HEIGHT_PX / camera.height_px), _PAIR_HEIGHT_PX)
    for pair in zip(true, predicted, strict=False):
        yield np.hstack([np.asarray(Image.fromarray(rgb).resize(size_px)) for rgb in pair])


def write_preview(path: Path, take: RecordedTake, segment: Segment) -> None:
    """A video of a segment's span, with the take on the left and the prediction on the right."""
    frames = beside_take(take, segment.on_take_clock(), segment.first_frame)
    write_video(path, frames, Fraction(TASK3_FPS))


def save_prediction(bag: Path, model: str, segments: Sequence[Segment], facts: Json) -> None:
    """Joins consecutive segments from a take's start into `predictions/<model>.mp4` in its bag."""
    (bag / PREDICTIONS_FOLDER).mkdir(exist_ok=True)
    parts = (islice(segment.on_take_clock(), bool(n), None) for n, segment in enumerate(segments))
    with staged(path := bag / PREDICTIONS_FOLDER / f"{model}.mp4") as partial:
        frames = write_video(partial, chain.from_iterable(parts), Fraction(TASK3_FPS), crf=16)
    counts = {"commands": sum(len(segment.commands) for segment in segments), "frames": frames}
    said = {"format_version": _FORMAT_VERSION, "model": model, "fps": TASK3_FPS, **counts, **facts}
    write_whole(path.with_suffix(".json"), to_json(said))


def saved_predictions(bag: Path) -> dict[str, Path]:
    """Their videos, by model."""
    return {
        model: path
        for model in MODELS
        if (path := bag / PREDICTIONS_FOLDER / f"{model}.mp4").is_file()
    }
