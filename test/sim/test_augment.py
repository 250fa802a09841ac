"""`wsp augment` with real physics, and releases of a user's own task and robot."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wsp
from support import commands, datasets
from support.product import ROOT
from support.solving import SOLUTIONS, Operator
from wsp.releases.qualification import qualify
from wsp_data.export.releases import folder
from wsp_data.export.releases.controls_file import load_controls

SAMPLE = ROOT / "bags/sample"
QUICK = ("--no-video", "--workers", 1, "--json")


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def problems(root, *flags):
    return commands.wsp("verify", root, "--workers", 1, "--json", *flags).json["problems"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    out = tmp_path_factory.mktemp("augmented")
    assert len(wsp.augment(SAMPLE, out, episodes=2, size=None, object_poses=True).trials) == 2
    return out


def test_one_take_solves_other_scenes_and_the_rows_show_it(root):
    table, episodes = datasets.table(root), rows(root / "meta/episodes.jsonl")
    assert table["timestamp"][10] == 1 and len({e["scene_seed"] for e in episodes}) == 2
    for episode in episodes:
        own = np.array(table["episode_index"]) == episode["episode_index"]
        poses = np.array(table["observation.environment_state"])[own].reshape(-1, 2, 7)
        starts = [episode["starts"][role][:2] for role in ("block1", "block2")]
        assert poses[0, :, :2] == pytest.approx(np.array(starts), abs=1e-3)
        assert poses[-1, 1, :3] - poses[-1, 0, :3] == pytest.approx([0, 0, 0.05], abs=0.015)
        state, action = (np.array(table[key])[own] for key in ("observation.state", "action"))
        assert (
            0.01 < np.abs(state[1:] - action[:-1]).max() < 0.3
        )  # A block keeps the fingers apart.
        assert {s["source"] for s in episode["segments"]} == {wsp.open(SAMPLE).summary().id}
    assert {e["source_type"] for e in episodes} == {"derived"} and problems(root) == []
    relayed = max((e["segments"] for e in episodes), key=len)
    assert [s["kind"] for s in relayed] == ["grasp", "relay", "grasp", "release"]
    assert relayed[0]["arms"] != relayed[-1]["arms"]
    assert json.loads((root / "meta/acceptance.json").read_text())["yield"]["tried"] == 2


def test_verify_finds_measured_rows_that_physics_does_not_give(root, tmp_path):
    copy, key = shutil.copytree(root, tmp_path / "copy"), "observation.state"
    table = pq.read_table(path := min(copy.glob("data/*/*")))
    shifted = pa.array((np.array(table[key].to_pylist()) + 0.01).tolist(), table[key].type)
    pq.write_table(table.set_column(table.column_names.index(key), key, shifted), path)
    (copy / "SHA256SUMS").write_text(folder.sums_text(copy))
    assert f"episode 0: its {key} is not what its controls give" in " ".join(problems(copy))


def test_an_episode_that_a_guard_would_change_is_rejected(root):
    controls = load_controls(min(root.glob("controls/*.npz")))
    placement = controls.about.placement
    slower = placement.model_copy(update={"limits": placement.limits | {"max_tool_speed_m_s": 0.1}})
    about = controls.about.model_copy(update={"placement": slower})
    (reason,) = qualify(replace(controls, about=about), None)[0].reasons
    assert reason.check == "guard" and "tool speed" in reason.message


def test_it_grows_at_another_rate_and_keeps_its_episodes(root, tmp_path):
    flags = ("--episodes", 3, "--from", root, "--fps", 30, "--fill-gaps", "--seed", 1)
    done = commands.wsp("augment", SAMPLE, *flags, "--out", tmp_path, *QUICK)
    assert (done.returncode, done.json["reused"], done.json["attempts"]) == (0, 2, 3)
    assert datasets.table(tmp_path)["timestamp"][30] == 1 and problems(tmp_path, "--quick") == []


def test_the_review_page_has_the_subtasks_of_a_take_that_stores_no_scene():
    ((_, episode),) = wsp.open(SAMPLE).review()
    assert [mark["label"] for mark in episode().marks if mark["tone"] == "subtask"] == [
        "Subtask 1, left: grasp block2",
        "Subtask 2, left: release block2 at block1",
    ]


def test_a_task_file_on_one_arm_needs_only_its_bag_and_verifies_anywhere(tmp_path, monkeypatch):
    files = shutil.copytree(ROOT / "config/tasks", tmp_path / "files")
    (task := files / "cup_on_saucer.yaml").write_text(task.read_text().replace("_on_s", "_to_s"))
    settings = {"embodiment": "panda", "cameras": "head_camera", "head_camera_size": "64x48"}
    with wsp.Session(task, bag_root=tmp_path / "bags", **settings) as session:
        SOLUTIONS["cup_on_saucer"](Operator.of(session), 0.8)
    shutil.rmtree(files)
    out, bags = tmp_path / "out", tmp_path / "bags"
    assert commands.wsp("augment", bags, "--episodes", 1, "--out", out, *QUICK).returncode == 0
    assert "`panda`" in (out / "README.md").read_text()
    retimed = ("--task", "cup_to_saucer", "--episodes", 1, "--out", tmp_path / "retimed")
    said = commands.wsp("release", "--sources", bags, *retimed, *QUICK).json["error"]
    assert "no second arm to shift (wsp augment takes one)" in said
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    assert problems(out) == []


def test_each_camera_keeps_its_own_size(tmp_path):
    wsp.augment(SAMPLE, tmp_path, episodes=1)
    features = json.loads((tmp_path / "meta/info.json").read_text())["features"]
    shapes = [feature["shape"] for feature in features.values() if feature["dtype"] == "video"]
    assert shapes == [[480, 640, 3], [240, 320, 3], [240, 320, 3]] and problems(tmp_path) == []


def test_stacking_is_retimed_with_the_upper_block_waiting_for_the_lower(tmp_path):
    flags = ("--task", "stack_blocks_two", "--sources", "stack_blocks_two__000001")
    done = commands.wsp("release", *flags, "--quotas", "1,0,0,0", "--out", tmp_path, *QUICK)
    assert (done.returncode, done.json["rejected"]) == (0, 0)
    assert rows(tmp_path / "meta/episodes.jsonl")[0]["wait_s"] > 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "Give either sources, or --expert"),
        ((SAMPLE, "handover_block__000000"), "choose one with --task"),
        ((SAMPLE, "--task", "handover_block"), "no source is a take of handover_block"),
        ((SAMPLE, "--fps", 500), "physics has 250 steps"),
        ((SAMPLE, "--randomize", "all"), "looks are for videos"),
        ((ROOT / "test/data/bags/steps",), "the task is not done at the end"),
    ],
)
def test_a_wrong_request_says_why(tmp_path, arguments, words):
    done = commands.wsp("augment", *arguments, "--episodes", 1, "--out", tmp_path, *QUICK)
    assert done.returncode == 2 and words in done.json["error"]
