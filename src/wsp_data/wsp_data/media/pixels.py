"""The plain encodings of a `sensor_msgs/Image`, live or from a bag."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.errors import WspError

DEPTH_ENCODINGS = ("16UC1", "32FC1")

# A sample's type, the samples in a pixel, and where red, green and blue are among them.
_LAYOUTS = {
    "rgb8": ("u1", 3, [0, 1, 2]),
    "bgr8": ("u1", 3, [2, 1, 0]),
    "rgba8": ("u1", 4, [0, 1, 2]),
    "bgra8": ("u1", 4, [2, 1, 0]),
    "mono8": ("u1", 1, [0, 0, 0]),
    "mono16": ("u2", 1, [0, 0, 0]),
    "16UC1": ("u2", 1, [0]),
    "32FC1": ("f4", 1, [0]),
}


def plain_pixels(image: Any) -> NDArray[Any]:
    """RGB, or for a depth image millimetres with 0 for none."""
    if image.encoding not in _LAYOUTS:
        known = ", ".join(_LAYOUTS)
        raise WspError(f"the encoding {image.encoding} needs cv_bridge: install it, or use {known}")
    code, samples, order = _LAYOUTS[image.encoding]
    kind = np.dtype((">" if image.is_bigendian else "<") + code)
    row_bytes, data = image.width * samples * kind.itemsize, np.frombuffer(image.data, np.uint8)
    if not 0 < row_bytes <= image.step or not 0 < len(data) == image.step * image.height:
        shape = f"{image.width}x{image.height} {image.encoding}"
        raise WspError(f"an image of {shape} has {len(data)} bytes: check its driver")
    rows = np.ascontiguousarray(data.reshape(image.height, image.step)[:, :row_bytes])
    values: NDArray[Any] = rows.view(kind).reshape(image.height, image.width, samples)[..., order]
    if image.encoding == "32FC1":
        values = np.nan_to_num(values * 1000.0, posinf=0).round().clip(0, 65535)
    if image.encoding in DEPTH_ENCODINGS:
        return np.asarray(values[..., 0], np.uint16)
    return np.ascontiguousarray(values >> 8 if code == "u2" else values, np.uint8)
