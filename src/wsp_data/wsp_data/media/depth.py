"""Depth images: as millimetres, as grey for people, and as the 12-bit codes of LeRobot's video."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.world import RgbImage

DepthImage = NDArray[np.uint16]  # (height, width) millimetres, with 0 where there is no reading.

FARTHEST_MM = 65535
CODES = 4096
# The codes lie evenly on the logarithm of depth plus this. Spanning 0 to the farthest, they clip
# nothing and keep 0 as 0.
SHIFT_MM = 1000
_LOG_STEP = math.log1p(FARTHEST_MM / SHIFT_MM) / (CODES - 1)
CODE_DEPTHS_MM = np.rint(SHIFT_MM * np.expm1(np.arange(CODES) * _LOG_STEP)).astype(np.uint16)

_MM_PER_GREY = 16
GREY_SCALE = f"black at 0 and white from {255 * _MM_PER_GREY / 1000:g} m"


def millimetres(depth: NDArray[Any]) -> DepthImage:
    """From metres if it holds floats, as in ROS. What is not finite is no reading."""
    if depth.dtype.kind == "f":
        depth = np.nan_to_num(depth.astype(np.float64), posinf=0, neginf=0) * 1000
        depth = depth.round()
    return np.asarray(depth.clip(0, FARTHEST_MM), np.uint16)


def as_rgb(picture: NDArray[Any]) -> RgbImage:
    """RGB as it is, and depth in shades of grey, which are for looking at."""
    if picture.ndim == 3:
        return picture
    return np.dstack([(picture // _MM_PER_GREY).clip(0, 255).astype(np.uint8)] * 3)


def depth_codes(depth_mm: DepthImage) -> NDArray[np.uint16]:
    """The nearest code. Its entry in `CODE_DEPTHS_MM` is within 1 mm plus 0.06% of the depth."""
    return np.asarray(np.rint(np.log1p(depth_mm / SHIFT_MM) / _LOG_STEP), np.uint16)
