"""A v3.0 export's episodes share files, and each row still has its own frame."""

import json
import shutil

import av
import pyarrow.parquet as pq
import pytest

from support import datasets
from support.commands import wsp
from support.lerobot_exports import export
from support.product import shared
from support.recorded import CONTINUOUS
from wsp_data.export.lerobot import layout, packing
from wsp_data.export.lerobot.dataset import Dataset

KEY = "videos/observation.images.head_camera"
LENGTHS = [2, 30, 3, 12, 2, 21]  # At 25 fps, the first and the fifth have a single row.


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    folder = datasets.write_numbered_episodes(tmp_path_factory.mktemp("packed") / "a/b", LENGTHS)
    return sorted(datasets.with_task_config(folder).glob("data/*"))


def files(root, top):
    return sorted(path.name for path in (root / top).rglob("*") if path.is_file())


def assert_in_step(root):
    """Finds each row's frame as LeRobot does, by its episode's start and its own timestamp."""
    rows, shown, pictures = datasets.table(root), [], {}
    listed = pq.read_table(root / "meta/episodes/chunk-000/file-000.parquet").to_pylist()
    for path in (root / KEY).rglob("*.mp4"):
        with av.open(str(path)) as video:
            for frame in video.decode(video=0):
                number = datasets.number_in(frame.to_ndarray(format="rgb24"))
                pictures[path.name, round(frame.time, 4)] = number
    for index, time_s in zip(rows["episode_index"], rows["timestamp"], strict=True):
        number, start_s = (
            listed[index][f"{KEY}/{key}"] for key in ("file_index", "from_timestamp")
        )
        shown.append(pictures.pop((f"file-{number:03d}.mp4", round(start_s + time_s, 4))))
    assert (shown, pictures) == ([state[0] for state in rows["observation.state"]], {})
    assert rows["index"] == list(range(len(shown)))
    assert wsp("inspect", root, "--json").json["problems"] == []
    verified = wsp("verify", root, "--json").json
    assert (verified["problems"], verified["frames"]) == ([], len(shown))


@pytest.mark.parametrize("codec", ["h264", "av1"])
def test_episodes_are_added_to_one_file_and_taken_out_of_it(episodes, tmp_path, codec):
    for count in (1, 4, 6):
        done = export(*episodes[:count], "--fps", 25, "--codec", codec, out=tmp_path)
        assert_in_step(tmp_path)
    assert (files(tmp_path, "data"), files(tmp_path, "videos")) == (
        ["file-000.parquet"],
        ["file-000.mp4"],
    )
    assert done["warnings"] == []
    dataset = Dataset(tmp_path)
    for key in list(dataset.held)[::3]:
        dataset.drop(key)
    dataset.finish()
    assert_in_step(tmp_path)
    assert {state[0] // 100 for state in datasets.table(tmp_path)["observation.state"]} == {
        1,
        2,
        4,
        5,
    }


