"""The score of one candidate video against its reference."""

import math
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from wsp_core.errors import WspError
from wsp_core.world import RgbImage
from wsp_data.media.alignment import align
from wsp_data.media.video import frame_times_s, read_video
from wsp_data.scoring.flow import OpticalFlow

_SIZE_PX = (160, 120)

_SAMPLE_S = 0.2  # Between the two frames of a flow field.
_WINDOW_FIELDS, _WINDOW_STRIDE = 10, 5
_MOVING_PX = 0.25  # Only pixels whose true flow is larger count, unless there are none.
_LEAST_RMS_PX = 3.16  # An error is measured against the true flow, or at least against this.
_PICTURE_WINDOWS = 6
_HOTTEST_PX = 5.0  # The error that is drawn in full red.


@dataclass(frozen=True)
class PairScore:
    """The score of one video, which is the mean of the scores of its windows of time."""

    score: float | None  # From 0 to 100. None for videos too short to have a window.
    windows: list[dict[str, Any]]
    picture: Image.Image | None  # Of the worst windows.

    def save_picture(self, path: Path) -> None:
        """Write the picture as a PNG, if there is one."""
        if self.picture:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.picture.save(path, "PNG")


def times_of(video: Path) -> list[float]:
    """Each frame's time in seconds, from 0. Raises `WspError` if there are fewer than two."""
    if len(times_s := frame_times_s(video)) < 2:
        cause = "is not a video of two frames or more" if video.exists() else "does not exist"
        raise WspError(f"{video} {cause}: check the path")
    return [time_s - times_s[0] for time_s in times_s]


def _sampled(times_s: Sequence[float], grid_s: Sequence[float]) -> list[int]:
    """The index of the frame nearest to each time of the grid, the earlier on a tie."""
    return [int(np.abs(np.subtract(times_s, at_s)).round(9).argmin()) for at_s in grid_s]


def _small_frames(video: Path, wanted: Sequence[int]) -> list[RgbImage]:
    frames = align(enumerate(rgb for _, rgb in read_video(video)), wanted)
    return [cv2.resize(rgb, _SIZE_PX, interpolation=cv2.INTER_AREA) for rgb, _ in frames]


