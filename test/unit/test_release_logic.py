"""Building, growing and verifying a release, in a scene with no physics."""

import json
import shutil
from functools import partial

import numpy as np
import pytest

from support.commands import wsp
from support.product import ROOT
from support.recorded import RELEASE
from support.retiming import NarrowScene, contents, reaching_in_turn
from wsp.jobs.runner import RunnerOptions
from wsp.releases import builder, qualification, retiming, videos
from wsp.releases.demonstrations import ExpertEpisode
from wsp.releases.options import ReleaseOptions
from wsp.releases.verification import verify_release
from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_core.retiming.schedule import retime
from wsp_data.export.releases import card, folder
from wsp_data.export.releases.controls_file import save_controls
from wsp_sim.rendering import vulkan

TASK = ("release", "--task", "stack_blocks_two", "--scenes", 1, "--seed", 3, "--workers", 1)
TWO = (*TASK, "--episodes", 2, "--bins", 2, "--no-video", "--json")
HERE = RunnerOptions(workers=1)


@pytest.fixture(scope="module", autouse=True)
def _no_physics_and_no_plot():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(qualification, "scene_of", NarrowScene)
        patch.setattr(retiming, "open_demonstration", reaching_in_turn)
        patch.setattr(retiming, "order_of", lambda source: ())
        patch.setattr(card, "write_plot", lambda release, path: path.touch())
        yield


def build(out, quotas, **changes):
    options = {"task": "stack_blocks_two", "scenes": 2, "no_video": True} | changes
    return builder.build_release(ReleaseOptions(out=out, quotas=quotas, **options), HERE)


def problems(root):
    return verify_release(root, HERE, Settings(), quick=True).problems


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return wsp(*TWO, "--out", tmp_path_factory.mktemp("release")).json


@pytest.fixture(scope="module")
def root(made):
    return ROOT / made["folder"]


def test_the_card_and_the_tables_of_an_old_release_are_written_the_same_today():
    release = folder.read_release(RELEASE)
    instruction = json.loads((RELEASE / "meta/wsp/episode_000000.json").read_text())["instruction"]
    texts = folder.derived_texts(release) | {"README.md": card.card_text(release, instruction)}
    assert texts == {name: (RELEASE / name).read_text() for name in texts}
    assert problems(RELEASE) == []


def test_a_bin_whose_episodes_all_collide_gives_up_after_its_attempts(tmp_path):
    release = build(tmp_path, [1, 0, 0, 0, 2, 0, 0, 0, 1], attempts=2)
    assert release.shortfall == [0, 0, 0, 0, 2, 0, 0, 0, 0]
    assert [(t.bin(9), t.reasons[0].check) for t in release.rejections] == [
        (4, "arms_collided")
    ] * 4
    assert sorted(t.proposal for t in release.episodes + release.rejections) == list(range(6))
    assert problems(tmp_path) == ["bin 4 has 0 episodes, and its quota is 2"]


def test_an_interrupted_release_plays_nothing_twice(root, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(builder, "_assemble", interrupt)
        assert wsp(*TWO, "--out", tmp_path).returncode == 130
    assert "is unfinished" in problems(tmp_path)[0]
    monkeypatch.setattr(qualification, "scene_of", interrupt)
    assert wsp(*TWO, "--out", tmp_path).returncode == 0
    assert (tmp_path / "SHA256SUMS").read_text() == (root / "SHA256SUMS").read_text()


def test_growing_reuses_what_qualified_and_leaves_the_earlier_release_alone(made, root, tmp_path):
    before = contents(root)
    done = wsp(*TASK, "--quotas", "2,1", "--no-video", "--from", root, "--out", tmp_path, "--json")
    assert (done.returncode, done.json["bin_counts"], done.json["reused"]) == (0, [2, 1], 2)
    assert set(made["control_hashes"]) < set(done.json["control_hashes"])
    again = wsp(*TWO, "--out", root)
    assert (again.returncode, again.json) == (0, made)
    assert "--from" in wsp(*TWO, "--seed", 4, "--out", root).json["error"]
    assert contents(root) == before


def test_growing_draws_only_the_new_episodes(tmp_path, monkeypatch):
    drawn = []

    def cameras_of(controls, frames, pictures, settings):
        drawn.append(controls.sha256())
        gray = np.full((16, 16, 3), 50 * len(drawn), np.uint8)
        return {"head_camera": partial(iter, [gray] * len(frames))}, {"head_camera": {}}

    monkeypatch.setattr(videos, "cameras_of", cameras_of)
    for module in (builder, videos):
        monkeypatch.setattr(module, "prepare_device", lambda settings: "")
    (old,) = build(tmp_path / "old", [1, 0], no_video=False).episodes
    grown = build(tmp_path / "new", [1, 1], no_video=False, earlier=tmp_path / "old")
    hashes = [trial.control_sha256 for trial in grown.episodes]
    assert sorted(drawn) == sorted(hashes) and problems(tmp_path / "new") == []
    (before,), after = (sorted(tmp_path.glob(f"{name}/videos/**/*.mp4")) for name in ("old", "new"))
    assert after[hashes.index(old.control_sha256)].read_bytes() == before.read_bytes()


def test_the_test_frame_gets_the_time_that_the_settings_allow(tmp_path, monkeypatch):
    def prepare(*, software, deadline_s, anew):
        raise WspError(f"no frame within {deadline_s:g} s")

    monkeypatch.setattr(vulkan, "prepare", prepare)
    with pytest.raises(WspError, match="within 123 s"):
        build(tmp_path, [1], no_video=False, settings=Settings(render_timeout=123))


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
        (copy / "SHA256SUMS").write_text(folder.sums_text(copy))
    assert words in " ".join(problems(copy))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--task", "put_object_cabinett"), "did you mean put_object_cabinet"),
        (("--bins", 0), "bins cannot be 0"),
        (("--quotas", "1,2"), "3 episodes in 2 bins"),
        (("--quotas", "0,0"), "write counts"),
        (("--size", "63x48"), "even numbers"),
        (("--seed", -1), "0 or more"),
        (("--from", ROOT / "docs"), "not a finished release"),
        (("--out", ROOT / "docs"), "is no release"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(tmp_path, flags, words):
    done = wsp(*TWO, "--out", tmp_path / "out", *flags)
    assert done.returncode == 2 and words in done.json["error"]
    assert not (tmp_path / "out").exists()


def test_qualify_tells_a_rejection_from_a_changed_file_and_from_an_unreadable_one(tmp_path):
    source = reaching_in_turn(ExpertEpisode("stack_blocks_two", 0))
    for name, delta_ticks in (("apart", 120), ("changed", 120), ("together", 0)):
        save_controls(retime(source, delta_ticks), tmp_path / f"{name}.npz")
    np.savez(tmp_path / "changed.npz", **dict(np.load(tmp_path / "changed.npz")) | {"sha256": "0"})
    done = wsp("qualify", tmp_path, "--workers", 1, "--json")
    checks = [[reason["check"] for reason in row["reasons"]] for row in done.json["results"]]
    assert (done.returncode, checks) == (1, [[], ["hash"], ["arms_collided"]])
    done = wsp("qualify", tmp_path / "apart.npz", tmp_path / "none.npz", "--workers", 1)
    assert (done.returncode, done.stdout) == (2, f"QUALIFIED: {tmp_path / 'apart.npz'}\n")
    assert "wsp: cannot read" in done.stderr
