"""`wsp export lerobot`, `wsp verify`, and `wsp inspect` on datasets."""

import shutil
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from support import datasets
from support.bags import read_bag, rewrite_bag
from support.commands import wsp
from support.lerobot_exports import LENGTHS, export, load
from support.product import ROOT, shared
from wsp_data.export.evidence import compare_video
from wsp_data.media.video import psnr_db, read_video, write_video

SAMPLE = ROOT / "bags" / "sample"
HEAD = "observation.images.head_camera"


@pytest.fixture(scope="module")
def many(numbered_episodes, tmp_path_factory):
    export(numbered_episodes, out=(out := tmp_path_factory.mktemp("many")))
    return out


def test_a_takes_row_has_the_measured_state_then_and_the_target_after(tmp_path):
    result, topics = export(SAMPLE, out=tmp_path), read_bag(SAMPLE)
    rows, states, targets = (
        datasets.table(tmp_path),
        topics["/joint_states"],
        topics["/wsp/joint_actions"],
    )
    assert result["frames"] == len(rows["index"]) == len(topics["/wsp/telemetry"]) - 1
    at = list(states[0].name).index("left_joint_1")
    assert np.array(rows["observation.state"])[:, 1] == pytest.approx(
        [m.position[at] for m in states[:-1:5]]
    )
    assert np.array(rows["action"])[:, 1] == pytest.approx([m.position[1] for m in targets[5::5]])
    # On the block, the fingers stay short of their target.
    assert (
        np.array(rows["observation.state"])[1:, 6] - np.array(rows["action"])[:-1, 6]
    ).max() > 0.1

    pictures = datasets.frames(tmp_path / f"videos/{HEAD}/chunk-000/file-000.mp4")
    jpegs = [
        cv2.imdecode(m.data, 1)[..., ::-1].copy()
        for m in topics["/head_camera/image_raw/compressed"]
    ]
    assert len(pictures) == len(rows["index"])
    assert np.argmax([cv2.PSNR(pictures[14], jpeg) for jpeg in jpegs]) == 14
    assert ((pictures[0][..., 0] > 140) & (pictures[0][..., 1:].max(axis=2) < 90)).sum() > 50

    provenance = load(tmp_path, "wsp/episode_000000.json")["provenance"]
    assert (provenance["seed"], provenance["source_type"], provenance["success"]) == (
        0,
        "scripted",
        True,
    )
    assert provenance["cameras"]["head_camera"]["intrinsics"] == list(
        topics["/head_camera/camera_info"][0].k
    )
    stats = load(tmp_path, "stats.json")[HEAD]
    assert np.ravel(stats["mean"]) == pytest.approx(
        np.mean(jpegs[:-1], axis=(0, 1, 2)) / 255, abs=1e-3
    )


def test_late_in_many_uneven_episodes_each_row_has_its_own_frame(many):
    listed, rows = (
        pq.read_table(many / "meta/episodes/chunk-000/file-000.parquet").to_pylist(),
        datasets.table(many),
    )
    assert [row["length"] for row in listed] == [length - 1 for length in LENGTHS]
    assert rows["index"] == list(range(sum(LENGTHS) - 24))
    last = listed[-1]
    span = slice(last["dataset_from_index"], last["dataset_to_index"])
    video = many / f"videos/{HEAD}/chunk-000/file-{last[f'videos/{HEAD}/file_index']:03d}.mp4"
    numbers = [datasets.number_in(rgb) for rgb in datasets.frames(video)]
    assert (
        numbers
        == [state[0] for state in rows["observation.state"][span]]
        == [a[0] - 1 for a in rows["action"][span]]
    )
    assert (
        numbers[0] == 2300 and load(many, "wsp/episode_000023.json")["provenance"]["seed"] == 1023
    )

    values, stats = np.array(rows["action"])[:, 0], load(many, "stats.json")["action"]
    found = [stats[key][0] for key in ("mean", "std", "q01", "q50", "count")]
    assert found == pytest.approx(
        [values.mean(), values.std(), *np.percentile(values, [1, 50]), len(values)]
    )
    assert wsp("inspect", many, "--json").json["problems"] == []