def _stored_masks(path: Path, frames: int) -> Iterator[NDArray[Any]]:
    """Yield the masks one at a time, as those of a long take do not fit in memory."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("masks.npy") as file:
            major, _ = npy.read_magic(file)
            read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
            shape, fortran, dtype = read(file)
            if len(shape) != 3 or shape[0] != frames or dtype.kind not in "biu":
                raise WspError(f"{path} has {dtype} {shape}: give bool, {frames} x height x width")
            if fortran:
                yield from np.load(path)["masks"]
                return
            for _ in range(frames):
                data = file.read(shape[1] * shape[2] * dtype.itemsize)
                yield np.frombuffer(data, dtype).reshape(shape[1:])
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise WspError(
            f"{path} has no array named masks ({error}): give an .npz file, or full"
        ) from error


def _small_masks(path: Path | None, frames: int, wanted: Sequence[int]) -> NDArray[np.bool_]:
    if path is None:
        return np.ones((len(wanted), *_SIZE_PX[::-1]), bool)
    stored = align(enumerate(_stored_masks(path, frames)), wanted)
    masks = ((mask != 0).astype(np.uint8) for mask, _ in stored)
    return np.array([cv2.resize(m, _SIZE_PX, interpolation=cv2.INTER_NEAREST) for m in masks], bool)


def window_starts(fields: int) -> list[int]:
    """The first flow field of each overlapping window. The last window ends with the video."""
    if fields < 2:
        return []
    last = max(0, fields - _WINDOW_FIELDS)
    return list(dict.fromkeys([*range(0, last + 1, _WINDOW_STRIDE), last]))


def score_pair(
    reference: Path,
    candidate: Path,
    masks: Path | None,
    flow: OpticalFlow,
    reference_times_s: Sequence[float] | None = None,
) -> PairScore:
    """Compare two videos' optical flow on the robot, over the time that they share.

    `masks` is an .npz file whose array `masks` is frames x height x width, and marks the robot in
    the reference. Without it, every pixel counts. Raises `WspError` for a bad video or bad masks.
    """
    reference_s, candidate_s = reference_times_s or times_of(reference), times_of(candidate)
    start_s, end_s = max(reference_s[0], candidate_s[0]), min(reference_s[-1], candidate_s[-1])
    steps = math.floor((end_s - start_s) / _SAMPLE_S + 1e-6)
    grid_s = [start_s + n * _SAMPLE_S for n in range(steps + 1)] if steps > 0 else [start_s, end_s]
    wanted = _sampled(reference_s, grid_s)
    on_robot = _small_masks(masks, len(reference_s), wanted)
    true_frames = _small_frames(reference, wanted)
    predicted_frames = _small_frames(candidate, _sampled(candidate_s, grid_s))
    speeds, errors = [], []
    for true, predicted in zip(pairwise(true_frames), pairwise(predicted_frames), strict=True):
        field = flow(*true)
        speeds.append(np.linalg.norm(field, axis=2))
        errors.append(np.linalg.norm(flow(*predicted) - field, axis=2))

    windows, panels = [], []
    for start in window_starts(len(speeds)):
        span = slice(start, min(start + _WINDOW_FIELDS, len(speeds)))
        speed, error = np.array(speeds[span]), np.array(errors[span])
        masked = (on_robot[:-1] | on_robot[1:])[span]
        if not masked.any():
            raise WspError(f"the masks are empty from {grid_s[start]:.1f} s: check {masks}")
        counted = moving if (moving := masked & (speed > _MOVING_PX)).any() else masked
        error_px, rms_px = _rms(error[counted]), _rms(speed[counted])
        score = 100 * max(0.0, 1 - error_px / max(rms_px, _LEAST_RMS_PX))
        times = {"start_sec": round(grid_s[start], 3), "end_sec": round(grid_s[span.stop], 3)}
        windows.append({**times, "score": score, "error_px": error_px, "reference_rms_px": rms_px})
        middle, worst_px = (span.start + span.stop) // 2, (error * counted).max(axis=0)
        panels.append((windows[-1], true_frames[middle], predicted_frames[middle], worst_px))
    if not windows:
        return PairScore(None, [], None)
    worst = sorted(panels, key=lambda panel: panel[0]["score"])[:_PICTURE_WINDOWS]
    picture = _draw(sorted(worst, key=lambda panel: panel[0]["start_sec"]))
    return PairScore(float(np.mean([window["score"] for window in windows])), windows, picture)


def _rms(values: NDArray[Any]) -> float:
    return math.sqrt(np.mean(values.astype(float) ** 2))


def _draw(panels: Sequence[tuple[dict[str, Any], RgbImage, RgbImage, NDArray[Any]]]) -> Image.Image:
    """A row for each window: the reference, the candidate, and in red where their flows differ."""
    rows = []
    for _, true, predicted, error_px in panels:
        heat = np.clip(error_px / _HOTTEST_PX, 0, 1)[..., None]
        marked = true.mean(axis=2, keepdims=True) * 0.6 * (1 - heat) + heat * (255, 40, 20)
        rows.append(np.hstack([true, predicted, marked.astype(np.uint8)]))
    image = Image.fromarray(np.vstack(rows).repeat(2, axis=0).repeat(2, axis=1))
    draw = ImageDraw.Draw(image)
    for row, (window, *_) in enumerate(panels):
        result = f"{window['start_sec']:g} to {window['end_sec']:g} s: score {window['score']:.1f}"
        for column, text in enumerate(("reference", "candidate", result)):
            at = (column * 2 * _SIZE_PX[0] + 6, row * 2 * _SIZE_PX[1] + 4)
            draw.text(at, text, "white", stroke_width=2, stroke_fill="black", font_size=14)
    return image
