"""Decoding ROS's image messages to known colours and depths."""

import struct
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from support.images import compressed_depth, encoded, packed, raw
from wsp_core.errors import WspError
from wsp_data.media.depth import CODE_DEPTHS_MM, as_rgb, depth_codes
from wsp_data.media.images import decode_image, decode_images, is_depth

COLOUR = [200, 100, 50]
Y, U, V = 123, 91, 175  # The same colour in BT.601.
DEPTH_MM = np.array([[0, 0, 500, 501], [65535, 1, 0, 0]], np.uint16)
# What image_transport's own encoder makes of those depths.
RVL = bytes(12) + bytes.fromhex("04000000020000002cf18d24ff3befa8000032ff")
PADDINGS = pytest.mark.parametrize("padding", [b"", b"\xff" * 3], ids=["tight", "padded"])


@PADDINGS
@pytest.mark.parametrize(
    ("encoding", "two_pixels", "expected"),
    [
        ("rgb8", COLOUR * 2, COLOUR),
        ("bgr8", COLOUR[::-1] * 2, COLOUR),
        ("8UC3", COLOUR[::-1] * 2, COLOUR),
        ("rgba8", [*COLOUR, 0] * 2, COLOUR),
        ("bgra8", [*COLOUR[::-1], 0] * 2, COLOUR),
        ("8UC4", [*COLOUR[::-1], 0] * 2, COLOUR),
        ("mono8", [5, 5], [5, 5, 5]),
        ("8UC1", [5, 5], [5, 5, 5]),
        ("yuv422", [U, Y, V, Y], COLOUR),
        ("uyvy", [U, Y, V, Y], COLOUR),
        ("yuv422_yuy2", [Y, U, Y, V], COLOUR),
        ("yuyv", [Y, U, Y, V], COLOUR),
    ],
)
def test_eight_bit_encodings(encoding, two_pixels, expected, padding):
    image = raw(encoding, [two_pixels * 2] * 3, 4, padding=padding)
    rgb = decode_image(image)
    assert (rgb.shape, rgb.dtype, is_depth(image)) == ((3, 4, 3), np.uint8, False)
    assert np.abs(rgb - np.array(expected)).max() <= 1


@PADDINGS
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("encoding", "code", "pixel", "expected"),
    [
        ("mono16", "u2", [0x0580], [5, 5, 5]),
        ("rgb16", "u2", [0xC801, 0x6402, 0x3203], COLOUR),
        ("bgra16", "u2", [0x3203, 0x6402, 0xC801, 0], COLOUR),
        ("16UC1", "u2", [4321], 4321),
        ("32FC1", "f4", [1.25], 1250),
        ("32FC1", "f4", [np.nan], 0),
        ("32FC1", "f4", [np.inf], 0),
    ],
)
def test_deep_encodings_in_either_byte_order(encoding, code, pixel, expected, order, padding):
    row = np.array(pixel * 2, order + code).tobytes()
    image = raw(encoding, [row] * 2, 2, padding=padding, is_bigendian=int(order == ">"))
    assert decode_image(image).tolist() == [[expected] * 2] * 2
    assert is_depth(image) == isinstance(expected, int)


