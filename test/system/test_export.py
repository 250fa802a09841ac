import json
import shutil

import av
import cv2
import h5py
import numpy as np
import pytest
from PIL import Image

from support.bags import read_bag, rewrite_bag
from support.commands import wsp
from support.physics import Rig
from support.product import ROOT, Running, command_line, digest, shared

FILES = [
    "dataset_row.json",
    "first_frame.png",
    "task3_trace_validation.json",
    "teleoperation.mp4",
    "teleoperation_raw.mp4",
    "teleoperation_trace.json",
]


def load(folder, name="teleoperation_trace.json"):
    return json.loads((folder / name).read_text())


def references(root):
    return [json.loads(line) for line in (root / "references.jsonl").read_text().splitlines()]


def red_pixels(rgb):
    return int(((rgb[..., 0] > 140) & (rgb[..., 1:].max(axis=2) < 90)).sum())


def test_the_folder_has_the_six_files_and_stays_valid_when_moved(exported, bag, tmp_path):
    assert exported.name == bag.name
    assert sorted(path.name for path in exported.iterdir()) == FILES
    for name in FILES[0], FILES[2], FILES[5]:
        assert load(exported, name)["format_version"] == 1
        assert '"/' not in (exported / name).read_text()
    moved = shutil.copytree(exported, tmp_path / "数据 é")
    assert wsp("validate", moved, "--json").json["summary"] == load(exported, FILES[2])["summary"]


def test_every_check_that_applies_was_applied(exported):
    summary = load(exported, "task3_trace_validation.json")["summary"]
    assert summary.pop("screen_direction_accuracy") is None
    assert set(summary.values()) == {1}


def test_the_files_have_every_key_that_worldsimprobe_writes(exported):
    def missing(theirs, ours, path=""):
        if isinstance(theirs, list) and theirs and isinstance(theirs[0], dict):
            return missing(theirs[0], ours[0], path)
        if not isinstance(theirs, dict):
            return set()
        absent = {f"{path}{key}" for key in theirs if key not in ours}
        return absent.union(*(missing(v, ours[k], f"{k}.") for k, v in theirs.items() if k in ours))

    theirs = shared("reference_take")
    assert missing(load(theirs, FILES[0]), load(exported, FILES[0])) == set()
    # These belong to its search over trial steps, which has no counterpart here.
    of_its_planner = {"selected.score", "selected.jacobian_uv", "selected.jacobian_xyz"}
    assert missing(load(theirs), load(exported)) == of_its_planner


def test_the_video_is_ten_frames_a_second_of_physics_with_an_action_for_each(exported, bag):
    trace, topics = load(exported), read_bag(bag)
    frames = topics["/wsp/command_results"][-1].after.tick // 25 + 1
    capture, decoded = cv2.VideoCapture(str(exported / "teleoperation_raw.mp4")), []
    while (read := capture.read())[0]:
        decoded.append(read[1])
    assert (len(decoded), capture.get(cv2.CAP_PROP_FPS)) == (frames, 10)
    assert trace["frame_timestamps_sec"] == pytest.approx(np.arange(frames) * 0.1)
    assert len(trace["frame_actions"]) == trace["frames"] == frames
    for entry in trace["command_log"]:
        assert trace["frame_actions"][entry["end_frame"]] == entry["after_action"]

    # In the first command's fastest moment, a frame matches its own JPEG and not the next.
    jpegs = [cv2.imdecode(m.data, 1) for m in topics["/head_camera/image_raw/compressed"][:4]]
    assert np.argmax([cv2.PSNR(decoded[2], jpeg) for jpeg in jpegs]) == 2
    assert cv2.PSNR(decoded[2], jpegs[2]) > 35


def test_red_is_red_in_every_picture(exported, episode_root):
    original = episode_root / load(exported)["reference_video"]
    assert red_pixels(np.asarray(Image.open(exported / "first_frame.png"))) > 250
    for path in (exported / "teleoperation.mp4", original):
        with av.open(str(path)) as video:
            stream = video.streams.video[0]
            assert (stream.codec_context.name, stream.codec_context.pix_fmt) == ("h264", "yuv420p")
            assert stream.codec_context.colorspace == 6  # BT.601
            assert red_pixels(next(video.decode(stream)).to_ndarray(format="rgb24")) > 250


def test_the_original_episode_is_in_robotwins_layout_and_marked_scripted(exported, episode_root):
    folder = episode_root / "data/stack_blocks_two" / load(exported)["task_config"]
    with h5py.File(folder / "data/episode0.hdf5") as file:
        rows, jpegs = file["joint_action/vector"][:], file["observation/head_camera/rgb"][:]
        assert file.attrs["source_type"] == "scripted"
    assert rows.shape == (len(jpegs), 14)
    assert (
        red_pixels(cv2.imdecode(np.frombuffer(jpegs[0], np.uint8), 1)) > 1000
    )  # As RoboTwin reads.
    assert (folder / "seed.txt").read_text().split()[:2] == ["0", "1"]
    assert load(folder, "instructions/episode0.json")["seen"] == [load(exported)["instruction"]]
    assert load(exported)["reference_scripted"] is True


