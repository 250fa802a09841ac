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
from support.lerobot_exports import export, load
from support.product import ROOT, Running, command_line

SAMPLE = ROOT / "bags" / "sample"


@pytest.fixture(scope="module")
def many(numbered_episodes, tmp_path_factory):
    export(numbered_episodes, workers=2, out=(out := tmp_path_factory.mktemp("many")))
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


@pytest.mark.skipif("LEROBOT_PYTHON" not in os.environ, reason="LEROBOT_PYTHON names no LeRobot")
@pytest.mark.parametrize("codec", ["av1", "h264"])
def test_lerobot_itself_merges_an_export_with_its_own_recording_and_deletes_from_it(
    tmp_path, codec
):
    episodes = datasets.write_numbered_episodes(tmp_path / "a/b", [9, 21, 2, 15])
    export(episodes, "--fps", 25, "--codec", codec, out=tmp_path / "ours")
    line = [
        os.environ["LEROBOT_PYTHON"],
        "-I",
        ROOT / "test/support/edit_with_lerobot.py",
        tmp_path,
        codec,
    ]
    output = subprocess.check_output(line, env={"HF_HUB_OFFLINE": "1", "HOME": str(tmp_path)})
    found = json.loads(output.splitlines()[-1])
    assert [len(rows) for rows in found.values()] == [64, 94, 94, 34, 64]
    for name, rows in found.items():
        assert [state for state, _ in rows] == [shown for _, shown in rows]
        assert wsp("inspect", tmp_path / name, "--json").json["problems"] == []


def test_a_killed_append_leaves_the_dataset_whole_and_a_rerun_finishes_it(
    numbered_episodes, many, tmp_path
):
    export(numbered_episodes / "data/episode0.hdf5", out=tmp_path)
    second = tmp_path / ".pending/meta/wsp/episode_000002.json"
    with Running(command_line("export", "lerobot", numbered_episodes, "--out", tmp_path)) as append:
        append.kill_when(second.exists, "two more episodes")
    assert wsp("verify", tmp_path).returncode == 0
    result = export(numbered_episodes, out=tmp_path)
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
    assert wsp("inspect", tmp_path, "--json").json["problems"] == []
