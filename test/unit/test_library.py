"""The library of takes: its index, `wsp takes`, `wsp label`, and the routes of the list."""

import json
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wsp as api
from support import folders
from support.bags import read_bag
from support.commands import wsp
from support.console import in_event_loop, open_console, served
from support.recorded import CRASHED, HUMANOID, ROBOT, STEPS
from wsp.bench.library import fill_library
from wsp_console.server.routes import teleop_routes
from wsp_core.errors import WspError
from wsp_core.library import ReviewChange, TakeQuery
from wsp_data.library import library as library_module
from wsp_data.library.library import Library

NOON = time.mktime((2026, 3, 14, 12, 0, 0, 0, 0, -1))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One of each status, origin and kind, and two folders that hold no take. It never changes."""
    root = tmp_path_factory.mktemp("library")
    for bag in (CRASHED, HUMANOID, ROBOT):
        folders.copy(bag, root)
    folders.altered(root, "good", success=True, operator="Zoë", started_unix_s=NOON)
    folders.altered(root, "gap", operator="Ann", drop="/joint_states", started_unix_s=NOON + 86400)
    folders.foreign(root)
    (root / "notes").mkdir()
    api.label(root / "good", "good", note="Große Drehung, 100%")
    return root


@pytest.fixture
def root(tmp_path):
    folders.copy(STEPS, tmp_path / "bags")
    return tmp_path / "bags"


@pytest.fixture
def reads(monkeypatch):
    """The names of the folders that are read from now on."""
    names, read = [], library_module.read_facts
    monkeypatch.setattr(library_module, "read_facts", lambda f: names.append(f.name) or read(f))
    return names


def names(root, **filters):
    return [take.bag.name for take in api.takes(root, **filters)]


def test_the_list_and_validate_agree_on_each_take(folder):
    done = wsp("takes", folder, "--json")
    found = {t["bag"].rpartition("/")[2]: t for t in done.json["takes"]}
    assert {name: (t["status"], t["origin"], t["success"]) for name, t in found.items()} == {
        "good": ("passed", "simulator", True),
        "gap": ("failed", "simulator", False),  # Each of its live verdicts is a pass.
        "crashed": ("interrupted", "simulator", False),
        "robot": ("passed", "mock", None),
        "humanoid": ("passed", "simulator", None),
    }
    for take in found.values():
        checked = wsp("validate", take["bag"], "--json")
        assert (checked.json["status"], not checked.returncode) == (take["status"], take["valid"])
    assert {"id", "bag", "task", "valid", "success", "label", "note"} < found["good"].keys()
    assert done.json["skipped"] == [{"bag": "foreign", "message": "it holds no take of wsp's"}]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--task", "stack_blocks_three"], "robot"),
        (["--label", "good"], "good"),
        (["--label", "none", "--task", "stack_blocks_two"], "crashed gap"),
        (["--failed"], "gap"),
        (["--status", "interrupted"], "crashed"),
        (["--origin", "mock"], "robot"),
        (["--operator", "Zoë"], "good"),
        (["--since", "2026-03-14", "--until", "2026-03-14"], "good"),
        (["--until", "2026-03-15"], "gap good"),
        (["--search", "ZOË grosse"], "good"),
        (["--search", "%"], "good"),
        (["--search", "off its grid"], "gap"),
        (["--sort", "duration", "--ascending", "--limit", "2"], "crashed robot"),
        (["--sort", "operator", "--offset", "1", "--limit", "1"], "gap"),
        (["--discarded"], ""),
    ],
)
def test_each_filter(folder, flags, expected):
    listed = wsp("takes", folder, *flags, "--json").json["takes"]
    assert [take["bag"].rpartition("/")[2] for take in listed] == expected.split()


def test_the_summary_has_takes_minutes_and_success_and_what_is_left_of_a_queue(folder, tmp_path):
    (tmp_path / "queue").write_text("stack_blocks_two 0-1 7\nstack_blocks_three 0")
    flags = ("--summary", "--queue", tmp_path / "queue")
    lines = [line.split() for line in wsp("takes", folder, *flags).stdout.splitlines()]
    assert ["stack_blocks_two", "3", "0.0", "1", "1", "of", "3", "1", "2"] in lines
    found = wsp("takes", folder, *flags, "--json").json
    zoe = next(row for row in found["summary"]["operators"] if row["name"] == "Zoë")
    assert (zoe["takes"], zoe["succeeded"], zoe["minutes"]) == (1, 1, pytest.approx(1.2 / 60))
    assert found["queue"]["left"] == ["stack_blocks_two__000001", "stack_blocks_three__000000"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["takes", "absent"], "does not exist"),
        (["takes", "bags/steps"], "is one bag"),
        (["takes", "bags", "--since", "14.3.2026"], "write a date such as"),
        (["takes", "bags", "--label", "great"], "'good', 'unsure', 'bad' or 'none'"),
        (["label", "bags/steps", "god"], "did you mean good"),
        (["label", "bags", "bad"], "is not a bag"),
        (["label", "bags/steps", "absent", "bad"], "does not exist"),
        (["label", "bags/steps", "bad", "--note", "x" * 2001], "at most 2000 characters"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(root, monkeypatch, arguments, words):
    monkeypatch.chdir(root.parent)
    done = wsp(*arguments)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert names(root, label="none") == ["steps"]


@pytest.mark.parametrize("bag", [STEPS, HUMANOID], ids=lambda bag: bag.name)
def test_a_label_keeps_the_note_and_both_survive_the_bin(tmp_path, bag):
    copy = folders.copy(bag, tmp_path)
    assert wsp("label", copy, "Unsure", "--note", "slow", "--json").json["label"] == "unsure"
    assert wsp("label", copy, "bad").returncode == 0
    library = Library(tmp_path)
    for to_bin in (True, True, False):
        take = library.move(bag.name, to_bin=to_bin)
        assert (take.discarded, take.label, take.note) == (to_bin, "bad", "slow")
    assert api.label(copy, "none").label == ""
    assert [library.index.count(TakeQuery(label=label)) for label in ("bad", "none")] == [0, 1]
    assert json.loads((copy / "review.json").read_text())["note"] == "slow"


def test_a_note_cannot_drive_the_terminal(root):
    api.label(root / "steps", note="red\x1b[31m\nnext")
    assert "red [31m next" in wsp("takes", root).stdout


def test_two_peoples_edits_merge_and_each_can_be_repeated(root):
    first, second = Library(root), Library(root)
    first.review("steps", ReviewChange(note="old"))
    for _ in range(2):
        first.review("steps", ReviewChange(label="bad"))
        first.review("steps", ReviewChange(note="dropped it", note_before="old"))
        take = second.review("steps", ReviewChange(note="too fast", note_before="old"))
        assert (take.label, take.note) == ("bad", "dropped it\ntoo fast")
    assert first.find("steps").note == take.note


def test_an_unreadable_review_is_shown_and_is_kept_when_the_take_is_labelled_again(root):
    (root / "steps" / "review.json").write_text('{"label": "awful", "note": "mine"}')
    assert "has a wrong label" in api.takes(root)[0].note
    assert api.label(root / "steps", "bad").note == ""
    assert "mine" in (root / "steps" / "review.unreadable").read_text()


def test_a_bag_is_read_once_until_its_files_change(root, reads):
    library = Library(root)
    library.sync()
    api.label(root / "steps", "good")
    library.move("steps", to_bin=True)
    (root / ".discarded" / "steps").rename(root / "steps")
    assert names(root, status="passed", label="good") == reads == ["steps"]
    file = next((root / "steps").glob("*.mcap"))
    file.write_bytes(file.read_bytes()[:-40_000])
    assert names(root, status="passed") == [] and len(reads) == 2
    shutil.rmtree(root / "steps")
    assert names(root) == []


@pytest.mark.parametrize("harm", ["deleted", "overwritten", "--rebuild"])
def test_the_index_is_rebuilt_from_the_bags(root, harm):
    api.label(root / "steps", "bad", note="kept")
    before, path = wsp("takes", root, "--json").json, Library(root).index.database.path
    if harm == "deleted":
        path.unlink()
    elif harm == "overwritten":
        path.write_bytes(b"junk" * 5000)
    else:
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE takes SET listed = replace(listed, 'kept', 'wrong')")
    assert wsp("takes", root, "--json", *([harm] if harm == "--rebuild" else [])).json == before


def test_an_open_take_is_recording_and_turns_interrupted_when_its_recorder_dies(tmp_path):
    library = Library(tmp_path)
    with folders.being_recorded(bag := folders.copy(CRASHED, tmp_path)):
        library.catch_up()
        assert library.find("crashed").status == "recording"
        assert wsp("validate", bag).stdout.startswith("RECORDING")
        with pytest.raises(WspError, match="still being recorded"):
            library.move("crashed", to_bin=True)
    library.catch_up()
    assert library.index.count(TakeQuery(status="interrupted")) == 1
    take_id = api.label(bag, "unsure").id
    wsp("recover", bag)
    assert names(tmp_path) == ["crashed_recovered"]
    assert (
        library.find(take_id) == library.find("crashed") == api.takes(tmp_path, label="unsure")[0]
    )


def test_indexing_stops_at_its_time_limit_and_goes_on_later(root):
    folders.copy(STEPS, root, "second")
    (library := Library(root)).catch_up(0)
    assert (library.index.count(TakeQuery()), library.backlog) == (1, 1)
    library.catch_up(0)
    assert (library.index.count(TakeQuery()), library.backlog) == (2, 0)


@pytest.mark.parametrize("name", ["", "..", "../bags/steps", ".discarded", "a\0b", "x" * 300])
def test_only_a_take_in_the_folder_is_found(root, name):
    with pytest.raises(WspError, match="is no take"):
        Library(root).find(name)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    library = fill_library(tmp_path_factory.mktemp("many") / "bags", STEPS, 515)
    return library, library.takes(TakeQuery())


@settings(max_examples=25)
@given(
    task=st.sampled_from([None, "handover_block"]),
    status=st.sampled_from([None, "passed", "failed"]),
    success=st.sampled_from([None, True, False]),
    sort=st.sampled_from([("duration", "duration_s"), ("operator", "operator_name")]),
    ascending=st.booleans(),
    offset=st.integers(0, 60),
)
def test_a_page_is_that_slice_of_a_plain_filter_and_sort(many, sort, ascending, offset, **wanted):
    library, everything = many
    chosen = [t for t in everything if all(v in (None, getattr(t, k)) for k, v in wanted.items())]
    chosen.sort(key=lambda t: (getattr(t, sort[1]), t.started_unix_s), reverse=not ascending)
    query = TakeQuery(**wanted, sort=sort[0], ascending=ascending, offset=offset, limit=7)
    assert library.takes(query) == chosen[offset : offset + 7]
    assert library.index.count(query) == len(chosen)


@in_event_loop
async def test_the_oldest_of_515_is_found_without_reading_a_bag(many, reads):
    with closing((handler := open_console(many[0].root.parent)).store):
        async with served(handler, teleop_routes(handler)) as server:
            page = await (await server.get("/api/takes?status=failed&offset=40&limit=50")).json()
            everything = await (await server.get("/api/takes/names")).json()
    assert (page["total"], page["takes"][-1]["bag"]) == (47, "take_00000")
    assert len(everything["names"]) == 515 and reads == []


@in_event_loop
async def test_the_routes_label_many_at_once_and_one_bad_name_spoils_nothing(root):
    async def post(route, **body):
        return await (await server.post(f"/api/{route}", json=body)).json()

    folders.copy(STEPS, root, "second & more")
    with closing((handler := open_console(root.parent)).store):
        async with served(handler, teleop_routes(handler)) as server:
            chosen = ["steps", "absent", "second & more"]
            done = await post("takes/review", takes=chosen, change={"label": "bad"})
            assert ([t["label"] for t in done["takes"]], [*done["errors"]]) == (
                ["bad"] * 2,
                ["absent"],
            )
            await post("takes/discard", takes=["steps"])
            binned = await (await server.get("/api/takes?bin")).json()
            assert [take["bag"] for take in binned["takes"]] == ["steps"]
            assert await server.status_of("/view/steps/episodes/0/episode.json") == 200
            assert await server.status_of("/api/takes?sort=listed") == 400
            order = {"id": "1", "takes": ["steps"], "format": "lerobot", "dataset": "../up"}
            assert "cannot be named" in (await post("exports", **order))["message"]
            jpeg = await (await server.get("/api/takes/steps/thumbnail")).read()
    last = cv2.imdecode(read_bag(STEPS)["/head_camera/image_raw/compressed"][-1].data, 1)
    thumbnail = cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1)
    assert cv2.PSNR(thumbnail, cv2.resize(last, thumbnail.shape[1::-1], interpolation=3)) > 28


def test_a_take_that_several_threads_want_is_read_once(root, reads):
    library, (bag,) = Library(root), root.iterdir()
    with ThreadPoolExecutor() as pool:
        syncing = pool.submit(library.sync)
        found = list(pool.map(library.find, [bag.name] * 3))
        syncing.result()
    assert [take.status for take in found] == ["passed"] * 3
    assert reads == [bag.name]
