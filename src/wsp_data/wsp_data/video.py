"""JPEG frames and H.264 video."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from wsp_core.world import RgbImage

_CRF = 21

# The conversion from RGB is BT.601, which is also what readers that ignore tags assume.
_COLOUR_TAGS = "colormatrix=smpte170m:colorprim=bt709:transfer=iec61966-2-1"


@dataclass(frozen=True)
class VideoFacts:
    frames: int
    fps: float
    width: int
    height: int


def encode_jpeg(rgb: RgbImage, quality: int) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(rgb).save(stream, "JPEG", quality=quality)
    return stream.getvalue()


def encode_png(values: NDArray[Any]) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(values).save(stream, "PNG", compress_level=1)
    return stream.getvalue()


def decode_jpeg(data: bytes) -> RgbImage:
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def write_video(
    path: Path,
    frames: Iterable[RgbImage],
    fps: Fraction,
    *,
    keyframe_every: int = 250,
    crf: int = _CRF,
) -> int:
    """Streams the frames into an MP4 at a constant rate, and returns their number."""
    count = 0
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        options = {"crf": str(crf), "preset": "veryfast", "x264-params": _COLOUR_TAGS}
        stream = container.add_stream("libx264", rate=fps, options=options)
        stream.pix_fmt = "yuv420p"
        stream.codec_context.gop_size = keyframe_every
        for rgb in frames:
            rgb = rgb[: len(rgb) // 2 * 2, : rgb.shape[1] // 2 * 2]  # H.264 needs even sides.
            if count == 0:
                stream.height, stream.width = rgb.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
            frame.pts, frame.time_base = count, 1 / fps
            container.mux(stream.encode(frame))
            count += 1
        container.mux(stream.encode())
    return count


def probe_video(path: Path) -> VideoFacts | None:
    """Counts the frames that are there, not those declared. None if it is not a video."""
    try:
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            frames = sum(1 for p in container.demux(stream) if p.size and not p.is_corrupt)
            return VideoFacts(frames, float(stream.average_rate or 0), stream.width, stream.height)
    except (av.FFmpegError, IndexError):
        return None


def declared_fps(path: Path) -> float | None:
    """From the header alone. None if there is no video that a browser could play."""
    try:
        with av.open(str(path)) as container:
            return float(container.streams.video[0].average_rate or 0) or None
    except (av.FFmpegError, IndexError):
        return None
