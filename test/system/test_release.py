"""`wsp release` with real workers, kills, Ray and video, and `wsp verify` on the result."""

import csv
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from support import commands, datasets
from support.cluster import busy_workers, two_nodes
from support.product import ROOT, Running, arguments_of, command_line, wait_until, wsp

TASK = ("release", "--task", "put_object_cabinet", "--scenes", 1, "--seed", 3, "--json")
TWO = (*TASK, "--episodes", 2, "--bins", 2, "--no-video")
NO_VULKAN = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES", "XDG_CACHE_HOME"), os.devnull)


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    done = wsp(*TWO, "--workers", 1, "--out", tmp_path_factory.mktemp("release"), env=NO_VULKAN)
    assert done.returncode == 0, done.stderr
    return done.json


@pytest.fixture(scope="module")
def root(made):
    return ROOT / made["folder"]


def test_a_release_has_its_quotas_and_rows_that_are_its_controls(made, root):
    episodes, table = rows(root / "meta/episodes.jsonl"), datasets.table(root)
    assert made["bin_counts"] == [1, 1] and len(table["index"]) == made["frames"]
    assert made["control_hashes"] == [episode["control_sha256"] for episode in episodes]
    assert {(e["source_type"], e["bin"], e["wait_s"] > 0) for e in episodes} >= {
        ("derived", 0, True)
    }
    for row in csv.DictReader((root / "meta/deltas.csv").open()):
        delta_s, t_a_s, t_b_s = (float(row[key]) for key in ("delta_s", "t_a_s", "t_b_s"))
        assert float(row["u"]) == pytest.approx((delta_s + t_b_s) / (t_a_s + t_b_s))

    targets = np.load(root / f"controls/{made['control_hashes'][0]}.npz")["positions"][::15]
    targets[:, [6, 13]] /= 0.044
    state, action = (table[key][: len(targets)] for key in ("observation.state", "action"))
    assert np.array(state) == pytest.approx(targets, abs=1e-6)
    assert action == [*state[1:], state[-1]] and table["timestamp"][50] == pytest.approx(3)
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=root, check=True)
    assert "2 simulated episodes" in (root / "README.md").read_text()


def test_two_workers_give_the_same_files_despite_an_interruption_and_a_death(root, tmp_path):
    line = command_line(*TWO, "--workers", 2, "--out", tmp_path)
    with Running(line) as first:
        wait_until(lambda: any(tmp_path.glob(".unfinished-release/*.json")), "a source")
        assert first.interrupt() == 130
    assert "is unfinished" in commands.wsp("verify", tmp_path, "--json").json["problems"][0]
    with Running(line) as second:

        def workers():
            return [p for p in second.descendants() if "spawn_main" in " ".join(arguments_of(p))]

        wait_until(
            lambda: len(list(tmp_path.glob(".unfinished-release/*.npz"))) > 1, "frozen controls"
        )
        wait_until(workers, "a worker")[0].kill()
        assert second.wait() == 0, second.output
    assert (tmp_path / "SHA256SUMS").read_text() == (root / "SHA256SUMS").read_text()


_LOGGING_JOBS = """
import logging, sys
from pathlib import Path
from wsp.jobs.runner import Runner
from wsp.settings.logs import show_logs

def job(path):
    logging.getLogger("wsp.test").info(f"opening {path}")
    Path(path).read_text()

show_logs()
try:
    with Runner(ray=sys.argv[1]) as runner:
        runner.one(job, "100%s missing")
except OSError as error:
    print(error)
"""


@pytest.fixture(scope="class")
def cluster():
    with two_nodes() as (address, env):
        yield address, os.environ | env


@pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")
class TestOnRay:
    def test_two_nodes_give_the_same_files_despite_a_death(self, root, cluster, tmp_path):
        address, env = cluster
        line = command_line(*TWO, "--ray", address, "--out", tmp_path)
        process = subprocess.Popen(line, stdout=subprocess.PIPE, env=env)
        wait_until(lambda: any(tmp_path.glob(".unfinished-release/*.json")), "a source")
        wait_until(busy_workers, "a worker")[0].kill()
        assert json.loads(process.communicate(timeout=240)[0])["bin_counts"] == [1, 1]
        assert (tmp_path / "SHA256SUMS").read_text() == (root / "SHA256SUMS").read_text()

    def test_a_jobs_log_and_its_error_reach_the_command(self, cluster):
        address, env = cluster
        line = [sys.executable, "-c", _LOGGING_JOBS, address]
        done = subprocess.run(line, env=env, capture_output=True, text=True, check=True)
        assert done.stderr.splitlines().count("wsp: opening 100%s missing") == 1
        assert done.stdout == "[Errno 2] No such file or directory: '100%s missing'\n"


@pytest.fixture(scope="module")
def with_video(root, tmp_path_factory):
    out = tmp_path_factory.mktemp("with_video")
    flags = ("--quotas", "0,1", "--size", "64x48", "--workers", 1, "--from", root, "--out", out)
    done = commands.wsp(*TASK, *flags)
    assert done.returncode == 0, done.stderr
    return out


def test_verify_plays_each_episode_again_and_compares_its_pictures(with_video):
    (episode,) = rows(with_video / "meta/episodes.jsonl")
    pictures = datasets.frames(next(with_video.glob("videos/*head_camera/*/*.mp4")))
    first, last = (
        np.argwhere(p[..., 0] > 3.0 * p[..., 1] + 40)[:, 1].mean()
        for p in pictures[:: len(pictures) - 1]
    )
    assert first > 46 and 26 < last < 40  # The red block goes from the right to the middle.
    found = commands.wsp("verify", with_video, "--workers", 2, "--json").json
    assert (found["problems"], found["without_source"]) == ([], [])
    assert (found["frames"], found["replayed"]) == (3 * episode["length"], 2)  # One is a donor.
    assert commands.wsp("inspect", with_video, "--json").json["problems"] == []


@pytest.mark.skipif("LEROBOT_PYTHON" not in os.environ, reason="LEROBOT_PYTHON names no LeRobot")
def test_lerobot_itself_loads_a_release(with_video, tmp_path):
    script = (
        "import sys; from lerobot.datasets import LeRobotDataset as D;"
        "d = D('local/test', root=sys.argv[1], video_backend='pyav'); item = d[len(d) - 1];"
        "print(len(d), *(list(item[key].shape) for key in d.meta.camera_keys))"
    )
    line = [os.environ["LEROBOT_PYTHON"], "-I", "-c", script, with_video]
    printed = subprocess.check_output(
        line, env={"HF_HUB_OFFLINE": "1", "HOME": tmp_path}, text=True
    )
    assert printed.strip() == f"{len(datasets.table(with_video)['index'])}" + " [3, 48, 64]" * 3


def test_new_scenes_are_the_same_on_two_workers_and_each_has_its_look(tmp_path):
    line = ("augment", ROOT / "bags/sample", "--episodes", 2, "--fps", 2, "--json")
    alone = commands.wsp(*line, "--no-video", "--workers", 1, "--out", tmp_path / "alone")
    drawn = ("--size", "64x48", "--randomize", "all", "--object-poses")
    done = wsp(*line, *drawn, "--workers", 2, "--out", out := tmp_path / "drawn")
    assert done.json["control_hashes"] == alone.json["control_hashes"], done.stderr
    looks = [json.loads(p.read_text())["provenance"]["look"] for p in out.glob("meta/wsp/epi*")]
    assert looks[0]["surfaces"] != looks[1]["surfaces"]
    found = commands.wsp("verify", out, "--workers", 1, "--json").json
    assert (found["problems"], found["frames"]) == ([], 3 * done.json["frames"])
    if "LEROBOT_PYTHON" in os.environ:
        test_lerobot_itself_loads_a_release(out, tmp_path)
