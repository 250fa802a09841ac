"""Reading the pixels of `sensor_msgs/Image`."""

from importlib.util import find_spec

import numpy as np
import pytest
from sensor_msgs.msg import Image

from wsp.recording import images
from wsp_core.errors import WspError
from wsp_data.media.pixels import plain_pixels


def image(encoding, pixel, padding=b"", **fields):
    row = bytes(pixel) * 2 + padding
    return Image(width=2, height=2, encoding=encoding, step=len(row), data=row * 2, **fields)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (image("rgb8", [9, 8, 7], b"pad"), [9, 8, 7]),
        (image("bgra8", [9, 8, 7, 0]), [7, 8, 9]),
        (image("mono8", [5]), [5, 5, 5]),
        (image("16UC1", [1, 2], is_bigendian=1), 258),
        (image("32FC1", np.float32(1.25).tobytes()), 1250),
    ],
)
def test_plain_encodings(message, expected):
    assert plain_pixels(message)[1, 1].tolist() == images.pixels(message)[1, 1].tolist() == expected


def test_other_encodings_ask_for_cv_bridge():
    with pytest.raises(WspError, match="needs cv_bridge"):
        plain_pixels(image("yuv422", [0, 0]))


@pytest.mark.skipif(find_spec("cv_bridge") is None, reason="cv_bridge is not installed")
def test_cv_bridge_reads_a_bayer_image():
    red = np.tile([[200, 10], [10, 10]], (4, 4)).astype(np.uint8)
    message = Image(width=8, height=8, encoding="bayer_rggb8", step=8, data=red.tobytes())
    assert images.pixels(message)[4, 4].tolist() == [200, 10, 10]
