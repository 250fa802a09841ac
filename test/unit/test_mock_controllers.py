"""The mock robot's controllers follow ros2_control's rules."""

import math

import numpy as np
import pytest

from wsp_core.errors import Refusal
from wsp_sim.worlds.mock_controllers import Point, PositionController


def test_the_mock_interpolates_a_trajectory_given_in_any_order():
    controller = PositionController(["a", "b"], [0, 0])
    controller.follow(
        ["b", "a"], [Point([2, 1], [], 1.0), Point([2, 3], [0, 0], 2.0)], 0, 10.0, [0, 0]
    )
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
        controller.follow(names, points, stamp_s, 10.0, [0, 0])
    with pytest.raises(Refusal, match="3 positions"):
        controller.forward([1, 2, 3])
    assert controller.at(20).tolist() == [0, 0]


def test_a_trajectory_restarts_from_the_measured_state():
    controller = PositionController(["a"], [1.0])
    controller.follow(["a"], [Point([2.0], [], 1.0)], 0, 10.0, measured=[0.0])
    targets = [controller.at(time_s)[0] for time_s in (9.9, 10.0, 10.25)]
    assert targets == pytest.approx([1.0, 0.0, 0.5], abs=1e-5)


def test_an_inactive_controller_drops_commands_and_starts_again_where_the_joint_is():
    controller = PositionController(["a"], [1.0])
    controller.switch(active=False, measured=[0.9])
    controller.forward([5.0])
    controller.follow(["a"], [Point([5.0], [], 1.0)], 0, 10.0, [0.9])
    assert controller.at(20).tolist() == [0.9]
    controller.switch(active=True, measured=[0.8])
    assert controller.at(20).tolist() == [0.8]
