"""The encodings of a raw `sensor_msgs/Image`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.errors import WspError, unknown_name
from wsp_data.media.depth import millimetres

DEPTH_ENCODINGS = ("16UC1", "32FC1")

# Where red, green and blue are among a pixel's samples.
_ORDERS = {"rgb": [0, 1, 2], "bgr": [2, 1, 0], "rgba": [0, 1, 2], "bgra": [2, 1, 0]}
# A sample's type, the samples in a pixel, and their order.
_INTERLEAVED = {
    **{
        f"{name}{bits}": (f"u{bits // 8}", len(name), order)
        for name, order in _ORDERS.items()
        for bits in (8, 16)
    },
    "mono8": ("u1", 1, [0, 0, 0]),
    "mono16": ("u2", 1, [0, 0, 0]),
    "8UC1": ("u1", 1, [0, 0, 0]),
    "8UC3": ("u1", 3, _ORDERS["bgr"]),  # OpenCV's types name no colours, so they have its order.
    "8UC4": ("u1", 4, _ORDERS["bgra"]),
}
# The same, with the name of OpenCV's conversion in place of an order.
_CONVERTED = {
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, "YUV2RGB_UYVY")),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, "YUV2RGB_YUY2")),
    **{
        f"bayer_{tile}{bits}": (f"u{bits // 8}", 1, f"Bayer{tile.upper()}2RGB")
        for tile in ("rggb", "bggr", "gbrg", "grbg")
        for bits in (8, 16)
    },
}
_PLANAR = ("nv12", "nv21", "nv24")  # All of the brightness, and then the colour.


def plain_pixels(image: Any) -> NDArray[Any]:
    """RGB of shape (height, width, 3), or for depth uint16 millimetres with 0 for none.

    Raises `WspError` for an unknown encoding, or for data that does not fit the stated size.
    """
    encoding = image.encoding
    if encoding in DEPTH_ENCODINGS:
        return millimetres(_samples(image, "u2" if encoding == "16UC1" else "f4", 1)[..., 0])
    if encoding in _INTERLEAVED:
        code, count, order = _INTERLEAVED[encoding]
        rgb = _samples(image, code, count)[..., order]
    elif encoding in _CONVERTED:
        code, count, conversion = _CONVERTED[encoding]
        rgb = _converted(image, _samples(image, code, count), conversion)
    elif encoding in _PLANAR:
        rgb = _planar(image)
    else:
        known = [*_INTERLEAVED, *_CONVERTED, *_PLANAR, *DEPTH_ENCODINGS]
        raise WspError(unknown_name("encoding", encoding, known))
    return np.ascontiguousarray(rgb >> 8 if rgb.itemsize == 2 else rgb, np.uint8)


def _misfit(image: Any) -> WspError:
    return WspError(
        f"an image of {image.width}x{image.height} {image.encoding} cannot have "
        f"{len(image.data)} bytes in rows of {image.step}: check its driver"
    )


def _rows(image: Any, count: int, least_bytes: int) -> NDArray[np.uint8]:
    """The data as `count` rows, each with its padding."""
    data = np.frombuffer(image.data, np.uint8)
    if not 0 < least_bytes <= image.step or not 0 < len(data) == image.step * count:
        raise _misfit(image)
    return data.reshape(count, image.step)


def _samples(image: Any, code: str, count: int) -> NDArray[Any]:
    """Of shape (height, width, count), in this computer's byte order."""
    kind = np.dtype((">" if image.is_bigendian else "<") + code)
    row_bytes = image.width * count * kind.itemsize
    rows = np.ascontiguousarray(_rows(image, image.height, row_bytes)[:, :row_bytes])
    return np.asarray(rows.view(kind).reshape(image.height, image.width, count), code)


def _planar(image: Any) -> NDArray[Any]:
    width, height = image.width, image.height
    if image.encoding != "nv24":
        rows = _rows(image, height + height // 2, width)[:, :width]
        if height % 2:
            raise _misfit(image)
        return _converted(image, rows, f"YUV2RGB_{image.encoding.upper()}")
    # OpenCV lacks it, so each pixel becomes a pair of equal ones in an encoding that it has.
    rows = _rows(image, 3 * height, width)
    y, uv = rows[:height, :width], rows[height:].reshape(height, -1)[:, : 2 * width]
    pairs = np.stack([uv[:, ::2], y, uv[:, 1::2], y], axis=-1).reshape(height, 2 * width, 2)
    return _converted(image, pairs, "YUV2RGB_UYVY")[:, ::2]


def _converted(image: Any, samples: NDArray[Any], conversion: str) -> NDArray[Any]:
    import cv2  # It is slow to load, and most cameras do not need it.

    try:
        return np.asarray(cv2.cvtColor(samples, getattr(cv2, f"COLOR_{conversion}")))
    except cv2.error as error:  # Such as an odd width, where two pixels share a colour.
        raise _misfit(image) from error
