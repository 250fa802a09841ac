"""`wsp quality` on LeRobot datasets: an export with faults put in its video, and public ones."""

import shutil

import numpy as np
import pytest

from support import datasets
from support.commands import wsp
from support.lerobot_exports import export
from support.product import ROOT, shared


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    export(ROOT / "bags/sample", out=(out := tmp_path_factory.mktemp("quality") / "clean"))
    return out


def quality(*paths):
    done = wsp("quality", *paths, "--json")
    assert done.returncode == 0, done.stderr
    return done.json


def with_video(clean, folder, edit, *, has_evidence):
    """A copy whose frame n is `edit(frames, n)`. Without evidence it is as anyone's dataset."""
    shutil.copytree(clean, folder, ignore=None if has_evidence else shutil.ignore_patterns("wsp"))
    (path,) = folder.rglob("*.mp4")
    frames = datasets.frames(path)
    datasets.write_video(path, (edit(frames, n) for n in range(len(frames))), 10)
    return folder


@pytest.mark.parametrize("has_evidence", [True, False])
@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda frames, n: frames[n], None),
        (lambda frames, n: frames[n] * (not 20 <= n <= 40), "is black from 2.0 s to 4.0 s"),
        (lambda frames, n: frames[10 if 10 <= n <= 40 else n], "frozen from 1.0 s to 4.0 s"),
        (lambda frames, n: frames[0], "frozen from 0.0 s"),
        (lambda frames, n: frames[abs(n - 5)], "motion 0.50 s late"),
    ],
)
def test_a_fault_in_the_video_is_flagged(clean, tmp_path, edit, said, has_evidence):
    spoiled = with_video(clean, tmp_path / "copy", edit, has_evidence=has_evidence)
    (episode,) = quality(spoiled)["episodes"]
    assert [flag["name"] for flag in episode["flags"]] == ["video"] * bool(said)
    assert all(said in flag["message"] for flag in episode["flags"])


def test_a_simulators_video_may_not_be_even_two_frames_late(clean, tmp_path):
    late = with_video(clean, tmp_path / "copy", lambda f, n: f[abs(n - 2)], has_evidence=True)
    (episode,) = quality(late)["episodes"]
    assert episode["measures"]["video_lag_s"] == 0.2
    assert [flag["name"] for flag in episode["flags"]] == ["video"]


def test_an_export_measures_as_its_bag_does_and_is_known_for_a_copy_of_it(clean):
    bag, episode = quality(ROOT / "bags/sample", clean)["episodes"]
    assert episode["measures"]["duration_s"] == pytest.approx(
        bag["measures"]["duration_s"], abs=0.11
    )
    assert episode["measures"]["grasp_attempts"] == bag["measures"]["grasp_attempts"] == 1
    assert [flag["name"] for found in (bag, episode) for flag in found["flags"]] == ["duplicate"]


def test_a_cut_video_is_flagged_and_an_unreadable_path_spoils_nothing_else(clean, tmp_path):
    shutil.copytree(clean, cut := tmp_path / "cut")
    (path,) = cut.rglob("*.mp4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    found = quality(cut, tmp_path / "absent")
    assert [flag["name"] for flag in found["episodes"][0]["flags"]] == ["video"]
    assert "does not exist" in found["errors"][0]["message"]
    assert wsp("quality", tmp_path / "absent").returncode == 2


def test_public_datasets_are_measured():
    found = quality(shared("lerobot"))["episodes"]
    assert [episode["id"] for episode in found] == [
        "v21_starvla/2",
        *(f"v30_reachy2/{n}" for n in range(3)),
    ]
    assert np.isfinite([episode["measures"]["sparc"] for episode in found]).all()
    assert (found[0]["flags"], found[0]["measures"]["video_lag_s"]) == ([], 0.1)
    assert "observation.image, as its pictures are not there" in found[1]["not_checked"]


def test_the_empty_bins_become_a_queue_that_the_console_reads(tmp_path):
    done = wsp("quality", ROOT / "bags/sample", "--write-queue", tmp_path / "next.txt", "--json")
    (task,) = done.json["summary"]["coverage"]
    assert (task["filled"], len(task["objects"])) == (2, 2)
    assert "stack_blocks_two__000000" not in task["next"]
    listed = wsp("takes", tmp_path, "--summary", "--queue", tmp_path / "next.txt", "--json")
    assert listed.json["queue"]["total"] == len(task["next"]) > 10
