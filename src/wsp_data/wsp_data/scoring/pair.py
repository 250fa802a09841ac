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
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from wsp_core.errors import WspError
from wsp_core.world import RgbImage
from wsp_data.media.alignment import align
from wsp_data.media.video import frame_times_s, read_video
from wsp_data.scoring.flow import Flow

SIZE_PX = (160, 120)

_SAMPLE_S = 0.2
_WINDOW_FIELDS, _WINDOW_STRIDE = 10, 5
_MOVING_PX = 0.25
_LEAST_RMS_PX = 3.16
_PICTURE_WINDOWS = 6
_HOTTEST_PX = 5.0


@dataclass(frozen=True)
class Scored:
    score: float | None  # None for videos too short to have a window.
    windows: list[dict[str, Any]]
    picture: Image.Image | None


def times_of(video: Path) -> list[float]:
    if len(times_s := frame_times_s(video)) < 2:
        cause = "is not a video of two frames or more" if video.exists() else "does not exist"
        raise WspError(f"{video} {cause}: check the path")
    return [time_s - times_s[0] for time_s in times_s]


def _sampled(times_s: Sequence[float], grid_s: Sequence[float]) -> list[int]:
    """The nearest frames, the earlier on a tie."""
    return [int(np.abs(np.subtract(times_s, at_s)).round(9).argmin()) for at_s in grid_s]


def _small_frames(video: Path, wanted: Sequence[int]) -> list[RgbImage]:
    frames = align(enumerate(rgb for _, rgb in read_video(video)), wanted)
    return [cv2.resize(rgb, SIZE_PX, interpolation=cv2.INTER_AREA) for rgb, _ in frames]


def _stored_masks(path: Path, frames: int) -> Iterator[NDArray[Any]]:
    """One at a time, as a long take's do not fit in memory."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("masks.npy") as file:
            major, _ = np.lib.format.read_magic(file)
            read = (
                np.lib.format.read_array_header_1_0
                if major == 1
                else np.lib.format.read_array_header_2_0
            )
            shape, fortran, dtype = read(file)
            if len(shape) != 3 or shape[0] != frames or dtype.kind not in "biu":
                raise WspError(f"{path} has {dtype} {shape}: give bool, {frames} x height x width")
            if fortran:
                yield from np.load(path)["masks"]
                return
            for _ in range(frames):
                yield np.frombuffer(file.read(shape[1] * shape[2] * dtype.itemsize), dtype).reshape(
                    shape[1:]
                )
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise WspError(
            f"{path} has no array named masks ({error}): give an .npz file, or full"
        ) from error


def _small_masks(path: Path | None, frames: int, wanted: Sequence[int]) -> NDArray[np.bool_]:
    if path is None:
        return np.ones((len(wanted), *SIZE_PX[::-1]), bool)
    masks = (
        (mask != 0).astype(np.uint8)
        for mask, _ in align(enumerate(_stored_masks(path, frames)), wanted)
    )
    return np.array(
        [cv2.resize(mask, SIZE_PX, interpolation=cv2.INTER_NEAREST) for mask in masks], bool
    )


def window_starts(fields: int) -> list[int]:
    if fields < 2:
        return []
    last = max(0, fields - _WINDOW_FIELDS)
    return list(dict.fromkeys([*range(0, last + 1, _WINDOW_STRIDE), last]))


def score_pair(
    reference: Path,
    candidate: Path,
    masks: Path | None,
    flow: Flow,
    reference_times_s: Sequence[float] | None = None,
) -> Scored:
    """With no masks, every pixel counts."""
    ours_s, theirs_s = reference_times_s or times_of(reference), times_of(candidate)
    start_s, end_s = max(ours_s[0], theirs_s[0]), min(ours_s[-1], theirs_s[-1])
    grid_s = [
        start_s + n * _SAMPLE_S for n in range(math.floor((end_s - start_s) / _SAMPLE_S + 1e-6) + 1)
    ]
    grid_s = grid_s if len(grid_s) > 1 else [start_s, end_s]
    wanted = _sampled(ours_s, grid_s)
    on_robot = _small_masks(masks, len(ours_s), wanted)
    frames = _small_frames(reference, wanted), _small_frames(candidate, _sampled(theirs_s, grid_s))
    speeds, errors = [], []
    for true, predicted in zip(*map(pairwise, frames), strict=True):
        field = flow(*true)
        speeds.append(np.linalg.norm(field, axis=2))
        errors.append(np.linalg.norm(flow(*predicted) - field, axis=2))

    windows, panels = [], []
    for start in window_starts(len(speeds)):
        span = slice(start, min(start + _WINDOW_FIELDS, len(speeds)))
        speed, error, masked = (
            np.array(speeds[span]),
            np.array(errors[span]),
            (on_robot[:-1] | on_robot[1:])[span],
        )
        if not masked.any():
            raise WspError(f"the masks are empty from {grid_s[start]:.1f} s: check {masks}")
        counted = moving if (moving := masked & (speed > _MOVING_PX)).any() else masked
        error_px, rms_px = (
            math.sqrt(np.mean(v[counted].astype(float) ** 2)) for v in (error, speed)
        )
        score = 100 * max(0.0, 1 - error_px / max(rms_px, _LEAST_RMS_PX))
        times = {"start_sec": round(grid_s[start], 3), "end_sec": round(grid_s[span.stop], 3)}
        windows.append({**times, "score": score, "error_px": error_px, "reference_rms_px": rms_px})
        middle = (span.start + span.stop) // 2
        panels.append(
            (windows[-1], frames[0][middle], frames[1][middle], (error * counted).max(axis=0))
        )
    if not windows:
        return Scored(None, [], None)
    worst = sorted(panels, key=lambda panel: panel[0]["score"])[:_PICTURE_WINDOWS]
    picture = _draw(sorted(worst, key=lambda panel: panel[0]["start_sec"]))
    return Scored(float(np.mean([window["score"] for window in windows])), windows, picture)


def _draw(panels: Sequence[tuple[dict[str, Any], RgbImage, RgbImage, NDArray[Any]]]) -> Image.Image:
    """A row a window: the reference, the candidate, and in red where their flows disagree."""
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
            at = (column * 2 * SIZE_PX[0] + 6, row * 2 * SIZE_PX[1] + 4)
            draw.text(at, text, "white", stroke_width=2, stroke_fill="black", font_size=14)
    return image
