"""What kind of thing a path is, and which commands accept it."""

import io
import os
import shutil
import tracemalloc
from collections import Counter
from fractions import Fraction
from functools import partial
from types import SimpleNamespace

import pytest

from support import datasets
from support.commands import wsp
from support.recorded import CONTINUOUS, CRASHED, DATA, HUMANOID, RELEASE, ROBOT, STEPS
from wsp import kinds
from wsp.workflows import api
from wsp_core.errors import WspError
from wsp_data.bags import reader
from wsp_data.bags.reader import Bag
from wsp_data.bags.scratch import ScratchFile
from wsp_data.bags.spool import Spool
from wsp_data.bags.take import load_take
from wsp_data.sources.episode_data import Sampling
from wsp_data.sources.registry import SOURCES, expand, kind_of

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


def test_a_stray_file_does_not_hide_a_folders_bags(tmp_path):
    touch(tmp_path, "talker.mcap", "take/metadata.yaml", "take/take_0.mcap")
    assert [path.name for path in expand([tmp_path])] == ["take", "talker.mcap"]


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
        api.open(RELEASE).episodes(None)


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
    summary = api.open(bag).summary()
    assert summary.id == next(bag.glob("*.mcap")).name.removesuffix("_0.mcap")
    assert summary.source_type == "scripted" and messages_read[bag.name] <= 2


def test_a_crashed_bags_summary_comes_from_its_results(tmp_path):
    bag = shutil.copytree(CRASHED, tmp_path / "bag")
    (bag / "review.json").write_text('{"label": "unsure"}')
    summary = api.open(bag).summary()
    assert (summary.task, summary.success, summary.label) == ("stack_blocks_two", False, "unsure")


def test_an_episode_files_summary(tmp_path):
    folder = datasets.write_numbered_episodes(tmp_path / "count" / "clean", [2])
    moved = shutil.copy(folder / "data/episode0.hdf5", tmp_path / "moved.hdf5")
    summary = api.open(folder / "data/episode0.hdf5").summary()
    assert (summary.task, summary.source_type, summary.success) == ("count", "scripted", None)
    assert summary.id == api.open(moved).summary().id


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
    assert api.export(bag, tmp_path, format=format, allow_scripted=True).added == 1
    assert whole <= messages_read[bag.name] <= whole + 6  # The rest are looks at the first message.


def test_a_take_that_is_in_the_dataset_is_not_read_again(tmp_path, messages_read):
    api.export(CONTINUOUS, tmp_path)
    messages_read.clear()
    assert api.export(CONTINUOUS, tmp_path).skipped[0].message == "it is in the dataset"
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
        ({"fps": 29.97}, "use a whole number from 1 to 1000, or 50/3"),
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
        api.export(**{"paths": [str(CONTINUOUS)], "out": tmp_path, **keywords})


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


def test_a_take_or_a_foreign_bag_is_opened_by_the_class_that_the_registry_lists(tmp_path):
    touch(tmp_path, "x.db3")
    assert type(api.open(STEPS)) is SOURCES.load("arm_bag")
    assert type(api.open(tmp_path)) is SOURCES.load("foreign_bag")


@pytest.mark.parametrize(
    ("file", "kind"), [("meta/info.json", "lerobot_dataset"), ("x.db3", "foreign_bag")]
)
def test_someone_elses_evidence_file_does_not_make_a_site(tmp_path, file, kind):
    touch(tmp_path, file, "evidence.json")
    assert kind_of(tmp_path) == kind


def test_loose_recordings_come_in_order_of_name(tmp_path):
    touch(tmp_path, "b.mcap", "aa.mcap")
    assert [path.name for path in expand([tmp_path])] == ["aa.mcap", "b.mcap"]


def test_an_audit_of_a_folder_passes_over_episode_files(tmp_path):
    touch(tmp_path, "episode0.hdf5", "data/episode1.hdf5")
    done = wsp("audit", tmp_path)
    assert done.returncode == 2 and "has no bag: give a bag" in done.stderr
    shutil.copytree(CONTINUOUS, tmp_path / "take")
    done = wsp("audit", tmp_path, "--json")
    assert (done.returncode, len(done.json["episodes"]), done.json["errors"]) == (0, 1, [])


def test_a_bag_with_no_files_does_not_hold_up_an_audit_or_a_review(tmp_path):
    touch(tmp_path, "void/metadata.yaml")
    shutil.copytree(CONTINUOUS, tmp_path / "take")
    for paths in ([tmp_path / "void", tmp_path / "take"], [tmp_path]):
        done = wsp("audit", *paths, "--json")
        assert (done.returncode, len(done.json["episodes"]), len(done.json["errors"])) == (2, 1, 1)
    done = wsp("view", tmp_path, "--publish", tmp_path / ".site", "--json").json
    assert done["episodes"] == 1 and "is not a bag" in done["skipped"][0]


def test_another_take_is_sampled_with_the_first_releases_arguments():
    take = kinds.open_other_take(HUMANOID)
    episode = take.clip(Sampling(fps="10"), {"render_preset": "auto", "other": 1}, print)
    assert (episode.fps, episode.provenance["take_id"]) == (10, take.take_id)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (25, "25"),
        (25.0, "25"),
        (50 / 3, "50/3"),
        (Fraction(50, 3), "50/3"),
        ("50/3", "50/3"),
        ("", ""),
    ],
)
def test_a_rate_is_kept_as_text(given, kept):
    assert Sampling(fps=given).model_dump()["fps"] == kept


@pytest.mark.parametrize("fps", [0, "0", -5, "1/0", "fast", float("nan"), float("inf"), True])
def test_a_bad_rate_names_its_fix(fps):
    with pytest.raises(WspError, match="use a rate above 0"):
        Sampling(fps=fps)


def test_a_scratch_file_has_no_name_that_a_kill_could_leave(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (scratch := ScratchFile()).append(b"frame")
    found = os.fstat(scratch._file.fileno())
    assert (found.st_nlink, found.st_dev) == (0, tmp_path.stat().st_dev)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["No such file", "No space left"])
@pytest.mark.parametrize("format", ["lerobot", "task3"])
def test_a_bad_temporary_folder_names_its_fix_and_loses_nothing(
    tmp_path, monkeypatch, fault, format
):
    export = partial(api.export, out=tmp_path, format=format, allow_scripted=True)
    export(CONTINUOUS)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with monkeypatch.context() as patch:
        if fault == "No such file":
            patch.setenv("TMPDIR", str(tmp_path / "absent"))
        else:
            full = SimpleNamespace(TemporaryFile=lambda **_: io.FileIO("/dev/full", "w"))
            patch.setenv("TMPDIR", str(tmp_path))
            patch.setattr("wsp_data.bags.scratch.tempfile", full)
        with pytest.raises(WspError, match=f"{fault}.*set TMPDIR to a writable folder"):
            export(STEPS)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert export(STEPS).added == 1


def test_a_foreign_bag_falls_back_on_installed_definitions(tmp_path):
    touch(tmp_path, "x.db3")
    definition = api.open(tmp_path)._installed("sensor_msgs/JointState")
    assert "float64[] position" in definition
