"""Takes of both kinds in one folder: the list, each console's view of it, and recovery."""

import json
import logging
import shutil
import threading
from contextlib import closing

import pytest

from support.bags import rewrite_bag
from support.console import in_event_loop
from support.humanoid import call
from support.recorded import CRASHED, HUMANOID, STEPS
from wsp.settings.models import Settings
from wsp.workflows import take_store
from wsp.workflows.playback import PlaybackCursor, playable_take
from wsp.workflows.take_store import DiskTakeStore
from wsp_console.server.review import respond
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_data.bags.catalogue import list_takes
from wsp_data.bags.recovery import recover_all

ARM_ID = "stack_blocks_two__000000_20261227_050425_545844824"
HUMANOID_ID = "humanoid__still_20261227_050519_672536682"


@pytest.fixture
def root(tmp_path):
    shutil.copytree(STEPS, tmp_path / ARM_ID)
    shutil.copytree(HUMANOID, tmp_path / HUMANOID_ID)
    return tmp_path


def crash_humanoid(folder, steps):
    """The recorded bag as a crash after so many steps would leave it."""

    def until_the_crash(topic, position, message):
        is_lost = position > {"/wsp/humanoid/take": 0, "/wsp/humanoid/state": steps}.get(topic, 1e9)
        return None if is_lost else message

    (rewrite_bag(HUMANOID, folder, until_the_crash) / "metadata.yaml").unlink()


def test_both_kinds_are_listed_newest_first_and_nothing_else_is(root):
    def newer(topic, _position, message):
        if topic == "/wsp/humanoid/take":
            message.info_json = message.info_json.replace('_version":1', '_version":2')
        return message

    (root / "notes").mkdir()
    rewrite_bag(HUMANOID, root / "newer", newer)
    rewrite_bag(HUMANOID, root / "foreign", lambda t, _, m: m if t == "/joint_states" else None)
    assert [(take.info.take_id, take.topic, take.end.state) for take in list_takes(root)] == [
        (HUMANOID_ID, topics.HUMANOID_TAKE, "finished"),
        (ARM_ID, topics.TAKE, "finished"),
    ]


@in_event_loop
async def test_each_console_lists_and_reviews_its_own_kind(root):
    crash_humanoid(root / "humanoid__open", 10)
    settings = Settings(bag_root=str(root), output_root=str(root / ".out"))
    with (
        closing(DiskTakeStore(settings)) as arms,
        closing(DiskTakeStore(settings, topics.HUMANOID_TAKE)) as humanoid,
    ):
        ((arm_row,), (row,)) = await arms.takes(), await humanoid.takes()
        assert (arm_row["take_id"], arm_row["valid"], arm_row["commands"]) == (ARM_ID, True, 4)
        assert (row["bag"], row["duration_s"], row["fell"]) == (HUMANOID_ID, 1.78, False)
        assert row["joint_error_live"] == pytest.approx(0.0597, abs=1e-4)
        shutil.rmtree(root / "humanoid__open")
        for store, own, other in ((arms, ARM_ID, HUMANOID_ID), (humanoid, HUMANOID_ID, ARM_ID)):
            files = await store.review_files(own)
            assert json.loads(files("episodes/0/episode.json").read_text())["title"] == own
            with pytest.raises(WspError, match="it may have been moved"):
                await store.review_files(other)


@in_event_loop
async def test_a_recovered_take_of_arms_goes_by_its_id_and_not_by_its_folder(root):
    (root / ARM_ID).rename(root / f"{ARM_ID}_recovered")
    with closing(DiskTakeStore(Settings(bag_root=str(root)))) as store:
        index = json.loads((await store.review_files(ARM_ID))("index.json").read_text())
        assert index["episodes"] == [ARM_ID]
        with pytest.raises(WspError, match="it may have been moved"):
            await store.resumable_bag(f"{ARM_ID}_recovered")


@in_event_loop
async def test_a_review_opens_its_bag_off_the_loop_that_carries_the_headset(root, monkeypatch):
    threads, open_for = [], take_store.open_for

    def spy(*arguments):
        threads.append(threading.current_thread())
        return open_for(*arguments)

    monkeypatch.setattr(take_store, "open_for", spy)
    with closing(DiskTakeStore(Settings(bag_root=str(root)), topics.HUMANOID_TAKE)) as store:
        await respond("episodes/0/episode.json", await store.review_files(HUMANOID_ID))
    assert threads and threading.current_thread() not in threads


def test_one_recovery_mends_both_kinds_and_bins_a_take_that_never_ran(tmp_path, caplog):
    shutil.copytree(CRASHED, tmp_path / "arms")
    crash_humanoid(tmp_path / "moved", 30)
    crash_humanoid(tmp_path / "waited", 0)
    with caplog.at_level(logging.INFO):
        recover_all(tmp_path)
    assert [text.partition(" into")[0] for text in caplog.messages] == [
        *("recovered 2 commands", "recovered 30 steps")
    ]
    names = [take.folder.name for take in list_takes(tmp_path)]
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
