"""A camera's pictures, small and grey, and how much one differs from another."""

import io
from array import array
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from wsp_core.robot import Vector
from wsp_data.media.images import decode_image

Grey = NDArray[np.uint8]  # One small picture, (24, 32), or a stack of them.

WIDTH_PX, HEIGHT_PX = 32, 24
# A faster camera is thinned to about 10 fps, as it would only add noise and cost.
LEAST_GAP_S = 0.085
BLACK_LEVEL = 10.0  # Grey levels, of 255.
BLANK_DEVIATION = 2.0  # Grey levels. A picture that varies by less is one flat shade.
# A `change` under the first is none. A block that moves by half a pixel makes the second.
NO_CHANGE, CLEAR_CHANGE = 0.02, 0.25

_LEAST_CHANGE = 4.0  # Grey levels. A codec's ripple stays under it.
_LEAST_CONTRAST = 30.0
_NOISE_FACTOR = 4.5
_MOST_NOISE = 8.0
_MOST_FLICKER = 1.5
_HALF_GREY_MM = 500
_WHITE = 250
_JPEG_START = b"\xff\xd8"
_BATCH = 64
_NOISE_PAIRS = 48


def shrink(picture: NDArray[Any]) -> Grey:
    """RGB, grey or depth in millimetres, of any size, as one small picture."""
    if picture.dtype != np.uint8:  # Near things get the most shades, and no reading is black.
        picture = (255 - 255 * _HALF_GREY_MM / (picture + np.float32(_HALF_GREY_MM))).astype(
            np.uint8
        )
    return _shrunk(Image.fromarray(picture))


def shrink_message(image: Any) -> Grey:
    """The same for an `Image` or `CompressedImage`. Raises `WspError` if it does not decode."""
    if hasattr(image, "format") and (data := bytes(image.data)).startswith(_JPEG_START):
        try:
            jpeg = Image.open(io.BytesIO(data), formats=["JPEG"])
            jpeg.draft("L", (WIDTH_PX, HEIGHT_PX))  # Leaves out the colour and the fine detail.
            return _shrunk(jpeg)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            pass  # The full decoder words the error.
    return shrink(decode_image(image))


def _shrunk(image: Image.Image) -> Grey:
    return np.asarray(image.convert("L").resize((WIDTH_PX, HEIGHT_PX), Image.Resampling.BOX))


def is_black(frames: Grey) -> NDArray[np.bool_]:
    """For each small picture, whether it is dark all over and shows nothing."""
    highest, mean = frames.max(axis=(-2, -1)), frames.mean(axis=(-2, -1))
    return np.asarray((highest < 3 * BLACK_LEVEL) & (mean < BLACK_LEVEL))


def residuals(before: Grey, after: Grey) -> NDArray[np.float32]:
    """Each pixel's difference in grey levels, less what a change of lighting explains.

    The arguments are stacks of small pictures, or one and a stack. The result is (pairs, pixels).
    """
    old, new = (f.reshape(-1, WIDTH_PX * HEIGHT_PX).astype(np.float32) for f in (before, after))
    old, new = np.broadcast_arrays(old, new)
    unclipped = np.maximum(old, new) < _WHITE
    weights = unclipped + np.float32(1e-4)
    for scale in (8.0, 3.0, 3.0):  # Fits a gain and an offset to the pixels that did not move.
        weights /= weights.sum(axis=1, keepdims=True)
        old_mean, new_mean = ((weights * f).sum(axis=1, keepdims=True) for f in (old, new))
        centred = old - old_mean
        spread = weights * centred
        # The 1 makes a flat picture's gain come out as 1.
        gain = ((spread * new).sum(axis=1) + 1) / ((spread * centred).sum(axis=1) + 1)
        expected = centred * gain.clip(1 / _MOST_FLICKER, _MOST_FLICKER)[:, None] + new_mean
        left = new - expected
        weights = (unclipped + np.float32(1e-4)) / (1 + (left / scale) ** 2) ** 2
    # A clipped pixel may have been any brighter.
    left[((old >= _WHITE) & (left > 0)) | ((new >= _WHITE) & (left < 0))] = 0
    return np.asarray(np.abs(left))


