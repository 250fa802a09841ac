"""An export that is stopped or refused at any file operation leaves the old export or the new."""

import errno
import json
import os
import resource
import shutil
import signal
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from support import datasets
from support.commands import wsp
from support.takes import label, rows_of, watched, write_take
from wsp.settings.models import Settings
from wsp.workflows import api
from wsp.workflows.verifying import verify
from wsp_core.errors import WspError
from wsp_core.io.files import is_locked
from wsp_data.export import swapping
from wsp_data.export.lerobot.dataset import Dataset
from wsp_data.export.task3.inputs import export_inputs

CHANGES = (
    "os.rename",
    "os.link",
    "os.symlink",
    "os.remove",
    "os.mkdir",
    "os.rmdir",
    "ctypes.dlsym",
)
OWN_FILES = ("README.md", ".git/HEAD", "meta/modality.json")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Only a power cut could tell.


def is_change(event, arguments):
    return event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))


def listing(root):
    """What a reader sees, following links, and the hidden names that the next export sees."""
    seen = {
        os.path.relpath(path, root): Path(path).read_bytes()
        for folder, _, files in os.walk(root, followlinks=True)
        for path in (f"{folder}/{name}" for name in files)
        if "/." not in path.removeprefix(str(root)) and Path(path).is_file()
    }
    marks = (".swap", ".swap/live", ".swap/moves.json", ".pending/plan.json", ".withdrawn")
    links = [path.name for path in sorted(root.iterdir()) if path.is_symlink()]
    return seen, [os.path.lexists(root / mark) for mark in marks], links


def states_during(run, root):
    """A copy of each different folder that a kill would leave."""
    copies, last = [], None

    def copy(event, arguments):
        nonlocal last
        if is_change(event, arguments) and (now := listing(root)) != last:
            target, last = root.with_name(f"{root.name}-{len(copies)}"), now
            copies.append(shutil.copytree(root, target, symlinks=True))

    with watched(copy):
        run()
    return copies


def start_dataset(tmp_path, version):
    """It has two episodes of three, and files of the user's own."""
    episodes = datasets.write_numbered_episodes(tmp_path / "count/clean", [3, 4, 5])
    first, root = sorted(episodes.glob("data/*"))[:2], tmp_path / "set"
    flags = ("--out", root, "--format", version, "--workers", 1)
    assert wsp("export", "lerobot", *first, *flags).returncode == 0
    for name in OWN_FILES:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("mine")
    return episodes, root


def drop_first(root):
    dataset = Dataset(root)
    dataset.drop(next(iter(dataset.held)))
    dataset.finish()


def assert_sound(root):
    assert verify(root, Settings()).problems == []
    assert [(root / name).read_text() for name in OWN_FILES] == ["mine"] * 3


@pytest.mark.parametrize("version", ["v3.0", "v2.1"])
@pytest.mark.parametrize("change", ["append", "rewrite"])
def test_a_dataset_is_old_or_new_at_every_moment(tmp_path, version, change):
    episodes, root = start_dataset(tmp_path, version)
    old = listing(root)[0]
    run = (lambda: api.export(episodes, root)) if change == "append" else lambda: drop_first(root)
    states, new = states_during(run, root), listing(root)[0]
    assert {listing(state)[0] == new for state in states} == {False, True}
    for state in states:
        assert listing(state)[0] in (old, new)
        assert_sound(state)
        is_new = listing(state)[0] == new
        if change == "append":
            api.export(episodes, state)
        elif is_new:
            Dataset(state).finish()
        else:
            drop_first(state)
        assert listing(state) == listing(root)


def refuse_link(*_, **__):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize("lacks", ["exchange", "links"])
def test_on_a_plainer_file_system_verify_says_so_and_the_next_export_heals(
    tmp_path, monkeypatch, lacks
):
    _, root = start_dataset(tmp_path, "v3.0")
    if lacks == "exchange":
        monkeypatch.setattr(swapping, "exchange", lambda *_: False)
    else:
        monkeypatch.setattr(os, "link", refuse_link)
        monkeypatch.setattr(Path, "hardlink_to", refuse_link)
    old, told = listing(root)[0], 0
    states, new = states_during(lambda: drop_first(root), root), listing(root)[0]
    for state in states:
        if listing(state)[0] not in (old, new):
            assert "run it again" in verify(state, Settings()).problems[0]
            told += 1
        Dataset(state).finish()
        assert listing(state)[0] in (old, new)
        assert_sound(state)
    assert told and datasets.table(root)["action"][0][0] == 101


