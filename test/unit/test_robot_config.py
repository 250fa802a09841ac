"""Robot configs, the mock's controllers, image encodings, joysticks and camera alignment."""

import math
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import Image

from support.fake_robot import write_config
from wsp.recording import images
from wsp.settings.configuration import find_config, resolve, robot_choice
from wsp_core.errors import Refusal, WspError
from wsp_core.inputs.joysticks import JoyMapping, Joystick
from wsp_core.io.documents import read_document
from wsp_core.robot_config import RobotConfig
from wsp_core.takes import TakeSettings
from wsp_data.media.alignment import align, slow_spells
from wsp_data.media.pixels import plain_pixels
from wsp_sim.robots import configured
from wsp_sim.worlds.mock_controllers import Point, PositionController


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (
            lambda c: c.update(camera=c.pop("cameras")),
            "camera is not a setting: did you mean cameras",
        ),
        (lambda c: c["limits"].update(lag_s=-1), "limits.lag_s: .* and it is -1"),
        (lambda c: c["controllers"][0]["joints"].pop(), "shoulder_pan_joint is in 0 controllers"),
        (
            lambda c: c["controllers"][0].update(type="pid"),
            "'joint_trajectory', 'forward_position'",
        ),
        (lambda c: c["arms"]["right"]["tool"].update(link="tool"), "did you mean tool0"),
        (
            lambda c: c["arms"]["right"]["joints"].reverse(),
            "list shoulder_pan_joint, shoulder_lift",
        ),
        (lambda c: c.update(urdf="none.urdf"), "cannot read .*none.urdf"),
        (lambda c: c.update(urdf="fake.yaml"), "not valid XML"),
    ],
)
def test_a_mistake_in_a_config_is_named(tmp_path, edit, words):
    path = write_config(tmp_path, edit)
    with pytest.raises(WspError, match=words):
        config = read_document(path, RobotConfig, "")
        configured.describe(
            config, configured.framed_urdf(config, configured.read_urdf(config.urdf, path)), ()
        )


def test_a_config_is_found_by_name_or_path_with_or_without_the_mock(tmp_path):
    path = write_config(tmp_path)
    assert robot_choice("mock") == (find_config("robots", "widowx_ai_pair"), True)
    assert robot_choice("UR5e.yaml") == (find_config("robots", "ur5e"), False)
    assert robot_choice(resolve(str(path), {"robot": "mock"}).robot) == (path, True)
    with pytest.raises(WspError, match="franka, ur5e"):
        robot_choice("ur6")


def test_the_mock_interpolates_a_trajectory_given_in_any_order():
    controller = PositionController(["a", "b"], [0, 0])
    controller.follow(["b", "a"], [Point([2, 1], [], 1.0), Point([2, 3], [0, 0], 2.0)], 0, 10.0)
    assert [controller.at(t).tolist() for t in (10.5, 11.5, 99)] == pytest.approx(
        np.array([[0.5, 1], [2, 2], [3, 2]]), abs=1e-5
    )


@pytest.mark.parametrize(
    ("names", "points", "stamp_s", "words"),
    [
        (["a"], [Point([1], [], 1)], 0, "required"),
        (["a", "b"], [Point([1], [], 1)], 0, "1 positions for 2"),
        (["a", "b"], [Point([1, math.nan], [], 1)], 0, "not finite"),
        (["a", "b"], [Point([1, 1], [], 1)] * 2, 0, "strictly increase"),
        (["a", "b"], [Point([1, 1], [0, 0.1], 1)], 0, "last velocity"),
        (["a", "b"], [Point([1, 1], [], 1)], 5, "in the past"),
    ],
)
def test_the_mock_rejects_what_ros2_control_would(names, points, stamp_s, words):
    controller = PositionController(["a", "b"], [0, 0])
    with pytest.raises(Refusal, match=words):
        controller.follow(names, points, stamp_s, 10.0)
    with pytest.raises(Refusal, match="3 positions"):
        controller.forward([1, 2, 3])
    assert controller.at(20).tolist() == [0, 0]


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


def test_the_gamepad_mapping():
    joystick = Joystick(read_document(find_config("joy", "gamepad"), JoyMapping, ""))

    def read(axes, buttons=(0,) * 8):
        return joystick.read(axes, buttons, ["left", "right"], TakeSettings(), True)[0]

    assert read([0.1, 0, 1, 0, 0, 1, 0, 0]).is_neutral
    pushed = read([1, 0.56, 1, 0, 0, -1, 0, 0], [0, 0, 0, 1])
    assert (pushed.arm, pushed.gripper_per_s) == ("right", -1)
    assert pushed.linear_m_s == pytest.approx((-0.15, 0.075, 0))
    with pytest.raises(Refusal, match="2 axes"):
        read([0, 0])


@given(st.lists(st.integers(0, 99), min_size=1, unique=True).map(sorted))
def test_each_time_gets_the_newest_item_not_after_it(stamps):
    for time, (item, age) in enumerate(align(((s, s) for s in stamps), range(100))):
        assert item == max((s for s in stamps if s <= time), default=stamps[0]) == time - age


def test_a_camera_at_half_rate_for_four_seconds_is_flagged_and_keeps_its_length():
    stamps_ns = [n * 10**9 // 30 for n in range(301) if not (60 < n < 180 and n % 2)]
    assert slow_spells(stamps_ns) == [(2 * 10**9, 6 * 10**9, 15)]
    assert len(list(align(((s, s) for s in stamps_ns), range(0, 10**10 + 1, 10**8)))) == 101
