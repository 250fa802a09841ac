"""The flow score, on small videos of a pattern that slides at a known speed."""

import json

import cv2
import numpy as np
import pytest

from support import datasets
from support.commands import wsp
from wsp.jobs.runner import RunnerOptions
from wsp.workflows.scoring import ScoreOptions, score_submission
from wsp_core.errors import WspError
from wsp_data.scoring.flow import farneback
from wsp_data.scoring.pair import score_pair, window_starts
from wsp_data.scoring.submission import plan_jobs

FRAMES = 5


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    noise = np.random.default_rng(0).integers(0, 255, (15, 25, 3), np.uint8)
    pattern = cv2.resize(noise, (200, 120), interpolation=cv2.INTER_CUBIC)
    for name, px_a_frame in (("true", 2), ("half", 1), ("frozen", 0)):
        pictures = [pattern[:, n * px_a_frame :][:, :160].copy() for n in range(FRAMES)]
        datasets.write_video(folder / f"{name}.mp4", pictures, 10)
    for name, fps in (("long.mp4", 10), ("fast.mp4", 30)):
        datasets.write_video(folder / name, map(datasets.numbered, range(10)), fps)
    return folder


def write_lists(folder, *rows):
    """The references and the submission, for rows of an id and a candidate."""
    references, submission = [], []
    for name, video in rows:
        row = {"sample_id": name, "task_id": "task3"}
        references.append(row | {"reference_video": "true.mp4", "source_type": name[0]})
        submission.append(row | {"videos": {"candidate": video}})
    for name, lines in (("references", references), ("submission", submission)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "references.jsonl", folder / "submission.jsonl"


def test_windows():
    assert [window_starts(n) for n in (1, 2, 10, 15, 17)] == [[], [0], [0], [0, 5], [0, 5, 7]]


@pytest.mark.parametrize(("name", "expected"), [("true", 100), ("half", 50), ("frozen", 0)])
def test_the_score_is_the_share_of_the_true_motion_that_was_shown(videos, name, expected):
    scored = score_pair(videos / "true.mp4", videos / f"{name}.mp4", None, farneback)
    assert scored.score == pytest.approx(expected, abs=3)
    assert scored.windows[0]["reference_rms_px"] == pytest.approx(4, abs=0.2)


def test_sources_weigh_the_same_and_a_row_that_fails_scores_nothing(videos, tmp_path):
    lists = write_lists(tmp_path, ("a1", "true.mp4"), ("a2", "true.mp4"), ("b1", "true.mp4"))
    for name in ("a1", "a2", "b1"):
        np.savez(tmp_path / f"{name}.masks.npz", masks=np.full((FRAMES, 4, 4), name != "b1"))
    options = ScoreOptions(masks=str(tmp_path), picture=tmp_path / "pictures")
    found = score_submission(*lists, options, RunnerOptions(workers=1), (videos, videos))
    assert (found.score, found.row_mean) == pytest.approx((50, 200 / 3))
    assert found.by_source == {"a": {"score": 100, "rows": 2}, "b": {"score": 0, "rows": 1}}
    assert sorted(path.name for path in options.picture.iterdir()) == ["a1.png", "a2.png"]

    flags = ("--references", lists[0], "--submission", lists[1], "--masks", tmp_path)
    done = wsp(
        "score", *flags, "--reference-root", videos, "--submission-root", videos, "--workers=1"
    )
    assert done.returncode == 1 and done.stdout.startswith("b1: the masks are empty from 0.0 s")
    assert "a: 100.00 over 2 rows\nb: 0.00 over 1 rows\nscore: 50.00 (farneback)" in done.stdout


def test_a_pair_needs_masks_or_the_word_full(videos):
    pair = ("score", "--reference", videos / "true.mp4", "--candidate", videos / "true.mp4")
    assert "this reference has no masks" in wsp(*pair).stderr
    assert "give --reference and --candidate" in wsp(*pair[:3]).stderr
    lines = wsp(*pair, "--masks", "full").stdout.splitlines()
    assert lines[:2] == ["   0.0 to   0.4 s  100.00", "score: 100.00 (farneback)"]


@pytest.mark.parametrize(
    ("video", "words"),
    [
        ("none.mp4", "does not exist"),
        ("../x.mp4", "outside"),
        ("long.mp4", "lasts 0.9 s: make it 0.4 s"),
        ("fast.mp4", "30.00 fps"),
    ],
)
def test_a_bad_candidate_stops_the_run(videos, tmp_path, video, words):
    with pytest.raises(WspError, match=words):
        plan_jobs(*write_lists(tmp_path, ("a", video)), (videos, videos), None)


def test_a_candidate_that_is_too_short_stops_the_run(videos, tmp_path):
    references, submission = write_lists(tmp_path, ("a", "true.mp4"))
    references.write_text(references.read_text().replace("true.mp4", "long.mp4"))
    with pytest.raises(WspError, match=r"lasts 0\.4 s: make it 0\.9 s"):
        plan_jobs(references, submission, (videos, videos), None)


def test_masks_of_another_length_are_refused(videos, tmp_path):
    np.savez(tmp_path / "m.npz", masks=np.ones((3, 4, 4), bool))
    with pytest.raises(WspError, match="x height x width"):
        score_pair(videos / "true.mp4", videos / "true.mp4", tmp_path / "m.npz", farneback)
