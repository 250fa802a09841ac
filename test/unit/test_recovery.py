"""Takes of both kinds: recovering them, and playing them."""

import logging
import shutil

import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

from support.bags import rewrite_bag
from support.commands import wsp
from support.humanoid import call
from support.recorded import CRASHED, HUMANOID, STEPS
from wsp.workflows import api
from wsp.workflows.playback import PlaybackCursor, playable_take
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_data.bags.recovery import recover_all


def crash_humanoid(folder, steps):
    """The recorded bag as a crash after so many steps would leave it."""

    def until_the_crash(topic, position, message):
        is_lost = position > {"/wsp/humanoid/take": 0, "/wsp/humanoid/state": steps}.get(topic, 1e9)
        return None if is_lost else message

    (rewrite_bag(HUMANOID, folder, until_the_crash) / "metadata.yaml").unlink()


def test_one_recovery_mends_both_kinds_and_bins_a_take_that_never_ran(tmp_path, caplog):
    shutil.copytree(CRASHED, tmp_path / "arms")
    crash_humanoid(tmp_path / "moved", 30)
    crash_humanoid(tmp_path / "waited", 0)
    with caplog.at_level(logging.INFO):
        recover_all(tmp_path)
    assert [text.partition(" into")[0] for text in caplog.messages] == [
        *("recovered 2 commands", "recovered 30 steps")
    ]
    names = [take.bag.name for take in api.takes(tmp_path)]
    assert names == ["moved_recovered", "arms_recovered"]
    assert (tmp_path / ".discarded" / "waited").is_dir() and not (tmp_path / "waited").exists()
    status, found = call("inspect", tmp_path / "moved_recovered")
    assert (status, found["state"], found["duration_s"]) == (0, "interrupted", 0.6)


def test_a_humanoids_bag_is_played_at_a_rate_and_seeks_to_its_frames():
    cursor = PlaybackCursor(playable_take(str(HUMANOID)), 2.0, paused=False)

    def steps_in(elapsed_s):
        return sum(topic == topics.HUMANOID_STATE for topic, _ in cursor.advance(elapsed_s))

    assert (steps_in(0), steps_in(0.1), cursor.state.position_s) == (1, 10, 0.2)
    cursor.seek(1.57)
    assert (steps_in(0), cursor.state.position_s, cursor.paused) == (1, 1.5, False)
    assert (steps_in(0.25), cursor.state.position_s, cursor.paused) == (14, 1.78, True)


def test_a_crashed_bag_is_played_only_once_it_is_recovered(tmp_path):
    crash_humanoid(bag := tmp_path / "bag", 30)
    file = next(bag.iterdir())
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(WspError, match="run wsp recover"):
        playable_take(str(bag))
    assert call("recover", bag)[1]["bag"] == f"{bag}_recovered"
    assert playable_take(str(bag)).last_tick == 150


def test_recover_names_the_copy_of_a_crashed_bag_that_has_since_been_deleted(tmp_path):
    shutil.copytree(CRASHED, bag := tmp_path / "bag")
    _, first = call("recover", bag)
    shutil.rmtree(bag)
    assert call("recover", bag) == (0, first | {"was_whole": True})


def test_what_is_no_bag_is_refused_as_other_commands_refuse_it(tmp_path):
    (tmp_path / "notes.txt").touch()
    for path in (tmp_path / "absent", tmp_path / "notes.txt"):
        status, refusal = call("recover", path)
        assert (status, refusal) == call("validate", path) and status == 2
        with pytest.raises(WspError) as playing:
            playable_take(str(path))
        assert str(playing.value) == refusal["error"]


def test_a_crashed_bags_folder_stands_for_the_copy_in_which_the_take_went_on(tmp_path):
    shutil.copytree(CRASHED, bag := tmp_path / "bag")
    assert wsp("validate", bag).stdout.startswith("INTERRUPTED: 2 commands")
    shutil.copytree(STEPS, tmp_path / "bag_recovered")
    assert wsp("validate", bag).stdout.startswith("PASS: 4 commands")
    assert call("inspect", bag)[1]["commands"] == 4
    assert "bag_recovered is read" in wsp("validate", bag).stderr


def test_a_bag_that_arrives_whole_after_its_recovery_is_not_hidden_in_silence(tmp_path):
    bag = shutil.copytree(STEPS, tmp_path / "take")
    whole = (file := next(bag.glob("*.mcap"))).read_bytes()
    file.write_bytes(whole[: len(whole) * 2 // 3])
    (bag / "predictions").mkdir()
    (bag / "predictions/ctrl-world.json").write_text("{}")
    assert wsp("recover", bag).returncode == 0
    assert (tmp_path / "take_recovered/predictions/ctrl-world.json").is_file()
    assert "has grown" not in wsp("validate", bag).stderr
    file.write_bytes(whole)
    assert wsp("validate", bag).stderr.count("take has grown since it was recovered") == 1


def test_a_recovered_channel_keeps_its_own_encoding_and_schema(tmp_path):
    (bag := tmp_path / "bag").mkdir()
    with (bag / "bag_0.mcap").open("wb") as file:
        (writer := Writer(file, use_chunking=False)).start()
        schema = writer.register_schema("Note", "jsonschema", b'{"type": "object"}')
        writer.add_message(writer.register_channel("/notes", "json", schema), 1, b"{}", 1)
    assert wsp("recover", bag).returncode == 0
    with next(tmp_path.glob("bag_recovered/*.mcap")).open("rb") as file:
        ((schema, channel, message),) = make_reader(file).iter_messages()
    assert (schema.encoding, schema.data) == ("jsonschema", b'{"type": "object"}')
    assert (channel.message_encoding, message.data) == ("json", b"{}")
