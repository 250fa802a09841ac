"""The one decoder of ROS's image messages, raw or compressed, live or from a bag."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.errors import WspError
from wsp_data.media.compressed_depth import decode_compressed_depth
from wsp_data.media.pixels import DEPTH_ENCODINGS, plain_pixels
from wsp_data.media.video import decode_picture, holds_depth


def _is_compressed(image: Any) -> bool:
    return isinstance(getattr(image, "format", None), str) and hasattr(image, "data")


def is_depth(image: Any) -> bool:
    """Whether an image message says that it holds depth. Its pixels are not read."""
    if not _is_compressed(image):
        return getattr(image, "encoding", "") in DEPTH_ENCODINGS
    if "compressedDepth" in image.format or image.format.startswith(DEPTH_ENCODINGS):
        return True
    return not image.format.startswith("mono16") and holds_depth(bytes(image.data))


def decode_image(image: Any) -> NDArray[Any]:
    """RGB of shape (height, width, 3), or for depth (height, width) uint16 millimetres.

    Raises `WspError` if it is no `Image` or `CompressedImage`, or does not decode.
    """
    if hasattr(image, "is_bigendian") and hasattr(image, "encoding"):
        return plain_pixels(image)
    if not _is_compressed(image):
        raise WspError("it is no Image or CompressedImage: name the camera's image topic")
    if "compressedDepth" in image.format:
        return decode_compressed_depth(image.format, bytes(image.data))
    values = decode_picture(bytes(image.data))
    if values.ndim == 3 and image.format.startswith(DEPTH_ENCODINGS):
        raise WspError("its depth was cut to 8 bits: use the raw or the compressedDepth topic")
    if values.ndim == 2 and image.format.startswith("mono16"):
        return np.dstack([(values >> 8).astype(np.uint8)] * 3)
    return values


def decode_images(images: Iterable[Any], camera: str) -> Iterator[NDArray[Any]]:
    """One camera's messages, all colour or all depth. A `WspError` names `camera` and the frame."""
    dimensions = 0
    for number, image in enumerate(images):
        try:
            values = decode_image(image)
        except WspError as error:
            raise WspError(f"frame {number} of {camera} does not decode: {error}") from error
        if values.ndim != (dimensions := dimensions or values.ndim):
            raise WspError(f"{camera} mixes colour and depth: give each a topic of its own")
        yield values