@pytest.mark.parametrize(
    "name",
    [
        "data/chunk-000/file-000.parquet",
        f"videos/{HEAD}/chunk-000/file-020.mp4",
        "meta/stats.json",
        "meta/wsp/export.json",
    ],
)
def test_verify_finds_a_changed_byte(many, tmp_path, name):
    root = shutil.copytree(many, tmp_path / "copy")
    data = bytearray((root / name).read_bytes())
    data[len(data) // 2] ^= 1
    (root / name).write_bytes(data)
    done = wsp("verify", root, "--json")
    assert done.returncode == 1 and name in done.json["problems"][0]


@pytest.mark.parametrize(
    ("numbers", "fps", "size_px", "words"),
    [
        ([1, 2, 3, 4], 50 / 3, (96, 64), "differs from its source at frame 0"),
        ([0, 1, 2], 50 / 3, (96, 64), "another number of frames"),
        ([0, 1, 2, 3], 16, (96, 64), "frame 1 at 0.0600 s"),
        ([0, 1, 2, 3], 50 / 3, (48, 32), "is 96x64"),
    ],
)
def test_each_frame_is_compared_with_its_source(many, numbers, fps, size_px, words):
    path = many / f"videos/{HEAD}/chunk-000/file-000.mp4"
    (problem,), _ = compare_video(path, 4, fps, size_px, map(datasets.numbered, numbers))
    assert words in problem


def test_the_colour_detail_that_any_video_drops_is_no_difference(tmp_path):
    stripes = np.tile(np.array([[255, 0, 0], [0, 0, 255], [0, 0, 255]], np.uint8), (48, 22, 1))
    write_video(path := tmp_path / "vivid.mp4", [stripes], Fraction(10))
    assert psnr_db(next(read_video(path))[1], stripes) < 20
    assert compare_video(path, 1, 10, (66, 48), [stripes])[0] == []
    assert compare_video(path, 1, 10, (66, 48), [stripes[..., ::-1]])[0]


def test_a_dataset_refuses_what_does_not_fit_it(numbered_episodes, many, tmp_path):
    shutil.copytree(many, tmp_path, dirs_exist_ok=True)
    assert (
        "the dataset's fps is 50/3"
        in export(numbered_episodes, "--fps", 30, out=tmp_path, status=2)["error"]
    )
    assert "camera sizes" in export(SAMPLE, out=tmp_path, status=2)["errors"][0]["message"]
    assert "did not write it" in export(numbered_episodes, out=numbered_episodes, status=2)["error"]


def test_a_task3_export_is_verified_too(tmp_path):
    (folder,) = wsp(
        "export", "task3", SAMPLE, "--out", tmp_path, "--allow-scripted", "--json"
    ).json["takes"]
    sound = wsp("verify", tmp_path, "--bag-root", SAMPLE.parent, "--json").json
    assert sound["problems"] == sound["without_source"] == [] and sound["lowest_psnr_db"] > 30
    with (Path(folder) / "first_frame.png").open("ab") as file:
        file.write(b"0")
    assert "first_frame.png has changed" in wsp("verify", folder).stdout


def test_filters(tmp_path):
    holed = rewrite_bag(
        SAMPLE, tmp_path / "bag", lambda t, n, m: None if (t, n) == ("/wsp/telemetry", 3) else m
    )
    for arguments, words in [
        ((holed,), "failed validation"),
        ((SAMPLE, "--source-type", "human"), "scripted"),
    ]:
        assert words in export(*arguments, out=tmp_path / "out", status=1)["skipped"][0]["message"]
    assert (
        export(holed, "--include-invalid", "--success-only", out=tmp_path / "out")["episodes"] == 1
    )


def test_a_foreign_bag_with_a_slow_jittery_camera(tmp_path):
    store = get_typestore(Stores.ROS2_JAZZY)
    kinds = {
        "/js": "sensor_msgs/msg/JointState",
        "/cmd": "std_msgs/msg/Float64",
        "/cam": "sensor_msgs/msg/Image",
    }
    with Writer(tmp_path / "bag", version=9) as writer:
        topics = {
            name: writer.add_connection(name, kind, typestore=store) for name, kind in kinds.items()
        }

        def write(topic, time_s, *fields):
            stamp_ns = round((1000 + time_s) * 1e9)
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
            header = [store.types["std_msgs/msg/Header"](stamp, "")] * (topic != "/cmd")
            writer.write(
                topics[topic],
                stamp_ns,
                store.serialize_cdr(store.types[kinds[topic]](*header, *fields), kinds[topic]),
            )

        for n in range(1001):
            write("/js", n / 100, ["b", "a"], np.array([0, n / 100]), np.array([]), np.array([]))
            write("/cmd", n / 100, -n / 100)
        for n in range(295):
            write(
                "/cam",
                n / 29.4 + n % 2 * 1e-4,
                64,
                96,
                "rgb8",
                0,
                288,
                datasets.numbered(n).ravel(),
            )
    mapping = (
        "instruction: Count.\nstate: [{topic: /js, names: [a, b]}]\ncameras: {head_camera: /cam}\n"
    )
    (tmp_path / "map.yaml").write_text(mapping + "action: [{topic: /cmd, field: data, names: [a]}]")
    assert (
        "--mapping"
        in export(tmp_path / "bag", out=tmp_path / "out", status=2)["errors"][0]["message"]
    )
    assert (
        export(tmp_path / "bag", "--mapping", tmp_path / "map.yaml", out=tmp_path / "out")["frames"]
        == 300
    )

    rows = datasets.table(tmp_path / "out")
    numbers = [
        datasets.number_in(rgb)
        for rgb in datasets.frames(tmp_path / f"out/videos/{HEAD}/chunk-000/file-000.mp4")
    ]
    assert (len(numbers), numbers[210]) == (300, 205)
    assert [*rows["observation.state"][210], rows["action"][210]] == pytest.approx([7, 0, -7.03])
    camera = load(tmp_path / "out", "wsp/episode_000000.json")["provenance"]["cameras"][
        "head_camera"
    ]
    assert camera["repeated_frames"] == 300 - len(set(numbers)) == 6


def test_inspect_reads_what_is_there_and_lists_what_is_not():
    old = wsp("inspect", shared("lerobot/v21_starvla"), "--json")
    assert (old.returncode, old.json["episodes"], old.json["frames"]) == (1, 1, 398)
    assert "the video video.base_view_2 is missing for episodes 2" in old.json["problems"]
    new = wsp("inspect", shared("lerobot/v30_reachy2"), "--json").json
    assert (new["episodes"], new["frames"]) == (3, 899)
    assert "info.json has total_frames 14983, but there are 899" in new["problems"]
