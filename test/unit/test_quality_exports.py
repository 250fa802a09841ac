"""Exports that trim idle ends, publish the active ranges, and count no recording twice."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import datasets
from support.commands import wsp
from support.recorded import CONTINUOUS, HUMANOID
from support.takes import write_take
from wsp.workflows import api
from wsp_core.errors import WspError

formats = pytest.mark.parametrize("format", ["task3", "lerobot"])


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    return [write_take(folder, number) for number in range(2)]


@pytest.fixture
def waiting():
    """Two numbered episodes. The first moves in rows 20 to 29 and 60 to 69, the second never."""
    folder = datasets.write_numbered_episodes(Path("episodes"), [91, 21])
    steps = np.r_[np.zeros(21), np.ones(10), np.zeros(30), np.ones(10), np.zeros(20)]
    for number, values in enumerate((0.01 * steps.cumsum(), np.zeros(21))):
        with h5py.File(folder / f"data/episode{number}.hdf5", "r+") as file:
            file["joint_action/vector"][...] = values[:, None]
    return datasets.with_task_config(folder)


def export(format, *arguments, status=0):
    flags = ("--allow-scripted",) * (format == "task3")
    done = wsp("export", format, *arguments, *flags, "--out", "out", "--workers", 1, "--json")
    assert done.returncode == status, done.stderr
    return done.json


def messages(notes):
    return [note["message"] for note in notes]


def active_ranges():
    return json.loads(Path("out/meta/active_ranges.json").read_text())


def test_trimming_cuts_rows_and_frames_alike_and_still_verifies(waiting):
    done = export("lerobot", waiting, "--trim-idle", "--active-ranges")
    assert messages(done["warnings"])[0] == "nothing moves in it, so it is not trimmed"
    # At 50/3 fps, 0.2 s before a motion are 4 rows, and 0.5 s after it are 9.
    video, _ = sorted(Path("out/videos").rglob("*.mp4"))
    assert list(map(datasets.number_in, datasets.frames(video))) == [*range(16, 78)]
    rows = datasets.table(Path("out"))
    assert rows["frame_index"] == [*range(62), *range(20)]
    assert [action[0] for action in rows["action"][3:6]] == pytest.approx([0, 0.01, 0.02])
    assert active_ranges() == {"0": [[0, 22], [40, 62]], "1": []}
    found = wsp("verify", "out", "--json").json
    assert (found["problems"], found["frames"]) == ([], 82)
    assert found["lowest_psnr_db"] > 30


def test_ranges_alone_delete_no_row(waiting):
    assert api.export(waiting, "out", active_ranges=True).frames == 110
    assert active_ranges()["0"] == [[16, 38], [56, 78]]


def test_by_default_nothing_is_trimmed_and_a_dataset_keeps_to_that(waiting):
    assert export("lerobot", waiting)["frames"] == 110
    assert not Path("out/meta/active_ranges.json").exists()
    assert "use another --out" in export("lerobot", waiting, "--trim-idle", status=2)["error"]


def test_task3_cannot_be_trimmed():
    with pytest.raises(WspError, match="task3 has whole takes"):
        api.export(CONTINUOUS, "out", format="task3", trim_idle=True)


@formats
def test_a_copy_under_another_id_is_exported_with_a_warning(format, copies):
    export(format, copies[0])
    (warning,) = (m for m in messages(export(format, *copies)["warnings"]) if "copy" in m)
    assert f"a copy of {copies[0].name}" in warning
    assert "--skip-copies" in warning


@formats
def test_a_copy_is_left_out_on_request_in_this_run_and_in_the_next(format, copies):
    for _ in range(2):
        done = export(format, *copies, "--skip-copies")
        left_out = [note for note in done["skipped"] if "copy" in note["message"]]
        assert [Path(note.get("source") or note["bag"]).name for note in left_out] == [
            copies[1].name
        ]
        assert (len(done["takes"]) if format == "task3" else done["episodes"]) == 1
        shutil.rmtree("cache")


def test_a_copy_of_a_humanoids_take_is_left_out_too():
    takes = [write_take(Path("takes"), number, source=HUMANOID) for number in range(2)]
    assert api.export(takes, "out", skip_copies=True).episodes == 1
