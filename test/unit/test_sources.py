"""What kind of thing a path is, and which commands accept it."""

import shutil
import tracemalloc
from collections import Counter

import pytest

from support import datasets
from support.commands import wsp
from support.recorded import CONTINUOUS, CRASHED, DATA, HUMANOID, RELEASE, ROBOT, STEPS
from wsp.workflows import library
from wsp_core.errors import WspError
from wsp_data.bags import reader
from wsp_data.bags.reader import Bag
from wsp_data.bags.spool import Spool
from wsp_data.bags.take import load_take
from wsp_data.sources.registry import expand, kind_of

COMMANDS = {
    "validate": (),
    "inspect": (),
    "audit": (),
    "replay": (),
    "view": ("--publish", "out"),
    "render": ("--out", "out"),
    "export task3": ("--out", "out"),
    "export lerobot": ("--out", "out"),
    "verify": (),
}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("{}" if "trace" in name or "json" in name else "")


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        (STEPS, "arm_bag"),
        (STEPS / "metadata.yaml", "arm_bag"),
        (next(STEPS.glob("*.mcap")), "arm_bag"),
        (CRASHED, "arm_bag"),
        (HUMANOID, "humanoid_bag"),
        (RELEASE, "release"),
        (DATA / "bags", None),
        (DATA / "README.md", None),
    ],
)
def test_recorded_data_has_its_kind(path, kind):
    assert kind_of(path) == kind


@pytest.mark.parametrize(
    ("file", "path", "kind"),
    [
        ("a/teleoperation_trace.json", "a", "take_folder"),
        ("a/evidence.json", "a", "published_site"),
        ("a/meta/info.json", "a", "lerobot_dataset"),
        ("a/x.db3", "a", "foreign_bag"),
        ("a.H5", "a.H5", "hdf5_episode"),
        ("trace", "trace", "trace_file"),
    ],
)
def test_other_paths_are_known_by_their_files(tmp_path, file, path, kind):
    touch(tmp_path, file)
    assert kind_of(tmp_path / path) == kind


def test_a_folder_stands_for_its_recordings_and_not_for_their_exports(tmp_path):
    touch(tmp_path, "b/0.mcap", "a/0.mcap", "a_recovered/0.mcap", ".discarded/c/0.mcap")
    touch(tmp_path, "data/episode10.hdf5", "data/episode9.hdf5")
    touch(tmp_path, "dataset/meta/info.json", "take/teleoperation_trace.json", "notes.json")
    assert [path.name for path in expand([tmp_path, tmp_path / "a"])] == [
        *("a_recovered", "b", "episode9.hdf5", "episode10.hdf5")
    ]


def test_loose_recordings_in_a_folder_are_not_one_split_bag(tmp_path):
    touch(tmp_path, "a.mcap", "b.mcap", "split/x_0.mcap", "split/x_1.mcap")
    names = [path.name for path in expand([tmp_path, tmp_path / "split"])]
    assert names == ["a.mcap", "b.mcap", "split"]


