"""`wsp inspect` drafts the mapping of another recorder's bag."""

import numpy as np
import pytest
import yaml

from support import foreign
from support.commands import wsp
from support.foreign import CAMERA, COMMANDS, NAMES, STATES, header, joint_state, joints_at, make
from support.product import ROOT, shared


def drafted(folder, topics):
    done = wsp("inspect", foreign.write_bag(folder / "bag", topics), "--json")
    assert done.returncode == 0
    return yaml.safe_load(done.json["mapping"]), done.json


def test_an_old_bag_becomes_a_dataset_in_two_commands(tmp_path):
    topics = foreign.sound_topics()
    topics[COMMANDS] = [(t, foreign.numbers(joints_at(t)[::-1])) for t, _ in topics[COMMANDS]]
    bag, mapping = foreign.write_bag(tmp_path / "bag", topics), tmp_path / "my mapping.yaml"
    assert f"--mapping '{mapping}'" in wsp("inspect", bag, "--write-mapping", mapping).stdout
    assert yaml.safe_load(mapping.read_text())["action"][0]["names"] == NAMES[::-1]
    done = wsp("export", "lerobot", bag, "--mapping", mapping, "--out", tmp_path / "out", "--json")
    found = foreign.read_export(done, tmp_path / "out")
    assert (len(found.pictures), found.state[0].tolist()) == (120, [0.5, 0, 1])
    assert found.warnings == ["its instruction is still the draft's: write the task in the mapping"]
    assert "exists" in wsp("inspect", bag, "--write-mapping", mapping).stderr


def test_each_stream_has_its_rate_and_health(tmp_path):
    topics = foreign.sound_topics(camera_hz=15)
    del topics[STATES][51:150]
    found = drafted(tmp_path, topics)[1]
    assert {t["name"]: (t["rate_hz"], t["health"]) for t in found["topics"]} == {
        COMMANDS: (50, "sound"),
        CAMERA: (15, "sound"),
        STATES: (50, "1 warning"),
    }
    assert "has a gap of 2.0 s from 1.00 s to 3.00 s" in found["warnings"][0]


def test_copies_are_left_as_comments_and_stamps_on_two_clocks_ask_for_log_time(tmp_path):
    topics = foreign.sound_topics()
    topics["/slow_copy"] = topics[STATES][::5]
    topics["/leader/joints"] = [(t, joint_state(t + 9, positions=[0, 1, 2])) for t in range(5)]
    raw = make("sensor_msgs/Image", header(0), 2, 2, "mono8", 0, 2, np.zeros(4, np.uint8))
    topics["/camera/image_raw"] = topics["/wrist/color/image_raw"] = [(0, raw)]
    del topics[COMMANDS]
    mapping, found = drafted(tmp_path, topics)
    assert [entry["topic"] for entry in mapping["state"]] == [STATES]
    assert [entry["topic"] for entry in mapping["action"]] == ["/leader/joints"]
    assert mapping["cameras"] == {"camera": CAMERA, "wrist": "/wrist/color/image_raw"}
    assert mapping["time"] == "log" and "# - {topic: /slow_copy" in found["mapping"]


def test_two_arms_of_one_make_are_both_kept_and_with_no_commands_the_state_is_the_action(tmp_path):
    states = foreign.sound_topics()[STATES]
    mapping, _ = drafted(tmp_path, {"/left/joint_states": states, "/right/joint_states": states})
    assert len(mapping["state"]) == 2 and mapping["action"] == mapping["state"]


@pytest.mark.parametrize("path", ["rosbag2/mcap/talker", "lerobot/v21_starvla"])
def test_where_there_is_nothing_to_draft_it_says_so(tmp_path, path):
    for given in (shared(path), ROOT / "bags/sample"):
        done = wsp("inspect", given, "--write-mapping", tmp_path / "mapping.yaml")
        assert done.returncode == 2 and "there is no mapping to draft" in done.stderr