def test_a_full_disk_at_any_operation_gives_one_error_and_harms_nothing(tmp_path, monkeypatch):
    episodes, start = start_dataset(tmp_path, "v3.0")
    last, sound = episodes / "data/episode2.hdf5", [listing(start)[0]]
    with monkeypatch.context() as patch:  # The episode is left waiting, to encode it only once.
        patch.setattr(Dataset, "finish", lambda _: None)
        api.export(last, start)
    api.export(last, whole := shutil.copytree(start, tmp_path / "whole"))
    sound.append(listing(whole)[0])
    for first_refused in count():
        root, operations = shutil.copytree(start, tmp_path / str(first_refused)), count()

        def refuse(event, arguments, operations=operations, first_refused=first_refused):
            needs_room = is_change(event, arguments) and event not in ("os.remove", "os.rmdir")
            # The statistics open a nameless file for each column, and all of those fail alike.
            is_nameless = event == "open" and Path(str(arguments[0])).name == "new"
            if needs_room and not is_nameless and next(operations) >= first_refused:
                raise OSError(errno.ENOSPC, "No space left on device")

        try:
            with watched(refuse):
                api.export(last, root)
            break
        except WspError as error:
            assert str(error).count("No space left") == 1
        assert listing(root)[0] in sound
    assert first_refused > 20


@pytest.mark.parametrize("format", ["lerobot", "task3"])
def test_a_real_write_that_fails_gives_one_error(tmp_path, format, monkeypatch):
    monkeypatch.setattr("wsp_data.bags.reader.Bag.spool", lambda _: None)  # It would fail first.
    bags, root = [write_take(tmp_path / "takes", number) for number in range(3)], tmp_path / "out"
    api.export(bags[0], root, format=format, allow_scripted=True)
    old, limits = listing(root)[0], resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(WspError) as raised:
            api.export(bags, root, format=format, allow_scripted=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    advice = "free some space and run it again"
    assert str(raised.value) == f"cannot export to {root} (File too large): {advice}"
    assert listing(root)[0] == old
    assert api.export(bags, root, format=format, allow_scripted=True).added == 2


def test_the_folder_itself_stays_with_its_lock_as_a_link_and_as_the_working_directory(
    tmp_path, monkeypatch
):
    episodes, root = start_dataset(tmp_path, "v3.0")
    (tmp_path / "link").symlink_to(root)
    monkeypatch.chdir(root)
    locks = []
    with watched(lambda event, _: event == "os.symlink" and locks.append(is_locked(root))):
        api.export(episodes, tmp_path / "link")
    assert set(locks) == {True} and (tmp_path / "link").is_symlink()
    assert json.loads(Path("meta/info.json").read_text())["total_episodes"] == 3
    assert sorted(map(str, Path().iterdir())) == [".git", "README.md", "data", "meta", "videos"]


def test_a_take_that_went_bad_while_it_waited_never_joins(tmp_path, monkeypatch):
    bags, root = [write_take(tmp_path / "takes", number) for number in range(2)], tmp_path / "out"
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Dataset, "finish", lambda _: signal.raise_signal(signal.SIGINT))
        api.export(bags, root)
    label(bags[0], "bad")
    done = api.export(bags, root)
    assert (done.added, done.episodes, done.outdated) == (0, 1, [])
    assert json.loads((root / "meta/wsp/episode_000000.json").read_text())["key"] == bags[1].name


def test_task3_and_inputs_list_only_whole_takes_at_every_moment(tmp_path):
    """One take stays, one goes bad, one goes on, and one is new."""
    folder, root, inputs = tmp_path / "takes", tmp_path / "task3", tmp_path / "inputs"
    stays, bad, short = (write_take(folder, n, share=s) for n, s in enumerate((1, 1, 0.7)))
    api.export(folder, root, format="task3", allow_scripted=True)
    export_inputs([root], inputs)
    label(bad, "bad")
    shutil.rmtree(short)
    wanted = [stays.name, write_take(folder, 2).name, write_take(folder, 3).name]

    def task3(out):
        return api.export(folder, out, format="task3", allow_scripted=True)

    for state in states_during(lambda: task3(root), root):
        assert verify(state, Settings()).problems == [] and (state / short.name).is_dir()
        for row in (rows := rows_of(state / "references.jsonl")):
            frames = datasets.frames(state / row["reference_video"])
            assert len(frames) == len(row["canonical_eval_timestamps_sec"])
        assert rows[0]["sample_id"] == stays.name
        task3(state)
        assert listing(state) == listing(root)
    for state in states_during(lambda: export_inputs([root], inputs), inputs):
        assert all(
            (state / row["first_frame"]).is_file() for row in rows_of(state / "inputs.jsonl")
        )
        assert export_inputs([root], state).names == wanted
        assert listing(state) == listing(inputs)
