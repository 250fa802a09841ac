"""Nothing in another recorder's bag is held, passed over or cut without a word."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import foreign
from support.commands import wsp
from support.datasets import number_in
from support.foreign import CAMERA, COMMANDS, STATES, export, header, joints_at
from support.product import shared
from wsp_data.foreign.health import Health
from wsp_data.foreign.streams import Messages

ROWS_S = np.arange(120) / 30
stamped = pytest.mark.parametrize("topic", [STATES, CAMERA])
every_topic = pytest.mark.parametrize("topic", [STATES, COMMANDS, CAMERA])


@pytest.fixture
def topics():
    return foreign.sound_topics()


def restamp(messages, new_time_s):
    for time_s, message in messages:
        message.header = header(new_time_s(time_s))


def assert_in_step(found, rows=120, late_rows=0):
    assert np.abs(np.subtract([*map(number_in, found.pictures)], range(rows))).max() <= late_rows
    expected = [joints_at(time_s) for time_s in ROWS_S[:rows]]
    assert found.state == pytest.approx(np.array(expected), abs=0.005 + 0.007 * late_rows)


def test_a_sound_bag_has_no_warning(tmp_path, topics):
    assert_in_step(found := export(tmp_path, topics))
    assert found.warnings == []
    assert wsp("verify", tmp_path / "out", "--json").json["without_source"] == []


@every_topic
def test_a_gap_is_named_with_its_time_and_length(tmp_path, topics, topic):
    topics[topic] = [(t, message) for t, message in topics[topic] if not 1 < t < 3]
    said = "has a gap of 2.0 s from 1.00 s to 3.00 s, in which its last message is held"
    assert export(tmp_path, topics).warnings[0] == f"{topic} {said}"


@every_topic
def test_a_late_start_is_named_with_what_it_costs(tmp_path, topics, topic):
    topics[topic] = [(t, message) for t, message in topics[topic] if t >= 1]
    found = export(tmp_path, topics)
    assert found.warnings == [f"{topic} begins only at 1.00 s, so the 1.0 s before are left out"]
    assert (len(found.state), number_in(found.pictures[0])) == (90, 30)


@every_topic
def test_an_early_end_cuts_the_rows_or_holds_the_command(tmp_path, topics, topic):
    topics[topic] = [(t, message) for t, message in topics[topic] if t <= 1]
    found, is_held = export(tmp_path, topics), topic == COMMANDS
    said = "its last message is held for 3.0 s" if is_held else "the 3.0 s after are left out"
    assert found.warnings[0] == f"{topic} ends at 1.00 s, so {said}"
    assert len(found.state) == (120 if is_held else 30)


def test_a_command_that_is_sent_only_now_and_then_is_no_gap(tmp_path, topics):
    topics[COMMANDS] = [topics[COMMANDS][row] for row in (0, 10, 150)]
    assert not any("gap" in warning for warning in export(tmp_path, topics).warnings)


@stamped
@pytest.mark.parametrize(("step_s", "said"), [(-1, "go back by 1.00"), (60, "leap ahead by 60.00")])
@pytest.mark.parametrize("wrong_side", ["before", "after"])
def test_a_clock_that_was_set_is_put_right(tmp_path, topics, topic, step_s, said, wrong_side):
    at_s, before_s = (3, 0) if wrong_side == "after" else (1, step_s)
    restamp(topics[topic], lambda t: t + step_s * (t >= at_s) - before_s)
    assert_in_step(found := export(tmp_path, topics))
    (warning,) = found.warnings
    assert warning.startswith(f"{topic} has stamps that {said} s at {at_s}.00 s")
    assert "time: log" in warning


@stamped
@pytest.mark.parametrize("away_s", [3600, -3600])
@pytest.mark.parametrize("at_s", [1, 4])
def test_only_a_stray_stamp_is_passed_over(tmp_path, topics, topic, away_s, at_s):
    restamp(topics[topic], lambda t: t + away_s * (t == at_s))
    found = export(tmp_path, topics)
    assert_in_step(found, 120 - (at_s == 4) * (1 + (topic == CAMERA)), late_rows=1)
    (warning,) = found.warnings
    assert warning.startswith(
        f"{topic} has 1 message at {at_s}.00 s passed over, as stamped 3600.0"
    )


def test_pictures_that_overtook_each_other_are_put_in_order(tmp_path, topics):
    (early_s, first), (late_s, second) = topics[CAMERA][40:42]
    topics[CAMERA][40:42] = [(early_s, second), (late_s, first)]
    assert_in_step(found := export(tmp_path, topics))
    assert "out of order by up to 0.033 s" in found.warnings[0]


def test_a_stamp_that_stands_still_is_a_gap(tmp_path, topics):
    restamp(topics[CAMERA], lambda t: 1 if 1 < t < 2 else t)
    found = export(tmp_path, topics)
    assert "one stamp is repeated for 1.0 s" in found.warnings[0]
    assert [*map(number_in, found.pictures)] == [*range(30), *[30] * 30, *range(60, 120)]


def test_a_camera_on_a_clock_of_its_own_is_named_and_log_time_mends_it(tmp_path, topics):
    restamp(topics[CAMERA], lambda t: t - 1)
    said = f"{CAMERA} is timed 1.0 s behind the other topics"
    assert any(said in warning for warning in export(tmp_path / "a", topics).warnings)
    assert_in_step(export(tmp_path / "b", topics, time="log"))
    restamp(topics[CAMERA], lambda t: t - 1000)
    assert "set time: log" in foreign.refusal(tmp_path / "c", topics)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_values_that_are_not_finite_are_passed_over(tmp_path, topics, value):
    topics[STATES][50][1].position[1] = topics[COMMANDS][100][1].data[0] = value
    found = export(tmp_path, topics)
    assert_in_step(found, late_rows=1)
    assert found.warnings == [
        f"{topic} has 1 message at {at_s}.00 s passed over, as a value is not finite"
        for topic, at_s in ((STATES, 1), (COMMANDS, 2))
    ]


@pytest.mark.parametrize(("kept", "why"), [(0, "it is empty"), (300, "no whole JPEG or PNG")])
def test_a_picture_that_does_not_decode_is_passed_over(tmp_path, topics, kept, why):
    topics[CAMERA][30][1].data = topics[CAMERA][30][1].data[:kept]
    found = export(tmp_path, topics)
    assert [*map(number_in, found.pictures)] == [*range(30), 29, *range(31, 120)]
    assert f"{CAMERA} has 1 message at 1.00 s passed over" in found.warnings[0]
    assert why in found.warnings[0]


@every_topic
def test_a_malformed_message_is_passed_over(tmp_path, topics, topic):
    topics[topic][0] = (0, b"\0\1\0\0\7")
    assert f"{topic} has 1 message at 0.00 s passed over" in export(tmp_path, topics).warnings[0]


def test_a_slow_camera_names_the_rate_that_suits_it(tmp_path):
    (warning,) = export(tmp_path / "a", foreign.sound_topics(camera_hz=15)).warnings
    assert "50% of the rows repeat a message: pass --fps 15" in warning


def test_many_faults_of_one_kind_are_summed(tmp_path, topics):
    topics[STATES] = [item for row, item in enumerate(topics[STATES]) if row % 20 < 11]
    gaps = export(tmp_path, topics).warnings[:6]
    assert (
        gaps[5] == f"{STATES} has 5 more such faults from 2.20 s to 4.00 s, which last 1.0 s in all"
    )


@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_missing_part_of_a_split_bag_is_named(tmp_path, has_metadata):
    bag = shutil.copytree(shared("rosbag2/mcap/wbag"), tmp_path / "bag")
    for name in ("wbag_0.mcap", *["metadata.yaml"] * (not has_metadata)):
        (bag / name).unlink()
    said = "wbag_0.mcap is listed in metadata.yaml, but missing" if has_metadata else "part 0 of"
    assert said in wsp("inspect", bag, "--json").json["problems"][0]


def test_an_export_says_that_a_part_is_missing(tmp_path, topics):
    bag = foreign.write_bag(tmp_path / "bag", topics)
    (bag / "metadata.yaml").unlink()
    (bag / "bag.mcap").rename(bag / "bag_1.mcap")
    found = foreign.read_export(foreign.run_export(bag), tmp_path / "out")
    assert found.warnings == ["part 0 of the bag's files is missing"]


times = st.integers(0, 200).map(lambda step: step * 10**8)


@given(st.lists(st.tuples(times, times, st.floats(width=32)), min_size=1, max_size=30))
def test_any_stream_comes_out_finite_and_in_order_and_any_loss_is_told(rows):
    messages, health = Messages(), Health(0, 0)
    for stamp_ns, log_ns, value in rows:
        messages.add(stamp_ns, log_ns, [value])
    series = health.series("/topic", messages, [0])
    if series is not None:
        assert np.isfinite(series.values).all() and (np.diff(series.times_ns) >= 0).all()
    is_whole = series is not None and series.times_ns.tolist() == [row[0] for row in rows]
    assert is_whole or any(health.findings())
