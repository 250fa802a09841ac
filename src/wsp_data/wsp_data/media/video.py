"""JPEG and PNG frames, and video of colour or of depth.

PyAV is imported where it is used, as it is slow to load and most nodes need only JPEG.
"""

import io
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from wsp_core.errors import WspError
from wsp_core.world import RgbImage
from wsp_data.media.depth import as_rgb, millimetres

DEPTH_CODEC, DEPTH_FORMAT = "hevc", "gray12le"

_CRF = 21
_MOST_AV1_FPS = 240
_DEPTH_MODES = ("I", "F")  # How Pillow's modes of one deep channel begin.
_UNDECODABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)
_LEAST_SIDES_PX = {"libx264": 2, "libsvtav1": 4, "libx265": 16}

# The conversion from RGB is BT.601, which is also what readers that ignore tags assume.
_COLOUR_TAGS = "colormatrix=smpte170m:colorprim=bt709:transfer=iec61966-2-1"
_REPEATABLE = "cpu-independent=1"  # Or with AVX-512, the same frames give other bytes each time.
_ENCODERS = {
    "h264": ("libx264", {"preset": "veryfast", "x264-params": f"{_COLOUR_TAGS}:{_REPEATABLE}"}),
    "av1": ("libsvtav1", {"preset": "12", "colorspace": "smpte170m", "color_primaries": "bt709"}),
}


@dataclass(frozen=True)
class VideoFacts:
    """What a video file holds. Its sides are in pixels."""

    frames: int
    fps: float
    width: int
    height: int


def encode_jpeg(rgb: RgbImage, quality: int) -> bytes:
    """`quality` is from 1 to 100."""
    stream = io.BytesIO()
    Image.fromarray(rgb).save(stream, "JPEG", quality=quality)
    return stream.getvalue()


def encode_png(values: NDArray[Any]) -> bytes:
    """Without loss: RGB, or 16-bit depth."""
    stream = io.BytesIO()
    Image.fromarray(values).save(stream, "PNG", compress_level=1)
    return stream.getvalue()


def decode_picture(data: bytes) -> NDArray[Any]:
    """A JPEG, PNG or TIFF as RGB, or as depth in millimetres if it has one deep channel.

    Raises `WspError` if it does not decode.
    """
    try:
        image = Image.open(io.BytesIO(data))
        if image.mode.startswith(_DEPTH_MODES):
            return millimetres(np.asarray(image))
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    except _UNDECODABLE as error:
        raise WspError(
            f"its {len(data)} bytes are no whole JPEG or PNG: use the camera's raw or compressed "
            "topic, or leave that camera out"
        ) from error


def holds_depth(data: bytes) -> bool:
    """Whether `decode_picture` would give depth, going by the header alone."""
    try:
        return Image.open(io.BytesIO(data)).mode.startswith(_DEPTH_MODES)
    except _UNDECODABLE:
        return False


def decode_jpeg(data: bytes) -> RgbImage:
    """As `decode_picture`, for a picture that is to be looked at: depth comes out grey."""
    return as_rgb(decode_picture(data))


