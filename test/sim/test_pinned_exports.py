"""What data that an earlier wsp recorded exports as. Encoded video is not pinned."""

import json

import pytest

from support.commands import wsp
from support.pinned import answer, assert_unchanged, table
from support.recorded import CONTINUOUS, DATA, HUMANOID, ROBOT, STEPS

DATASETS = {
    "steps": (STEPS,),
    "steps_v21_measured": (STEPS, "--format", "v2.1", "--convention", "measured"),
    "steps_drawn_again": (STEPS, "--fps", "50/3", "--cameras", "head_camera"),
    "continuous": (CONTINUOUS,),
    "robot": (ROBOT,),
    "humanoid": (HUMANOID,),
}


def read(path, out, *unpinned):
    """Without the hashes of files, which depend on the encoders' versions."""
    text = path.read_text().replace(str(out), "FOLDER").replace(str(DATA), "FOLDER")
    left_out = {"sha256", "content_sha256", *unpinned}
    return json.loads(text, object_hook=lambda d: {k: d[k] for k in d if k not in left_out})


@pytest.mark.parametrize("name", DATASETS)
def test_lerobot(name, tmp_path):
    done = wsp("export", "lerobot", *DATASETS[name], "--out", tmp_path, "--workers", 1, "--json")
    found = {"answer": answer(done, tmp_path), "table": table(tmp_path)}
    found["files"] = {str(p.relative_to(tmp_path)): True for p in sorted(tmp_path.rglob("*.*"))}
    found["info"] = read(tmp_path / "meta/info.json", tmp_path)
    by_the_driver = ("histograms", "observation.images.head_camera") if "drawn" in name else ()
    found["episode"] = read(tmp_path / "meta/wsp/episode_000000.json", tmp_path, *by_the_driver)
    assert_unchanged(f"lerobot_{name}", found)


@pytest.mark.parametrize("bag", [STEPS, CONTINUOUS, ROBOT], ids=lambda bag: bag.name)
def test_task3(bag, tmp_path):
    flags = ("--out", tmp_path, "--allow-scripted", "--workers", 1, "--json")
    done = wsp("export", "task3", bag, *flags)
    (folder,) = (path for path in tmp_path.iterdir() if path.is_dir())
    found = {"answer": answer(done, tmp_path)}
    for path in sorted(folder.iterdir()):
        found[path.name] = read(path, tmp_path) if path.suffix == ".json" else {}
    assert_unchanged(f"task3_{bag.name}", found)
