"""`sensor_msgs/Image` as pixels and as a `CompressedImage`."""

import array
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage

from wsp_core.errors import WspError
from wsp_data.media.pixels import DEPTH_ENCODINGS, plain_pixels
from wsp_data.media.video import encode_jpeg, encode_png

JPEG_FORMAT = "rgb8; jpeg compressed bgr8"


@cache
def _cv_bridge() -> Any:
    if find_spec("cv_bridge") is None:
        return None
    from cv_bridge import CvBridge

    return CvBridge()


def pixels(image: Any) -> NDArray[Any]:
    """RGB of shape (height, width, 3), or for a depth image millimetres of (height, width)."""
    if image.encoding in DEPTH_ENCODINGS or _cv_bridge() is None:
        return plain_pixels(image)
    try:
        return np.asarray(_cv_bridge().imgmsg_to_cv2(image, "rgb8"))
    except (TypeError, RuntimeError) as error:
        raise WspError(
            f"cv_bridge cannot read {image.encoding} ({error}): use another topic"
        ) from error


def jpeg_message(rgb: NDArray[Any], quality: int) -> Any:
    """A `CompressedImage` with an empty header."""
    return CompressedImage(format=JPEG_FORMAT, data=array.array("B", encode_jpeg(rgb, quality)))


def compressed(image: Any, jpeg_quality: int) -> Any:
    """Any image message as a `CompressedImage`: JPEG, or PNG for depth."""
    if isinstance(image, CompressedImage):
        return image
    if (values := pixels(image)).ndim == 2:
        png = array.array("B", encode_png(values))
        return CompressedImage(header=image.header, format="16UC1; png compressed", data=png)
    message = jpeg_message(values, jpeg_quality)
    message.header = image.header
    return message