def change(before: Grey, after: Grey, noise: float = 0.0) -> Vector:
    """For each pair, the mean of the grey levels by which pixels changed beyond the noise.

    `noise` is a pixel's standard deviation between two pictures of a still scene.
    """
    floor = max(_LEAST_CHANGE, _NOISE_FACTOR * noise)
    return np.asarray((residuals(before, after) - floor).clip(0).mean(axis=1), np.float64)


class Film:
    """One camera's small pictures, at about 10 fps, with their times in seconds.

    An hour takes 28 MB. Add every picture before reading any property.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_depth = False
        self._times_s = array("d")
        self._pixels = bytearray()

    @classmethod
    def of(cls, name: str, times_s: Iterable[float], pictures: Iterable[NDArray[Any]]) -> "Film":
        """From pictures as `shrink` takes them, which are read one at a time."""
        film = cls(name)
        for time_s, picture in zip(times_s, pictures, strict=False):
            if film.wants(time_s):
                film.is_depth = picture.dtype != np.uint8
                film.add(time_s, shrink(picture))
        return film

    def __len__(self) -> int:
        return len(self._times_s)

    def wants(self, time_s: float) -> bool:
        """Whether a picture of this time would be kept, and so is worth decoding."""
        return not self._times_s or time_s - self._times_s[-1] >= LEAST_GAP_S

    def add(self, time_s: float, small: Grey) -> None:
        """Keeps a picture from `shrink` or `shrink_message`, unless it follows too soon."""
        if self.wants(time_s):
            self._times_s.append(time_s)
            self._pixels += small.tobytes()

    def between(self, start_s: float, end_s: float) -> "Film":
        """The pictures from the first time until just before the second, or to the film's end."""
        first, stop = np.searchsorted(self.times_s, (start_s, end_s))
        if first == 0 and stop >= len(self.times_s) - 1:
            return self
        part = Film(self.name)
        part._times_s, part._pixels = self._times_s[first:stop], bytearray(self.frames[first:stop])
        return part

    def change(self, before: NDArray[np.intp], after: NDArray[np.intp]) -> Vector:
        """The `change` between the pictures of these numbers."""
        return change(self.frames[before], self.frames[after], self.noise)

    @property
    def least_contrast(self) -> float:
        """The grey levels by which a thing must stand out, for its motion to be sure to show."""
        return max(_LEAST_CONTRAST, 2 * _NOISE_FACTOR * self.noise)

    @cached_property
    def times_s(self) -> Vector:
        """When each picture was taken, by its stamp."""
        return np.array(self._times_s)

    @cached_property
    def frames(self) -> Grey:
        """The pictures, (count, 24, 32)."""
        return np.frombuffer(self._pixels, np.uint8).reshape(-1, HEIGHT_PX, WIDTH_PX)

    @cached_property
    def noise(self) -> float:
        """The standard deviation of a pixel between two pictures of a still scene."""
        if len(self.frames) < 2:
            return 0.0
        pairs = np.unique(np.linspace(0, len(self.frames) - 2, _NOISE_PAIRS).astype(int))
        before, after = self.frames[pairs], self.frames[pairs + 1]
        is_fresh = (before != after).any(axis=(1, 2)) & ~is_black(after)
        medians = np.median(residuals(before, after), axis=1)[is_fresh]
        # The quieter pairs, as motion adds to the rest. 0.6745 deviations is a normal median.
        return min(float(np.quantile(medians, 0.25)) / 0.6745, _MOST_NOISE) if len(medians) else 0.0

    @cached_property
    def changes(self) -> Vector:
        """The `change` from each picture to the next."""
        frames, found = self.frames, [np.empty(0)]
        for at in range(0, len(frames) - 1, _BATCH):
            batch = frames[at : at + _BATCH + 1]
            found.append(change(batch[:-1], batch[1:], self.noise))
        return np.concatenate(found)
