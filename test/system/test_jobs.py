"""The job runner, and the commands that share it."""

import json
import os

import pytest

from support import datasets, jobs
from support.commands import wsp
from support.product import ROOT, digest
from wsp.jobs.runner import Runner
from wsp_core.errors import WspError


def test_results_come_in_the_order_asked_and_not_as_they_finish(tmp_path):
    with Runner(2) as runner:
        items = [(tmp_path, number) for number in range(4)]
        numbers, pids = zip(*runner.map(jobs.finish_after_the_next, items, "job"), strict=True)
    assert numbers == (0, 1, 2, 3) and len(set(pids) - {os.getpid()}) == 2


def test_a_job_that_kills_every_worker_is_an_error_and_not_a_loop():
    found = []
    with pytest.raises(WspError, match="a worker died 4 times"), Runner(2) as runner:
        for number in runner.map(jobs.die_on_three, range(6), "job"):
            found.append(number)
    assert found == [0, 1, 2]


def test_a_worker_that_dies_halfway_through_its_answer_is_replaced(tmp_path):
    (tmp_path / "b").touch()
    with Runner(2) as runner:
        names = runner.map(jobs.die_once_while_answering, [tmp_path / "b", tmp_path / "a"], "job")
        assert list(names) == ["b", "a"]


def test_a_dataset_is_the_same_from_one_worker_and_from_two(tmp_path):
    episodes = datasets.write_numbered_episodes(tmp_path / "count/clean", [40, 4, 9, 6])
    (episodes / "data/episode2.hdf5").write_text("damaged")
    found = []
    for workers in (1, 2):
        out = tmp_path / str(workers)
        done = wsp("export", "lerobot", episodes, "--out", out, "--workers", workers, "--json")
        assert (done.json["episodes"], len(done.json["errors"])) == (3, 1)
        found.append(digest(out / "meta/wsp"))
    assert found[0] == found[1]


def test_workers_share_the_cameras_of_a_render(tmp_path):
    flags = ("--camera", "left_camera,head_camera", "--size", "32x24", "--workers", 2, "--json")
    done = wsp("render", ROOT / "bags/sample", "--out", tmp_path / "out", *flags)
    assert done.json["files"] == ["head_camera.mp4", "left_camera.mp4", "render.json"]
    cameras = json.loads((tmp_path / "out/render.json").read_text())["cameras"]
    assert [(c["name"], len(c["optical_poses"])) for c in cameras] == [
        ("left_camera", 74),
        ("head_camera", 74),
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
