"""Textures: people's pictures as assets, and patterns that are drawn here."""

import io
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from wsp_core import assets
from wsp_core.errors import WspError
from wsp_core.io.copies import refuse_lfs_pointer

LARGEST_PX = 1024
# The side of one repeat of a pattern, on a small object and on the table, floor or wall.
OBJECT_PATTERN_M, ROOM_PATTERN_M = 0.15, 0.6

_PATTERN_PX = 256


def import_texture(path: Path) -> assets.Asset:
    """As a PNG of at most 1024 pixels a side. Raises `WspError` if it is not a picture."""
    refuse_lfs_pointer(path)
    try:
        with Image.open(path) as opened:
            picture = ImageOps.exif_transpose(opened) or opened
            if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            picture = picture.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise WspError(f"{path} cannot be read as a picture: give a PNG or a JPEG") from error
    picture.thumbnail((LARGEST_PX, LARGEST_PX))
    picture.save(png := io.BytesIO(), "PNG")
    return assets.keep(png.getvalue(), "png")


@cache
def pattern(name: str) -> NDArray[np.float64]:
    """The brightness of each pixel of a square that tiles, around a mean of 1."""
    along, across = np.mgrid[0 : 1 : 1 / _PATTERN_PX, 0 : 1 : 1 / _PATTERN_PX]
    if name == "wood":
        rings = np.sin(2 * np.pi * (9 * along + 0.35 * _noise(3, 1.5)))
        shade = 1 + 0.07 * rings + 0.09 * _noise(60, 2) + 0.05 * _noise(4, 1)
    elif name == "cloth":
        bands = [np.sin(2 * np.pi * 8 * axis) > 0 for axis in (along, across)]
        shade = 1.25 - 0.25 * bands[0] - 0.25 * bands[1] + 0.04 * _noise(90, 90)
    elif name == "tiles":
        joints = (along * 4 % 1 < 0.04) | (across * 4 % 1 < 0.04)
        shade = np.where(joints, 0.5, 1.04) + 0.03 * _noise(8, 8)
    else:
        shade = 1 + 0.1 * _noise(90, 90) + 0.03 * _noise(10, 10)
    return np.asarray(shade)


def _noise(rows: float, columns: float) -> NDArray[np.float64]:
    """Smooth, with a deviation of 1, and up to about so many waves down and across."""
    white = np.random.default_rng(round(1000 * rows + columns)).normal(size=(_PATTERN_PX,) * 2)
    waves = np.fft.fftfreq(_PATTERN_PX, 1 / _PATTERN_PX)
    kept = np.exp(-((waves[:, None] / rows) ** 2) - (waves / columns) ** 2)
    smooth = np.fft.ifft2(np.fft.fft2(white) * kept).real
    return np.asarray((smooth - smooth.mean()) / smooth.std())