@PADDINGS
@pytest.mark.parametrize("code", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("tile", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_tiles(tile, code, padding):
    bits = 8 * np.dtype(code).itemsize
    levels = [COLOUR["rgb".index(letter)] << bits - 8 for letter in tile]
    rows = [row.tobytes() for row in np.tile(np.reshape(levels, (2, 2)), (3, 4)).astype(code)]
    image = raw(f"bayer_{tile}{bits}", rows, 8, padding=padding, is_bigendian=int(">" in code))
    assert decode_image(image).tolist() == [[COLOUR] * 8] * 6


@PADDINGS
@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_planar_encodings(encoding, padding):
    """The left half has the colour, and the right half is black."""
    image = raw(encoding, [[Y, Y, 16, 16]] * 2, 4, padding=padding)
    if encoding == "nv24":
        image.data += (bytes([U, V, U, V, *[128] * 4]) + padding * 2) * 2
    else:
        image.data += bytes([U, V, 128, 128] if encoding == "nv12" else [V, U, 128, 128]) + padding
    assert np.abs(decode_image(image) - np.array([[COLOUR] * 2 + [[0] * 3] * 2] * 2)).max() <= 1


@pytest.mark.parametrize(
    "image",
    [
        compressed_depth(DEPTH_MM),
        packed("16UC1; compressedDepth", compressed_depth(DEPTH_MM).data),
        packed("16UC1; compressedDepth rvl", RVL),
        packed("16UC1; png compressed", encoded(DEPTH_MM)),
        packed("png", encoded(DEPTH_MM)),
        packed("32FC1; tiff compressed", encoded(np.float32(DEPTH_MM / 1000), ".tiff")),
    ],
    ids=lambda image: image.format,
)
def test_compressed_depth_keeps_every_millimetre(image):
    assert is_depth(image) and decode_image(image).tolist() == DEPTH_MM.tolist()


def test_inverse_depth():
    """With the plug-in's defaults, a value is 10100 / metres - 1009, and 0 is no reading."""
    data = struct.pack("<iff", 0, 10100, -1009) + encoded(np.array([[19191, 4041, 0]], np.uint16))
    assert decode_image(packed("32FC1; compressedDepth png", data)).tolist() == [[500, 2000, 0]]


def test_a_deep_grey_picture_is_not_depth():
    image = packed("mono16; png compressed ", encoded(np.array([[0x0580]], np.uint16)))
    assert not is_depth(image) and decode_image(image).tolist() == [[[5, 5, 5]]]


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (raw("yuv420", [[0, 0]], 1), "unknown encoding 'yuv420'.*use one of rgb8"),
        (raw("rgb8", [[0] * 5], 2), "2x1 rgb8 cannot have 5 bytes"),
        (raw("rgb8", [[0] * 6], 2, height=2), "2x2 rgb8 cannot have 6 bytes"),
        (raw("yuv422", [[0] * 6], 3), "3x1 yuv422"),
        (raw("nv21", [[0] * 2] * 2, 2), "2x2 nv21"),
        (packed("jpeg", b""), "0 bytes are no whole JPEG"),
        (packed("jpeg", encoded(np.eye(64, dtype=np.uint8), ".jpg")[:-40]), "no whole JPEG"),
        (packed("h264", b"\0\0\0\1"), "use the camera's raw or compressed topic"),
        (packed("16UC1; compressedDepth rvl", RVL[:-4]), "cut short"),
        (packed("16UC1; jpeg compressed mono8", encoded(np.uint8([[9]]), ".jpg")), "cut to 8 bits"),
        (SimpleNamespace(data=1.5), "no Image or CompressedImage"),
    ],
)
def test_what_does_not_decode_says_why(image, words):
    with pytest.raises(WspError, match=words):
        decode_image(image)


@seed(0)
@settings(max_examples=200, deadline=None)
@given(
    st.sampled_from([compressed_depth(DEPTH_MM), packed("32FC1; compressedDepth rvl", RVL)]),
    st.integers(0, 99),
    st.integers(0, 8),
    st.binary(max_size=8),
)
def test_damaged_data_decodes_or_is_refused(image, at, removed, added):
    damaged = packed(image.format, image.data[:at] + added + image.data[at + removed :])
    try:
        assert decode_image(damaged).dtype == np.uint16
    except WspError as error:
        assert ": " in str(error)


def test_a_stream_names_its_bad_frame_and_is_of_one_kind():
    grey = raw("mono8", [[1]], 1)
    with pytest.raises(WspError, match="frame 2 of /eye does not decode"):
        list(decode_images([grey, grey, packed("jpeg", b"")], "/eye"))
    with pytest.raises(WspError, match="/eye mixes colour and depth"):
        list(decode_images([grey, compressed_depth(DEPTH_MM)], "/eye"))


def test_every_depth_survives_twelve_bits_within_the_stated_error():
    depth_mm = np.arange(65536, dtype=np.uint16)
    restored_mm = CODE_DEPTHS_MM[depth_codes(depth_mm)].astype(int)
    assert (np.abs(restored_mm - depth_mm) <= 1 + 0.0006 * depth_mm).all()
    assert (restored_mm[0], restored_mm[-1]) == (0, 65535) and restored_mm[1:].all()


def test_depth_is_shown_in_grey():
    shown = as_rgb(np.array([[0, 2000, 9000]], np.uint16))
    assert shown.tolist() == [[[0] * 3, [125] * 3, [255] * 3]]
