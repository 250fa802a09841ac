"""The flow score of whole videos, with the export's masks and with workers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import datasets
from support.commands import wsp
from support.product import ROOT, shared
from wsp_data.scoring.flow import farneback
from wsp_data.scoring.pair import score_pair


@pytest.mark.parametrize(("pair", "mask"), [("a", "top_half"), ("b", "full")])
def test_it_matches_the_official_evaluator(tmp_path, pair, mask):
    folder, masks = shared("score"), None
    reference = folder / f"{pair}_reference.mp4"
    if mask == "top_half":
        half = np.zeros((len(datasets.frames(reference)), 512, 512), bool)
        half[:, :256] = True
        np.savez_compressed(masks := tmp_path / "masks.npz", masks=half)
    expected = json.loads((folder / "expected.json").read_text())[pair][mask]
    scored = score_pair(reference, folder / f"{pair}_candidate.mp4", masks, farneback)
    assert scored.score == pytest.approx(expected, abs=0.05)


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    flags = ("--out", tmp_path_factory.mktemp("scored"), "--allow-scripted", "--masks", "--json")
    return Path(wsp("export", "task3", ROOT / "bags/sample", *flags).json["takes"][0])


def submit(folder, *rows):
    lines = [
        {"sample_id": name, "task_id": "task3", "videos": {"candidate": video}}
        for name, video in rows
    ]
    (folder / "submission.jsonl").write_text("\r\n".join(map(json.dumps, lines)), "utf-8-sig")
    return folder / "submission.jsonl"


def test_a_takes_own_video_scores_100_and_a_frozen_one_clearly_less(take, tmp_path):
    own = Path(shutil.copy(take / "teleoperation_raw.mp4", tmp_path / "own.mp4"))
    pictures = datasets.frames(own)
    datasets.write_video(tmp_path / "frozen.mp4", [pictures[0]] * len(pictures), 10)
    pair = ("--reference", take / "teleoperation_raw.mp4", "--candidate", tmp_path / "frozen.mp4")
    frozen = wsp("score", *pair, "--picture", tmp_path / "flow.png", "--json").json
    assert (
        frozen["score"] < 60 and "local estimate" in frozen["note"] and len(frozen["windows"]) > 3
    )
    marked = np.asarray(Image.open(tmp_path / "flow.png"))[:, 640:].astype(int)
    assert (marked[..., 0] - marked[..., 1] > 100).mean() > 0.005

    (row,) = map(json.loads, (take.parent / "references.jsonl").read_text().splitlines())
    rows = [row | {"sample_id": name, "source_type": name[0]} for name in ("a1", "a2", "b1")]
    (tmp_path / "references.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for name in ("a1", "a2", "b1"):
        shutil.copy(take.with_name(f"{take.name}.masks.npz"), tmp_path / f"{name}.masks.npz")
    submission = submit(tmp_path, ("a1", "own.mp4"), ("a2", "own.mp4"), ("b1", "frozen.mp4"))
    flags = ("--references", tmp_path / "references.jsonl", "--reference-root", take.parent)
    found = wsp("score", *flags, "--submission", submission, "--masks", tmp_path, "--json").json
    assert found["by_source"]["a"] == {"score": 100, "rows": 2}
    assert found["score"] == pytest.approx((100 + frozen["score"]) / 2)


def test_inputs_have_the_first_frame_and_timed_actions_and_no_video(take, tmp_path):
    assert wsp("export", "inputs", take.parent, "--out", tmp_path).returncode == 0
    row = json.loads((tmp_path / "inputs.jsonl").read_text())
    count = len(datasets.frames(take / "teleoperation_raw.mp4"))
    assert len(row["actions"]) == len(row["timestamps_sec"]) == count
    assert (row["horizon_sec"], row["sample_id"]) == ((count - 1) / 10, take.name)
    assert (tmp_path / row["first_frame"]).is_file() and not any(tmp_path.rglob("*.mp4"))
    assert "apart from them" in wsp("export", "inputs", take, "--out", take.parent / "in").stderr
