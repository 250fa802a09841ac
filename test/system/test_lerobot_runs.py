"""The slow runs of `wsp export lerobot`: with workers, drawn again, killed, and read by LeRobot."""

import json
import os
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest

from support import datasets
from support.commands import wsp
from support.product import ROOT, Running, command_line, wait_until
from wsp_data.export.lerobot.reader import StoredDataset

SAMPLE = ROOT / "bags" / "sample"
HEAD = "observation.images.head_camera"
LENGTHS = [5 + (n * 37) % 60 for n in range(24)]


def export(*arguments, out, status=0):
    done = wsp("export", "lerobot", *arguments, "--out", out, "--json")
    assert done.returncode == status, done.stderr
    return done.json


def load(root, name):
    return json.loads((root / "meta" / name).read_text())


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    return datasets.write_numbered_episodes(tmp_path_factory.mktemp("e") / "count/clean", LENGTHS)


@pytest.fixture(scope="module")
def many(episodes, tmp_path_factory):
    export(episodes, "--workers", 2, out=(out := tmp_path_factory.mktemp("many")))
    return out


@pytest.mark.skipif("LEROBOT_PYTHON" not in os.environ, reason="LEROBOT_PYTHON names no LeRobot")
def test_lerobot_itself_gives_the_right_frame_for_each_row(many):
    line = [
        os.environ["LEROBOT_PYTHON"],
        "-I",
        ROOT / "test/support/load_with_lerobot.py",
        many,
    ]
    found = json.loads(
        subprocess.check_output(line, env={"HF_HUB_OFFLINE": "1", "HOME": str(many.parent)})
    )
    assert len(found) > 100
    for number, state, action, task in found:
        assert (state, action, task) == (number, number + 1, f"Task {number // 100 % 3}")


def test_a_killed_append_leaves_the_dataset_whole_and_a_rerun_finishes_it(episodes, many, tmp_path):
    export(episodes / "data/episode0.hdf5", out=tmp_path)
    with Running(command_line("export", "lerobot", episodes, "--out", tmp_path)) as appending:
        wait_until(
            lambda: any(tmp_path.glob(".pending/meta/wsp/episode_000002.json")), "two episodes"
        )
        appending.process.kill()
        appending.wait()
    assert wsp("verify", tmp_path).returncode == 0
    result = export(episodes, out=tmp_path)
    assert result["episodes"] == 24 and len(result["skipped"]) >= 3
    assert datasets.table(tmp_path) == datasets.table(many)
    assert load(tmp_path, "stats.json") == load(many, "stats.json")


@pytest.mark.parametrize("fps", ["30", "50/3"])
def test_frames_and_cameras_that_the_bag_lacks_are_rendered_and_verified(tmp_path, fps):
    flags = (
        "--fps",
        fps,
        "--cameras",
        "left_camera,head_camera",
        "--size",
        "64x48",
        "--convention",
        "next_target",
    )
    export(SAMPLE, *flags, "--codec", "av1", "--crf", 10, "--format", "v2.1", out=tmp_path)
    assert load(tmp_path, "info.json")["fps"] == float(Fraction(fps))
    path = tmp_path / "videos/chunk-000/observation.images.left_camera/episode_000000.mp4"
    with av.open(str(path)) as video:
        stream = video.streams.video[0]
        assert (stream.average_rate, stream.codec_context.codec.canonical_name) == (
            Fraction(fps),
            "av1",
        )
    rows, pictures = (
        datasets.table(tmp_path),
        np.array(datasets.frames(str(path).replace("left_camera", "head_camera")), dtype=int),
    )
    assert rows["observation.state"][1:] == rows["action"][:-1]
    fastest = np.abs(np.diff(np.array(rows["action"])[:, :6], axis=0)).max(axis=1).argmax()
    assert (
        np.abs(np.diff(pictures[fastest - 1 : fastest + 3], axis=0)).max(axis=(1, 2, 3)).min() > 30
    )
    verified = wsp("verify", tmp_path, "--json").json
    assert (verified["problems"], verified["without_source"], verified["frames"]) == (
        [],
        [],
        2 * len(pictures),
    )
    assert StoredDataset(tmp_path).summary()["problems"] == []
