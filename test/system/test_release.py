"""`wsp release`, `wsp retime`, `wsp qualify`, and `wsp verify` on a release."""

import csv
import json
import os
import shutil
import subprocess
from importlib.util import find_spec

import numpy as np
import pytest

from support import datasets
from support.cluster import busy_workers, two_nodes
from support.product import ROOT, Running, command_line, wait_until, wsp
from wsp.cli.main import run
from wsp.jobs.runner import Runner
from wsp.releases.verification import check_release
from wsp_data.export.releases.folder import sums_text

TASK = ("release", "--task", "put_object_cabinet", "--scenes", 1, "--seed", 3, "--json")
TWO = (*TASK, "--episodes", 2, "--bins", 2, "--no-video")
NO_VULKAN = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES", "XDG_CACHE_HOME"), os.devnull)


@pytest.fixture
def here(capsys):
    """Runs a command in this process, which saves starting one."""

    def command(*arguments):
        status = run([*map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return command


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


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
    assert "is unfinished" in check_release(tmp_path, None, quick=True, software=False).problems[0]
    with Running(line) as second:

        def workers():
            return [p for p in second.descendants() if "spawn_main" in " ".join(p.cmdline())]

        wait_until(
            lambda: len(list(tmp_path.glob(".unfinished-release/*.npz"))) > 1, "frozen controls"
        )
        wait_until(workers, "a worker")[0].kill()
        assert second.wait() == 0, second.output
    assert (tmp_path / "SHA256SUMS").read_text() == (root / "SHA256SUMS").read_text()


@pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")
def test_two_ray_nodes_give_the_same_files_despite_a_death(root, tmp_path):
    with two_nodes() as (address, env):
        line = command_line(*TWO, "--ray", address, "--out", tmp_path)
        process = subprocess.Popen(line, stdout=subprocess.PIPE, env=os.environ | env)
        wait_until(lambda: any(tmp_path.glob(".unfinished-release/*.json")), "a source")
        wait_until(busy_workers, "a worker")[0].kill()
        assert json.loads(process.communicate(timeout=240)[0])["bin_counts"] == [1, 1]
    assert (tmp_path / "SHA256SUMS").read_text() == (root / "SHA256SUMS").read_text()


def test_growing_reuses_what_qualified_and_leaves_the_earlier_release_alone(
    made, root, tmp_path, here
):
    before = contents(root)
    status, grown = here(*TASK, "--quotas", "2,1", "--no-video", "--from", root, "--out", tmp_path)
    assert (status, grown["bin_counts"], grown["reused"]) == (0, [2, 1], 2)
    assert set(made["control_hashes"]) < set(grown["control_hashes"])
    assert here(*TWO, "--out", root) == (0, made)
    assert "--from" in here(*TWO, "--seed", 4, "--out", root)[1]["error"]
    assert "never changes" in here("export", "lerobot", ROOT / "bags", "--out", root)[1]["error"]
    assert here("export", "task3", root, "--out", tmp_path / "task3")[1]["takes"] == []
    assert contents(root) == before


@pytest.fixture(scope="module")
def filmed(root, tmp_path_factory):
    out = tmp_path_factory.mktemp("filmed")
    done = wsp(*TASK, "--quotas", "0,1", "--size", "64x48", "--from", root, "--out", out)
    assert done.returncode == 0, done.stderr
    return out


def test_verify_plays_each_episode_again_and_compares_its_pictures(filmed, here):
    (episode,) = rows(filmed / "meta/episodes.jsonl")
    pictures = datasets.frames(next(filmed.glob("videos/*head_camera/*/*.mp4")))
    first, last = (
        np.argwhere(p[..., 0] > 3.0 * p[..., 1] + 40)[:, 1].mean()
        for p in pictures[:: len(pictures) - 1]
    )
    assert first > 46 and 26 < last < 40  # The red block goes from the right to the middle.
    found = wsp("verify", filmed, "--workers", 2, "--json").json
    assert (found["problems"], found["without_source"]) == ([], [])
    assert (found["frames"], found["replayed"]) == (3 * episode["length"], 2)  # One is a donor.
    assert here("inspect", filmed)[1]["problems"] == []


@pytest.mark.skipif("LEROBOT_PYTHON" not in os.environ, reason="LEROBOT_PYTHON names no LeRobot")
def test_lerobot_itself_loads_a_release(filmed, tmp_path):
    script = (
        "import sys; from lerobot.datasets import LeRobotDataset as D;"
        "d = D('local/test', root=sys.argv[1], video_backend='pyav'); item = d[len(d) - 1];"
        "print(len(d), *(list(item[key].shape) for key in d.meta.camera_keys))"
    )
    line = [os.environ["LEROBOT_PYTHON"], "-I", "-c", script, filmed]
    said = subprocess.check_output(line, env={"HF_HUB_OFFLINE": "1", "HOME": tmp_path}, text=True)
    assert said.strip() == f"{len(datasets.table(filmed)['index'])}" + " [3, 48, 64]" * 3


def swap(first, second):
    data = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(data)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("change", "new_sums", "words"),
    [
        (lambda r: edit(r / "README.md", "derived", "human"), False, "README.md has changed"),
        (lambda r: (r / "notes.txt").touch(), False, "notes.txt is not in SHA256SUMS"),
        (lambda r: (r / "SHA256SUMS").unlink(), False, "SHA256SUMS is missing"),
        (lambda r: edit(r / "meta/lineage.jsonl", "{", "["), True, "are damaged"),
        (lambda r: edit(r / "meta/deltas.csv", "-", ""), True, "deltas.csv does not agree"),
        (lambda r: edit(r / "meta/lineage.jsonl", "derived", "human"), True, "not that of its"),
        (lambda r: edit(r / "meta/provenance.json", "   1,", "   2,"), True, "its quota is 2"),
        (lambda r: swap(*r.glob("controls/*")), True, "controls that were hashed"),
        (lambda r: swap(*r.glob("data/*/*")), True, "state does not follow from its controls"),
    ],
)
def test_verify_finds_a_change_even_behind_new_sums(root, tmp_path, change, new_sums, words):
    change(copy := shutil.copytree(root, tmp_path / "copy"))
    if new_sums:
        (copy / "SHA256SUMS").write_text(sums_text(copy))
    assert words in " ".join(check_release(copy, Runner(1), quick=True, software=False).problems)


def test_a_bin_that_cannot_be_filled_is_a_shortfall_and_its_rejections_are_kept(tmp_path, here):
    gates = (ROOT / "config/gates.yaml").read_text().replace("wait_s: 60", "wait_s: 0.1")
    (tmp_path / "gates.yaml").write_text(gates)
    flags = ("--quotas", "1,0,0", "--attempts", 2, "--gates", tmp_path / "gates.yaml", "--no-video")
    status, found = here(*TASK, *flags, "--out", tmp_path / "out")
    assert (status, found["shortfall"], found["control_hashes"]) == (1, [1, 0, 0], [])
    kept = rows(tmp_path / "out/meta/rejections.jsonl")
    assert [row["reasons"][0]["check"] for row in kept] == ["waited_too_long"] * 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--task", "put_object_cabinett"), "did you mean put_object_cabinet"),
        (("--bins", 0), "bins cannot be 0"),
        (("--quotas", "1,2"), "3 episodes in 2 bins"),
        (("--seed", -1), "0 or more"),
        (("--from", ROOT / "docs"), "not a finished release"),
        (("--out", ROOT / "docs"), "is no release"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(tmp_path, here, flags, words):
    status, found = here(*TWO, "--out", tmp_path / "out", *flags)
    assert status == 2 and words in found["error"] and not (tmp_path / "out").exists()


def test_any_two_armed_episode_is_retimed_and_an_ordinary_take_is_qualified(tmp_path, here):
    sample, out = ROOT / "bags/sample", tmp_path / "a.npz"
    status, found = here("qualify", sample)
    assert (status, found["results"][0]["source_type"]) == (0, "scripted")
    status, found = here("retime", sample, "--u", 0.5, "--out", out)
    assert (status, found["reasons"][0]["check"]) == (1, "empty_lane")

    episode = datasets.write_numbered_episodes(tmp_path / "count/clean", [5]) / "data/episode0.hdf5"
    status, found = here("retime", episode, "--delta", -0.101, "--out", out)
    assert (status, found["delta_ticks"], found["u"]) == (0, -25, 35 / 120)
    assert "not from a built-in task" in here("qualify", out)[1]["errors"][0]["message"]
