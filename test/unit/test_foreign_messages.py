"""Messages in another recorder's bag mean what ROS says that they mean."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin
from scipy.interpolate import CubicHermiteSpline

import wsp as api
from support import foreign
from support.commands import wsp
from support.foreign import (
    COMMANDS,
    NAMES,
    STATES,
    export,
    joint_state,
    joints_at,
    make,
    trajectory,
)
from wsp_core.errors import WspError
from wsp_data.foreign.definitions import full_definition
from wsp_data.foreign.trajectories import Course

TIMES_S, NEXT_S = np.arange(201) / 50, np.arange(1, 121) / 30
STATE = np.array([joints_at(row / 30) for row in range(120)])


@pytest.fixture
def topics():
    """Without a camera, which only costs time here."""
    return {
        topic: found for topic, found in foreign.sound_topics().items() if "camera" not in topic
    }


def mapped(role, topic, names, field=""):
    return {role: [{"topic": topic, "names": names, "field": field}], "cameras": {}}


@pytest.mark.parametrize("field", ["", "position"])
def test_joints_go_by_name_from_any_publisher_in_any_order(tmp_path, topics, field):
    orders = (["wrist", "shoulder"], ["shoulder", "wrist"])
    topics[STATES] = [(t, joint_state(t, orders[row % 2])) for row, t in enumerate(TIMES_S)]
    topics[STATES] += [(t, joint_state(t, ["elbow", "wrist"], [-0.2 * t, np.nan])) for t in TIMES_S]
    found = export(tmp_path, topics, **mapped("state", STATES, NAMES, field))
    assert (found.state, found.warnings) == (pytest.approx(STATE, abs=0.005), [])


def test_a_publisher_that_stops_is_named_by_its_joints(tmp_path, topics):
    topics[STATES] = [(t, joint_state(t, NAMES[:2])) for t in TIMES_S]
    topics[STATES] += [(t, joint_state(t, NAMES[2:])) for t in TIMES_S[:101]]
    (warning,) = export(tmp_path, topics, cameras={}).warnings
    assert warning == f"{STATES} (wrist) ends at 2.00 s, so the 2.0 s after are left out"


def test_a_field_may_label_the_joints_anew_but_not_shuffle_them(tmp_path, topics):
    found = export(
        tmp_path / "a", topics, **mapped("state", STATES, ["a", "elbow", "c"], "position")
    )
    assert found.state == pytest.approx(STATE, abs=0.005)
    said = foreign.refusal(
        tmp_path / "b", topics, **mapped("state", STATES, ["elbow", "b", "c"], "position")
    )
    assert "lists its joints as shoulder, elbow, wrist" in said


@pytest.mark.parametrize(
    ("signal", "said"),
    [
        ((STATES, ["sholder"]), "unknown joint 'sholder' (did you mean shoulder?)"),
        ((STATES, NAMES, "positions"), "has no positions in positions: use header, name, position"),
        ((STATES, NAMES, "velocity"), "has 0 values in velocity"),
        ((COMMANDS, ["a"], "data"), "has 3 values in data: give as many names"),
        (("/joint_state", NAMES), "did you mean /joint_states?"),
    ],
)
def test_a_mapping_that_does_not_fit_says_what_the_bag_has(tmp_path, topics, signal, said):
    assert said in foreign.refusal(tmp_path, topics, **mapped("state", *signal))


def twist(*values):
    return make(
        "geometry_msgs/Twist",
        *(make("geometry_msgs/Vector3", *v) for v in (values[:3], values[3:])),
    )


@pytest.mark.parametrize(
    ("is_stamped", "field", "expected"),
    [
        (True, "twist", [1, 2, 3, 4, 5, 6]),
        (True, "", [1, 2, 3, 4, 5, 6]),
        (False, "", [1, 2, 3, 4, 5, 6]),
        (True, "twist.angular", [4, 5, 6]),
    ],
)
def test_a_whole_twist_is_its_numbers_in_order(tmp_path, topics, is_stamped, field, expected):
    whole = twist(1, 2, 3, 4, 5, 6)
    stamped = make("geometry_msgs/TwistStamped", foreign.header(0), whole)
    topics["/cmd"] = [(0, stamped if is_stamped else whole)]
    found = export(
        tmp_path, topics, **mapped("action", "/cmd", [*"abcdef"][: len(expected)], field)
    )
    assert found.action.tolist() == [expected] * 120


@pytest.mark.parametrize("field", ["data[1]", "data.1"])
def test_a_field_can_pick_one_of_an_array(tmp_path, topics, field):
    found = export(tmp_path, topics, **mapped("action", COMMANDS, ["elbow"], field))
    assert found.action == pytest.approx(-0.2 * NEXT_S, abs=0.005)


def followed(folder, topics, *sent, name="shoulder"):
    return export(folder, topics | {"/path": sent}, **mapped("action", "/path", [name])).action


def test_a_trajectory_sets_out_from_the_robot_and_is_followed_until_it_is_replaced(
    tmp_path, topics
):
    first = trajectory(None, NAMES[::-1], (1, [0, 0, 1.5]), (3, [0, 0, 0.5]))
    found = followed(tmp_path, topics, (0, first), (2, trajectory(None, NAMES, (1, [2, 0, 0]))))
    assert found == pytest.approx(np.interp(NEXT_S, [0, 1, 2, 3], [0.5, 1.5, 1, 2]), abs=1e-6)


def test_a_trajectory_begins_at_its_stamp_and_an_empty_one_stops_it(tmp_path, topics):
    found = followed(
        tmp_path,
        topics,
        (0, trajectory(None, ["shoulder"], (0, [0]))),
        (0.5, trajectory(1, ["shoulder"], (2, [2]))),
        (1.5, trajectory(None, ["elbow"], (1, [9]))),
        (2, trajectory(None, [])),
    )
    assert found == pytest.approx(np.interp(NEXT_S, [1, 2], [0, 1]), abs=1e-6)


def test_a_stream_of_single_points_gives_each_as_the_target(tmp_path, topics):
    sent = [(t, trajectory(None, NAMES, (0.1, joints_at(t)))) for t in TIMES_S]
    assert followed(tmp_path, topics, *sent, name="elbow") == pytest.approx(
        -0.2 * NEXT_S, abs=0.004
    )


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(-3, 3)), min_size=2, max_size=5))
def test_points_with_velocities_are_joined_by_the_cubics_that_scipy_gives(points):
    course, due_s, times_s = Course(), np.arange(len(points)) / 2, np.linspace(0, 0.5, 7)
    course.follow(0, np.c_[due_s * 1e9, points], np.nan)
    spline = CubicHermiteSpline(due_s, *np.transpose(points))
    assert course.positions(times_s * 1e9) == pytest.approx(spline(times_s), abs=1e-9)
    course.follow(0.3e9, [], np.nan)  # What came before a stop stays as it was.
    assert course.positions(times_s * 1e9) == pytest.approx(spline(times_s.clip(0, 0.3)), abs=1e-9)


def without_definitions(folder, topics, old, new):
    bag = foreign.write_bag(folder / "bag", topics, StoragePlugin.SQLITE3)
    with closing(sqlite3.connect(bag / "bag.db3")) as database, database:
        database.execute("DROP TABLE message_definitions")
        database.execute("UPDATE topics SET type = ? WHERE type = ?", (new, old))
    return bag


def test_a_missing_definition_is_named_and_can_be_given_in_the_mapping(tmp_path, topics):
    bag = without_definitions(tmp_path, topics, "std_msgs/msg/Float64MultiArray", "lab/msg/Goal")
    said = foreign.run_export(bag, cameras={}).json["errors"][0]["message"]
    assert "no definition of lab/Goal" in said and "under definitions in the mapping" in said
    given = {
        "lab/msg/Goal": "Layout layout\nfloat64[] data",
        "lab/Layout": "std_msgs/MultiArrayLayout a",
    }
    found = foreign.read_export(
        foreign.run_export(bag, cameras={}, definitions=given), tmp_path / "out"
    )
    assert found.action[-1] == pytest.approx(joints_at(4))


def test_a_type_of_ros_1_is_named_for_what_it_is():
    with pytest.raises(WspError, match=r"no message of ROS 2.*rosbags-convert"):
        full_definition("sensor_msgs/JointState", {}, lambda _: "")


@pytest.mark.parametrize(("fps", "rows"), [(1, 4), (7, 28), ("60", 240), (50 / 3, 66)])
def test_any_whole_rate_is_allowed(tmp_path, fps, rows):
    bag = foreign.write_bag(tmp_path / "bag", foreign.sound_topics())
    foreign.run_export(bag, "--fps", "oops")
    assert (
        api.export(bag, tmp_path / "out", fps=fps, mapping=tmp_path / "mapping.yaml").frames == rows
    )


@pytest.mark.parametrize("fps", ["0", "-5", "29.97", "1001", "", "nan"])
def test_other_rates_are_refused(tmp_path, fps):
    done = wsp("export", "lerobot", tmp_path, "--out", tmp_path / "out", f"--fps={fps}")
    assert done.returncode == 2 and "use a whole number from 1 to 1000" in done.stderr