def even(frame: NDArray[Any]) -> NDArray[Any]:
    """The frame cropped to even sides, as video needs."""
    return frame[: len(frame) // 2 * 2, : frame.shape[1] // 2 * 2]


def write_video(
    path: Path,
    frames: Iterable[RgbImage],
    fps: Fraction,
    *,
    keyframe_every: int = 250,
    crf: int = _CRF,
    codec: str = "h264",
) -> int:
    """Streams the frames into an MP4 at a constant rate, and returns their number."""
    os.environ.setdefault("SVT_LOG", "1")  # Errors only.
    if codec == "av1" and fps > _MOST_AV1_FPS:
        raise WspError(f"av1 takes at most {_MOST_AV1_FPS} fps: lower --fps, or use --codec h264")
    encoder, options = _ENCODERS[codec]
    options = {"crf": str(crf), **options}
    return _write(path, frames, fps, encoder, options, ("rgb24", "yuv420p"), keyframe_every)


def write_depth_video(
    path: Path, codes: Iterable[NDArray[np.uint16]], fps: Fraction, *, keyframe_every: int
) -> int:
    """As `write_video`, for depth's 12-bit codes, which it keeps exactly."""
    # With B-frames, x265 reads an unset time for a video of one frame, and now and then fails.
    options = {"preset": "veryfast", "x265-params": "lossless=1:bframes=0:log-level=none"}
    return _write(path, codes, fps, "libx265", options, (DEPTH_FORMAT,) * 2, keyframe_every)


def _write(
    path: Path,
    frames: Iterable[NDArray[Any]],
    fps: Fraction,
    encoder: str,
    options: dict[str, str],
    formats: tuple[str, str],  # Of the arrays, and of the video.
    keyframe_every: int,
) -> int:
    import av

    count, least_px = 0, _LEAST_SIDES_PX[encoder]
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream(encoder, rate=fps, options=options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.pix_fmt = formats[1]
        stream.codec_context.gop_size = keyframe_every
        stream.codec_context.thread_type = "FRAME"
        for values in map(even, frames):
            if min(values.shape[:2]) < least_px:
                raise WspError(
                    f"frame {count} has a side under {least_px} px, which is too small for video: "
                    "leave that camera out"
                )
            if count == 0:
                stream.codec_context.height, stream.codec_context.width = values.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(values), format=formats[0])
            frame.pts, frame.time_base = count, 1 / fps
            container.mux(stream.encode(frame))
            count += 1
        container.mux(stream.encode())
    return count


def read_video(
    path: Path, from_s: float = 0.0, pixel_format: str = "rgb24"
) -> Iterator[tuple[float, NDArray[Any]]]:
    """Each frame from that time on, with its time. `DEPTH_FORMAT` gives depth's codes."""
    for frame in decoded_frames(path, from_s):
        if (time_s := frame.time or 0.0) >= from_s:
            yield time_s, frame.to_ndarray(format=pixel_format)


def decoded_frames(path: Path, from_s: float = 0.0) -> Iterator[Any]:
    """PyAV's frames, from the last key frame at or before that time."""
    import av

    try:
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            if from_s > 0:
                container.seek(round(from_s * av.time_base))
            yield from container.decode(stream)
    except (av.FFmpegError, IndexError) as error:
        raise WspError(f"{path} is not a whole video ({error}): check the file") from error


def frame_times_s(path: Path) -> list[float]:
    """When each frame is shown, found without decoding. Empty if it is not a video."""
    import av

    try:
        with av.open(str(path)) as container:
            packets = container.demux(container.streams.video[0])
            return sorted(
                float(p.pts * p.time_base) for p in packets if p.size and p.pts is not None
            )
    except (av.FFmpegError, IndexError):
        return []


def in_video_colours(rgb: RgbImage) -> RgbImage:
    """The frame as the best video could keep it, which has one colour for every four pixels."""
    import av

    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
    return np.asarray(frame.reformat(format="yuv420p").to_ndarray(format="rgb24"), np.uint8)


def psnr_db(first: RgbImage, second: RgbImage) -> float:
    """The peak signal-to-noise ratio of two frames of one size. Equal ones give 98."""
    difference = first.astype(np.float32) - second
    return 10 * math.log10(255**2 / max(float(np.mean(difference * difference)), 1e-5))


def probe_video(path: Path) -> VideoFacts | None:
    """Counts the frames that are there, not those declared. None if it is not a video."""
    import av

    try:
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            frames = sum(1 for p in container.demux(stream) if p.size and not p.is_corrupt)
            fps, codec = float(stream.average_rate or 0), stream.codec_context
            return VideoFacts(frames, fps, codec.width, codec.height)
    except (av.FFmpegError, IndexError):
        return None


def declared_fps(path: Path) -> float | None:
    """From the header alone. None if there is no video that a browser could play."""
    import av

    try:
        with av.open(str(path)) as container:
            return float(container.streams.video[0].average_rate or 0) or None
    except (av.FFmpegError, IndexError):
        return None


def codec_of(path: Path) -> str:
    """FFmpeg's name for its codec, such as `h264`."""
    import av

    with av.open(str(path)) as container:
        return container.streams.video[0].codec.canonical_name
