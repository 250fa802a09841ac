"""image_transport's `compressedDepth`: a header, and then a PNG or RVL's run lengths."""

import struct

import numpy as np
from numpy.typing import NDArray

from wsp_core.errors import WspError
from wsp_data.media.depth import DepthImage, millimetres
from wsp_data.media.video import decode_picture

_HEADER = struct.Struct("<iff")  # A kind, and the scale and offset of inverse depth.
HEADER_BYTES = _HEADER.size
_RVL_SIZE = struct.Struct("<II")  # Columns and rows.
_MOST_PIXELS = 1 << 26
_DAMAGED = "its compressedDepth data is cut short or damaged: check the camera's driver"


def decode_compressed_depth(image_format: str, data: bytes) -> DepthImage:
    """From a `CompressedImage`'s two fields. Raises `WspError` if they do not decode."""
    body = data[HEADER_BYTES:]
    values = _rvl(body) if "rvl" in image_format else decode_picture(body)
    if values.ndim != 2:
        raise WspError(_DAMAGED)
    if not image_format.startswith("32"):
        return values
    _, scale, offset = _HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return millimetres(np.where(values > 0, scale / (values - np.float64(offset)), 0.0))


def _rvl(data: bytes) -> DepthImage:
    """By turns, it gives a count of empty pixels, a count of filled ones, and their changes."""
    width, height = _RVL_SIZE.unpack_from(data) if len(data) >= _RVL_SIZE.size else (0, 0)
    if not 0 < width * height <= _MOST_PIXELS:
        raise WspError(_DAMAGED)
    numbers = _rvl_numbers(data[_RVL_SIZE.size :])
    is_filled, is_change = np.zeros(width * height, bool), np.zeros(len(numbers), bool)
    at = pixel = 0
    while pixel < len(is_filled) and at + 2 <= len(numbers):
        empty, filled = numbers[at : at + 2].tolist()
        at, pixel = at + 2 + filled, pixel + empty + filled
        is_filled[pixel - filled : pixel] = is_change[at - filled : at] = True
    if pixel != len(is_filled) or at > len(numbers):
        raise WspError(_DAMAGED)
    changes, values = numbers[is_change], np.zeros(width * height, np.uint16)
    values[is_filled] = np.cumsum(np.where(changes % 2, -(changes + 1) // 2, changes // 2))
    return values.reshape(height, width)


def _rvl_numbers(data: bytes) -> NDArray[np.int64]:
    """Each is octal digits, lowest first, in 4 bits whose top one says that another follows."""
    words = np.frombuffer(data, "<u4", len(data) // 4)
    digits = (words[:, None] >> np.arange(28, -1, -4, dtype=np.uint32) & 15).ravel()
    ends = np.flatnonzero(digits < 8) + 1
    lengths = np.diff(ends, prepend=0)
    if not len(ends) or lengths.max() > 11:  # More than 32 bits.
        raise WspError(_DAMAGED)
    places = np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)
    weighted = (digits[: ends[-1]] & 7).astype(np.int64) << 3 * places
    return np.asarray(np.add.reduceat(weighted, ends - lengths), np.int64)