def test_poses_in_the_trace_are_scalar_first(exported):
    # Pointing down with the camera facing +y.
    quat = np.array(load(exported)["reset_state"]["left_tcp_pose"][3:])
    np.testing.assert_allclose(quat * np.sign(quat[0]), [0.5, -0.5, 0.5, 0.5], atol=1e-4)


def test_the_trace_alone_rebuilds_the_scene(exported):
    trace = load(exported)
    rig = Rig(trace["task"], trace["seed"], trace["frame_id"])
    for entry in trace["command_log"][:4]:
        after = rig.do(entry["arm"], entry["command"], entry["scale"]).after
        assert after.arm("left").tool_pose.as_list() == entry["left_tcp_pose"]
    recorded = [item["xyz"] for item in entry["telemetry_after"]["objects"]]
    np.testing.assert_allclose([item.pose.xyz_m for item in after.objects], recorded, atol=1e-4)


def test_the_reference_row_points_at_the_takes_own_video_with_its_frame_times(exported):
    (row,) = references(exported.parent)
    assert exported.parent / row["reference_video"] == exported / "teleoperation_raw.mp4"
    assert (row["sample_id"], row["task_id"], row["video_fps"]) == (exported.name, "task3", 10)
    assert row["canonical_eval_timestamps_sec"] == load(exported)["frame_timestamps_sec"]
    assert row["source_type"] == load(exported)["source_type"] == "scripted"


def test_a_scripted_take_is_kept_out_unless_allowed(bag, tmp_path):
    done = wsp("export", "task3", bag, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and "--allow-scripted" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("scripted_at", "status"), [(None, 0), (17, 2)])
def test_a_take_is_human_only_if_every_command_was(bag, tmp_path, scripted_at, status):
    def edit(topic, position, message):
        if topic == "/wsp/command_results":
            message.human = position != scripted_at
        return message

    forged = rewrite_bag(bag, tmp_path / "bag", edit)
    assert wsp("export", "task3", forged, "--out", tmp_path).returncode == status
    if status == 0:
        assert references(tmp_path)[0]["source_type"] == "human_teleoperation"


def test_an_invalid_take_gets_its_report_but_no_reference_row(bag, tmp_path):
    def jam(topic, position, message):
        if (topic, position) == ("/wsp/command_results", 4):
            message.after.arms[0].tool_pose = message.before.arms[0].tool_pose
        return message

    jammed = rewrite_bag(bag, tmp_path / "bag", jam)
    done = wsp("export", "task3", jammed, "--out", tmp_path, "--allow-scripted")
    assert done.returncode == 1
    pose, step = load(tmp_path / bag.name, "task3_trace_validation.json")["failures"]
    assert pose["message"].endswith("disagrees with the command results at 1.8 s")
    assert (step["check"], step["index"]) == ("vertical", 5)
    assert references(tmp_path) == []


def test_a_killed_export_leaves_no_half_folder_and_a_rerun_finishes_it(bag, exported, tmp_path):
    sample = ROOT / "bags" / "sample"
    flags = ("--out", tmp_path, "--allow-scripted")
    (earlier,) = wsp("export", "task3", sample, *flags, "--json").json["takes"]
    before = digest(tmp_path / earlier)
    with Running(command_line("export", "task3", bag, *flags)) as export:
        export.kill_when(lambda: any(tmp_path.glob(".partial-*/first_frame.png")), "a first file")
    whole = [path for path in tmp_path.glob("[!.]*") if path.is_dir()]
    assert all(sorted(p.name for p in folder.iterdir()) == FILES for folder in whole)

    with (tmp_path / "references.jsonl").open("a") as file:
        file.write('{"sample_id": "someone else\'s"}\n')
    done = wsp("export", "task3", sample, tmp_path / "nothing", bag, *flags, "--json")
    assert (done.returncode, len(done.json["takes"]), len(done.json["errors"])) == (2, 2, 1)
    assert digest(tmp_path / earlier) == before
    assert digest(tmp_path / bag.name) == digest(exported)
    assert len(references(tmp_path)) == 3
    assert not any(tmp_path.glob(".partial-*"))


def test_a_folder_whose_video_is_cut_short_fails(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "take")
    video = folder / "teleoperation_raw.mp4"
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    done = wsp("validate", folder, "--json")
    assert (done.returncode, done.json["failures"][0]["check"]) == (1, "video")
