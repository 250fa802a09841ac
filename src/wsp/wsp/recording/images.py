"""Pictures as the `sensor_msgs/CompressedImage` that a take stores."""

import array
from typing import Any

from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage

from wsp_data.media.compressed_depth import HEADER_BYTES
from wsp_data.media.images import decode_image
from wsp_data.media.video import encode_jpeg, encode_png

JPEG_FORMAT = "rgb8; jpeg compressed bgr8"
_DEPTH_FORMAT = "16UC1; png compressed"
_WRAPPED_DEPTH_FORMAT = "16UC1; compressedDepth png"


def jpeg_message(rgb: NDArray[Any], quality: int) -> Any:
    """A `CompressedImage` with an empty header."""
    return CompressedImage(format=JPEG_FORMAT, data=array.array("B", encode_jpeg(rgb, quality)))


def compressed(image: Any, jpeg_quality: int) -> Any:
    """Any image message as a `CompressedImage`: JPEG, or 16-bit PNG for depth.

    What is compressed already is not decoded. Raises `WspError` if a raw image does not decode.
    """
    if isinstance(image, CompressedImage):
        if image.format != _WRAPPED_DEPTH_FORMAT:
            return image
        png = image.data[HEADER_BYTES:]  # By itself, a browser can show it.
        return CompressedImage(header=image.header, format=_DEPTH_FORMAT, data=png)
    if (values := decode_image(image)).ndim == 2:
        png = array.array("B", encode_png(values))
        return CompressedImage(header=image.header, format=_DEPTH_FORMAT, data=png)
    message = jpeg_message(values, jpeg_quality)
    message.header = image.header
    return message