def test_a_full_file_is_left_alone_and_a_new_one_begun(episodes, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MOST_TABLE_MB", 0.012)
    monkeypatch.setattr(packing, "_LONGEST_VIDEO_S", 2)
    export(*episodes[:4], "--fps", 25, out=tmp_path)
    first = next((tmp_path / KEY).rglob("file-000.mp4")).stat().st_ino
    export(*episodes, out=tmp_path)
    assert files(tmp_path, "videos") == ["file-000.mp4", "file-001.mp4"]
    assert 1 < len(files(tmp_path, "data")) < len(LENGTHS)
    assert next((tmp_path / KEY).rglob("file-000.mp4")).stat().st_ino == first
    assert_in_step(tmp_path)


def test_a_rate_that_is_not_whole_is_warned_of_and_keeps_its_videos_apart(episodes, tmp_path):
    (warning,) = export(*episodes, out=tmp_path)["warnings"]
    assert "50/3 fps is not a whole number" in warning["message"] and "--fps" in warning["message"]
    assert (len(files(tmp_path, "data")), len(files(tmp_path, "videos"))) == (1, len(LENGTHS))
    assert_in_step(tmp_path)


def test_a_changed_file_is_not_packed_with_new_episodes(episodes, tmp_path):
    export(*episodes[:2], "--fps", 25, out=tmp_path)
    with next(tmp_path.rglob("*.mp4")).open("ab") as file:
        file.write(b"0")
    assert "has changed since it was exported" in export(*episodes, out=tmp_path, status=2)["error"]


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("version", ["v3.0", "v2.1"])
@pytest.mark.parametrize("name", ["meta/wsp/episode_000000.json", "meta/info.json"])
def test_an_append_loses_no_episode_and_no_edit(episodes, tmp_path, version, name):
    export(*episodes[1:3], "--format", version, out=tmp_path)
    path, kept = tmp_path / name, (tmp_path / name).read_text()
    if "wsp" in name:
        path.unlink()
    else:
        path.write_text(kept.replace('"robot_type": null', '"robot_type": "mine"'))
    before = contents(tmp_path)
    error = export(episodes[3], out=tmp_path, status=2)["error"]
    assert f"{name} {'is missing' if 'wsp' in name else 'has changed'}" in error
    assert contents(tmp_path) == before
    path.write_text(kept)
    (tmp_path / "meta/stats.json").unlink()  # It is only made again.
    assert export(episodes[3], out=tmp_path)["episodes"] == 3
    assert wsp("verify", tmp_path).returncode == 0


def test_an_append_that_the_first_release_left_half_done_is_finished(episodes, tmp_path):
    export(*episodes[1:3], out=tmp_path)
    plan = json.loads((tmp_path / layout.EXPORT_FILE).read_text())["plan"]
    (tmp_path / ".pending").mkdir()
    (tmp_path / ".pending/plan.json").write_text(json.dumps({"format_version": 1, "plan": plan}))
    (tmp_path / "meta/stats.json").write_text("{}")
    assert export(episodes[3], out=tmp_path)["episodes"] == 3
    assert wsp("verify", tmp_path).returncode == 0


def test_a_loose_episode_is_given_no_task_and_no_other_size(episodes, tmp_path):
    loose = shutil.copy(episodes[1], tmp_path)
    warnings = export(loose, "--size", "32x32", out=tmp_path / "out")["warnings"]
    said = " ".join(note["message"] for note in warnings)
    assert "keep their own size" in said and "it has no instruction" in said
    evidence = json.loads((tmp_path / "out" / layout.evidence_file(0)).read_text())
    assert not {"task", "task_config"} & evidence["provenance"].keys()


def test_a_dataset_of_the_first_release_is_added_to(tmp_path):
    released = shared("../released/76aba5c")
    root = shutil.copytree(released / "lerobot_v30", tmp_path / "dataset")
    before = datasets.table(root)
    assert export(released / "bags/alike", out=root)["added"] == 1
    after = datasets.table(root)
    assert {key: values[: len(before[key])] for key, values in after.items()} == before
    assert files(root, "data") == ["file-000.parquet"]
    assert wsp("verify", root).returncode == wsp("inspect", root).returncode == 0


def test_a_macs_sidecars_change_nothing(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / ".DS_Store").write_bytes(b"\0")
    bag = shutil.copytree(CONTINUOUS, tmp_path / "bags/take")
    export(bag, out=out)
    for path in [*tmp_path.rglob("*")]:
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\x16\7")
    shutil.copytree(bag, tmp_path / "bags/__MACOSX/take")
    for command in ("inspect", "verify", "quality"):
        assert wsp(command, out).returncode == 0
    assert wsp("validate", bag).returncode == 0
    assert len(export(tmp_path / "bags", out=out)["skipped"]) == 1
    listed = wsp("takes", tmp_path / "bags", "--json").json
    assert (listed["total"], listed["skipped"]) == (1, [])
