"""Hashes that an export keeps of itself, and comparing its videos with their sources."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.io.json_text import Json
from wsp_data.media.depth import depth_codes
from wsp_data.media.video import DEPTH_FORMAT, even, in_video_colours, psnr_db, read_video

LEAST_PSNR_DB = 25.0
_TIME_TOLERANCE_S = 1e-4  # LeRobot's.
_SEAL = "content_sha256"


def sealed(document: Json) -> Json:
    """With a hash of the rest, for the file that holds the other files' hashes."""
    rest = json.loads(json.dumps({key: value for key, value in document.items() if key != _SEAL}))
    return document | {_SEAL: hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()}


def is_sealed(document: Json) -> bool:
    """Whether it is as `sealed` left it."""
    return bool(document.get(_SEAL) == sealed(document)[_SEAL])


def changed_files(root: Path, hashes: Mapping[str, str]) -> Iterator[str]:
    """A problem for each file under `root` that does not have its SHA-256."""
    for name, expected in hashes.items():
        if not (root / name).is_file():
            yield f"{name} is missing"
        elif sha256(root / name) != expected:
            yield f"{name} has changed since it was exported"


def compare_video(
    path: Path,
    frames: int,
    fps: float,
    size_px: Iterable[int],
    source: Iterable[NDArray[Any]] | None,
    *,
    is_depth: bool = False,
    first_frame: int | None = None,
) -> tuple[list[str], float | None]:
    """Its problems and its lowest PSNR. Without a source, the pixels are not checked.

    Depth has no PSNR: it must hold exactly the codes of its source's millimetres. With a
    `first_frame`, the file has other episodes too.
    """
    start_s = (first_frame or 0) / fps
    video = read_video(path, start_s - 0.5 / fps, DEPTH_FORMAT if is_depth else "rgb24")
    video = video if first_frame is None else islice(video, frames)
    problems: dict[str, str] = {}  # The first of each kind.
    count, lowest_db, (width, height) = 0, None, size_px
    try:
        for number, (decoded, original) in enumerate(zip_longest(video, source or ())):
            if decoded is None or (source is not None and original is None):
                problems.setdefault("source", "has another number of frames than its source")
            if decoded is None:
                break
            count, (time_s, frame) = count + 1, decoded
            if abs(time_s - (due_s := start_s + number / fps)) > _TIME_TOLERANCE_S:
                problems.setdefault(
                    "time", f"has frame {number} at {time_s:.4f} s, not {due_s:.4f} s"
                )
            if frame.shape[:2] != (height, width) or (
                original is not None and even(original).shape != frame.shape
            ):
                problems.setdefault(
                    "size", f"is {frame.shape[1]}x{frame.shape[0]}, which its source is not"
                )
            elif original is not None and is_depth:
                if not np.array_equal(frame, depth_codes(even(original))):
                    problems.setdefault("depth", f"differs from its source at frame {number}")
            elif original is not None:
                found_db = psnr_db(frame, even(original))
                if found_db < LEAST_PSNR_DB:  # Small, vivid pictures lose that much in any video.
                    found_db = psnr_db(frame, in_video_colours(even(original)))
                lowest_db = min(found_db, lowest_db or found_db)
                if found_db < LEAST_PSNR_DB:
                    problems.setdefault(
                        "psnr", f"differs from its source at frame {number} ({found_db:.1f} dB)"
                    )
    except WspError:
        problems["decode"] = "cannot be decoded"
    if count != frames:
        problems["count"] = f"has {count} frames, not {frames}"
    return list(problems.values()), lowest_db
