"""Each predicate, on bodies that are placed by hand."""

import math

import pytest
from pydantic import TypeAdapter

from wsp_core.geometry.rotations import from_rotation_vector
from wsp_core.predicates import Body, Predicate
from wsp_core.records import Pose
from wsp_core.shapes import Bounds

BOWL = Body(Pose(xyz_m=(0, 0, 0.02)), Bounds(size_m=(0.1, 0.1, 0.04)), {"table"})


def cube(x_m=0.0, z_m=0.05, touches="b", tilt_deg=0.0, height_m=0.02, travel=0.0):
    turn = from_rotation_vector((math.radians(tilt_deg), 0, 0))
    pose, bounds = Pose(xyz_m=(x_m, 0, z_m), quat_wxyz=turn), Bounds(size_m=(0.02, 0.02, height_m))
    return Body(pose, bounds, set(touches.split()), travel)


@pytest.mark.parametrize(
    ("predicate", "body", "holds"),
    [
        ({"on_top_of": ["a", "b"]}, cube(), True),
        ({"on_top_of": ["a", "b"]}, cube(x_m=0.049), True),
        ({"on_top_of": ["a", "b"]}, cube(x_m=0.051), False),
        ({"on_top_of": ["a", "b"]}, cube(touches="shelf"), False),
        ({"on_top_of": ["a", "b"]}, cube(z_m=-0.01), False),
        ({"on_top_of": ["a", "b"]}, cube(z_m=0.008, height_m=0.008), True),  # Below a plate's rim.
        ({"on_top_of": ["a", "b"]}, cube(x_m=0.045, height_m=0.1, touches="b table"), False),
        ({"inside": ["a", "b"]}, cube(z_m=0.015), True),
        ({"inside": ["a", "b"]}, cube(z_m=0.08, height_m=0.15), True),  # A pen in a cup.
        ({"inside": ["a", "b"]}, cube(z_m=0.05), False),  # On its rim or its lid.
        ({"inside": ["a", "b"]}, cube(x_m=0.045, z_m=0.01, touches="table"), False),
        ({"inside": ["a", "b"]}, cube(x_m=0.055, z_m=0.03), False),
        ({"near": ["a", "b"]}, cube(x_m=0.049, z_m=1), True),
        ({"near": ["a", "b"], "within_m": 0.04}, cube(x_m=0.049), False),
        ({"in_region": "a", "x_m": [0.2, 0.1], "y_m": [-0.1, 0.1]}, cube(x_m=0.15), True),
        ({"in_region": "a", "x_m": [0.1, 0.2], "y_m": [0.1, 0.2]}, cube(x_m=0.15), False),
        ({"upright": "a"}, cube(tilt_deg=14), True),
        ({"upright": "a"}, cube(tilt_deg=16), False),
        ({"upright": "a", "within_deg": 30}, cube(tilt_deg=180), False),
        ({"opened": "a"}, cube(travel=0.71), True),
        ({"opened": "a", "at_least": 0.9}, cube(travel=0.71), False),
        ({"closed": "a"}, cube(travel=0.04), True),
        ({"closed": "a"}, cube(travel=0.06), False),
    ],
)
def test_a_predicate_holds_only_when_it_should(predicate, body, holds):
    assert TypeAdapter(Predicate).validate_python(predicate).holds({"a": body, "b": BOWL}) is holds


@pytest.mark.parametrize(
    ("under", "touches", "holds"),
    [
        (cube(z_m=0.012, touches="a b"), "c", True),  # On another thing in the bowl.
        (cube(z_m=0.012, touches="a table"), "c", False),  # On a coaster beside it.
        (cube(z_m=-0.01, touches="a b"), "b c", False),  # Against it, on the mat that it stands on.
    ],
)
def test_what_lies_in_a_corner_of_a_round_bowls_bounds_is_not_inside_it(under, touches, holds):
    bodies = {"a": cube(x_m=0.045, z_m=0.03, touches=touches), "b": BOWL, "c": under}
    assert TypeAdapter(Predicate).validate_python({"inside": ["a", "b"]}).holds(bodies) is holds


def test_a_predicate_reads_as_words():
    predicate = TypeAdapter(Predicate).validate_python({"closed": "tool_box/lid"})
    assert str(predicate) == "the tool box's lid is closed"