@pytest.mark.parametrize("command", ["validate", "audit", "inspect"])
def test_a_bag_is_the_same_by_its_folder_its_file_or_its_metadata(command):
    paths = (CONTINUOUS, *CONTINUOUS.iterdir())
    answers = {wsp(command, path, "--json").stdout.replace(str(path), "") for path in paths}
    assert len(answers) == 1 and "stack_blocks_two" in answers.pop()


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"audit"}))
def test_a_missing_path_is_refused_alike(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = wsp(*command.split(), "nothing", *COMMANDS[command])
    assert (done.returncode, done.stderr) == (2, "wsp: nothing does not exist: check the path\n")


@pytest.mark.parametrize("command", ["validate", "audit", "replay", "render", "export task3"])
def test_a_refusal_says_what_the_path_is_and_what_accepts_it(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = wsp(*command.split(), RELEASE, *COMMANDS[command])
    assert done.returncode == 2 and not any(tmp_path.iterdir())
    assert done.stderr == (
        f"wsp: {command} does not accept {RELEASE}, which is of the kind release: "
        "use wsp inspect, view, verify\n"
    )


def test_an_export_is_not_exported_again():
    with pytest.raises(WspError, match="is an export itself"):
        library.open(RELEASE).episodes(None)


@pytest.fixture
def messages_read(monkeypatch):
    """Counts each message that comes out of a bag's own files."""
    counts, read_file = Counter(), reader.read_file

    def counted(path, topics):
        for stored in read_file(path, topics):
            counts[path.parent.name] += 1
            yield stored

    monkeypatch.setattr(reader, "read_file", counted)
    return counts


@pytest.mark.parametrize("bag", [STEPS, ROBOT, HUMANOID], ids=lambda bag: bag.name)
def test_a_closed_bags_summary_reads_no_stream(bag, messages_read):
    summary = library.open(bag).summary()
    assert summary.id == next(bag.glob("*.mcap")).name.removesuffix("_0.mcap")
    assert summary.source_type == "scripted" and messages_read[bag.name] <= 2


def test_a_crashed_bags_summary_comes_from_its_results(tmp_path):
    bag = shutil.copytree(CRASHED, tmp_path / "bag")
    (bag / "review.json").write_text('{"label": "unsure"}')
    summary = library.open(bag).summary()
    assert (summary.task, summary.success, summary.label) == ("stack_blocks_two", False, "unsure")


def test_an_episode_files_summary(tmp_path):
    folder = datasets.write_numbered_episodes(tmp_path / "count" / "clean", [2])
    moved = shutil.copy(folder / "data/episode0.hdf5", tmp_path / "moved.hdf5")
    summary = library.open(folder / "data/episode0.hdf5").summary()
    assert (summary.task, summary.source_type, summary.success) == ("count", "scripted", None)
    assert summary.id == library.open(moved).summary().id


@pytest.mark.parametrize(
    ("bag", "format"),
    [
        (STEPS, "lerobot"),
        (STEPS, "task3"),
        (ROBOT, "lerobot"),
        (CRASHED, "lerobot"),
        (HUMANOID, "lerobot"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_an_export_reads_its_bag_once(bag, format, tmp_path, messages_read):
    whole = sum(1 for _ in Bag(bag).messages())
    messages_read.clear()
    assert library.export(bag, tmp_path, format=format, allow_scripted=True).added == 1
    assert whole <= messages_read[bag.name] <= whole + 6  # The rest are looks at the first message.


def test_a_take_that_is_in_the_dataset_is_not_read_again(tmp_path, messages_read):
    library.export(CONTINUOUS, tmp_path)
    messages_read.clear()
    assert library.export(CONTINUOUS, tmp_path).skipped[0].message == "it is in the dataset"
    assert messages_read[CONTINUOUS.name] <= 3


@pytest.mark.parametrize("wanted", [(), ("joint_states", "wsp/commands"), ("absent",)])
def test_a_spooled_take_gives_the_same_messages_after_an_undo(wanted):
    (bag := Bag(CRASHED)).spool()
    plain, spooled = load_take(CRASHED), load_take(bag)
    expected = [m for m in plain.messages() if m.topic in wanted or not wanted]
    assert plain.rewinds and list(spooled.messages(*wanted)) == expected
    assert bag.damage == plain.bag.damage


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"format": "lerobo"}, "did you mean lerobot"),
        ({"fps": 24}, "use one of 10, 25, 30, 50, 50/3"),
        ({"cameras": "head_camera"}, "give a list of names"),
        ({"size": (63, 48)}, "even numbers"),
        ({"workers": 0}, "use 1 or more"),
        ({"format": "task3", "fps": 25}, "10 fps"),
        ({"format": "task3"}, "is scripted"),
        ({"paths": []}, "nothing to export"),
        ({"paths": [3]}, "not a path"),
        ({"paths": None}, "not a path"),
    ],
)
def test_a_bad_argument_names_its_fix(tmp_path, keywords, words):
    with pytest.raises(WspError, match=words):
        library.export(**{"paths": [str(CONTINUOUS)], "out": tmp_path, **keywords})


def test_a_spool_keeps_frames_on_disk_and_not_in_memory():
    spool, frame = Spool(), bytes(100_000)
    tracemalloc.start()
    try:
        for position in range(200):
            spool.add(position, "camera", position, frame)
        assert sum(len(data) for *_, data in spool.read(["camera"])) == 20_000_000
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
