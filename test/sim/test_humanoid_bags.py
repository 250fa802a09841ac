"""The humanoid's bags, recorded and drawn again with no graph."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.bags import read_bag, rewrite_bag
from support.commands import wsp
from support.humanoid import call, linear_policy
from support.recorded import HUMANOID
from wsp_data.media.video import probe_video
from wsp_humanoid import g1

SMALL = ("--follow-camera-size", "128x96")
STATE, TAKE = "/wsp/humanoid/state", "/wsp/humanoid/take"


@pytest.fixture(scope="module")
def fallen(tmp_path_factory):
    """Under a policy that only holds the default pose, and pushed. It needs no public file."""
    folder = tmp_path_factory.mktemp("fallen")
    still = {"root_pos": [[0, 0, 0.8]] * 300, "root_rot": [[0, 0, 0, 1]] * 300}
    np.savez(folder / "still.npz", fps=30, dof_pos=[g1.DEFAULT_POSE_RAD] * 300, **still)
    return wsp(
        *("humanoid", "track", folder / "still.npz", "--push", 40, "--seed", 3, *SMALL, "--json"),
        *("--policy", linear_policy(folder / "stiff.onnx", np.zeros((1432, 29)))),
        *("--bag-root", folder, "--video", folder / "fall.mp4"),
    )


def test_a_fall_ends_the_take_and_is_recorded(fallen, tmp_path):
    report = fallen.json
    assert fallen.returncode == 1 and report["fell"] and report["duration_s"] < 5
    found = read_bag(bag := Path(report["bag"]))
    states, end = found[STATE], json.loads(found[TAKE][-1].end_json)
    assert [state.mode for state in states].index("fallen") == len(states) - 1
    assert (end["fell"], end["cause"], end["human"]) == (True, "the robot fell", False)
    assert probe_video(Path(report["video"])).frames == states[-1].tick // 10 + 1
    errors = [np.abs(m.position - g1.DEFAULT_POSE_RAD).mean() for m in found["/joint_states"][1:]]
    assert report["joint_error_received"] == pytest.approx(np.mean(errors))

    status, exported = call("export", "lerobot", bag, "--out", tmp_path)
    assert status == 1 and "failed validation" in exported["skipped"][0]["message"]


def test_replay_is_exact_and_finds_a_push_that_was_left_out(fallen, tmp_path):
    bag = Path(fallen.json["bag"])
    assert call("replay", bag)[1]["identical"]
    pushed = next(state.tick for state in read_bag(bag)[STATE] if state.hand_forces_n.any())

    def without_pushes(topic, _position, message):
        if topic == STATE:
            message.hand_forces_n = np.zeros(6)
        return message

    status, found = call("replay", rewrite_bag(bag, tmp_path / "calm", without_pushes))
    assert (status, found["first_divergent_tick"]) == (1, pushed)


def test_a_missing_step_or_a_newer_format_is_said(fallen, tmp_path):
    bag = Path(fallen.json["bag"])
    holed = rewrite_bag(bag, tmp_path / "a", lambda t, n, m: None if (t, n) == (STATE, 9) else m)
    status, summary = call("inspect", holed)
    assert status == 1 and " steps" in summary["problems"][0]
    assert "has gaps" in call("replay", holed)[1]["error"]

    def newer(topic, _position, message):
        if topic == TAKE:
            message.info_json = message.info_json.replace('_version":1', '_version":2')
        return message

    assert "upgrade wsp" in call("replay", rewrite_bag(bag, tmp_path / "b", newer))[1]["error"]


@pytest.mark.slow
def test_rows_off_the_recorded_grid_are_drawn_again(fallen, tmp_path):
    flags = ("--out", tmp_path, "--include-invalid", "--fps", 25, "--json")
    frames = wsp("export", "lerobot", fallen.json["bag"], *flags).json["frames"]
    assert frames == read_bag(Path(fallen.json["bag"]))[STATE][-1].tick // 10
    assert probe_video(next(tmp_path.rglob("*.mp4"))).frames == frames


def test_a_fall_fails_validation(fallen):
    status, report = call("validate", fallen.json["bag"])
    message = f"the robot fell at {fallen.json['duration_s']:.2f} s"
    assert (status, report["failures"]) == (
        1,
        [{"check": "fall", "index": None, "message": message}],
    )


@pytest.mark.slow
def test_render_draws_the_recorded_picture_again_with_masks_and_depth(fallen, tmp_path):
    bag = Path(fallen.json["bag"])
    status, done = call("render", bag, "--out", tmp_path, "--masks", "--depth", "--crf", 0)
    found = read_bag(bag)
    jpegs = found["/follow_camera/image_raw/compressed"]
    assert (status, done["frames"]) == (0, len(jpegs))
    video = cv2.VideoCapture(str(tmp_path / "follow_camera.mp4"))
    for jpeg in jpegs:
        assert cv2.PSNR(video.read()[1], cv2.imdecode(jpeg.data, cv2.IMREAD_COLOR)) > 33

    (camera,) = json.loads((tmp_path / "render.json").read_text())["cameras"]
    masks = np.load(tmp_path / "follow_camera_masks.npz")["masks"]
    depth_mm = np.load(tmp_path / "follow_camera_depth.npz")["depth_mm"]
    # The pelvis is where the camera's pose and lens say: behind its shell, or the fallen body.
    for frame, hidden_by_m in ((0, 0.12), (-1, 0.5)):
        pose, at = camera["optical_poses"][frame], found[STATE][::5][frame].root.position
        turn = Rotation.from_quat(pose[3:], scalar_first=True)
        seen_m = turn.inv().apply(np.subtract((at.x, at.y, at.z), pose[:3]))
        u, v, _ = (np.reshape(camera["intrinsics"], (3, 3)) @ seen_m / seen_m[2]).astype(int)
        assert masks[frame, v, u] and 0.02 < masks[frame].mean() < 0.2
        assert 0 < seen_m[2] - depth_mm[frame, v, u] / 1000 < hidden_by_m


def test_render_takes_any_size_and_rate_and_names_what_it_lacks(tmp_path):
    assert (
        call("render", HUMANOID, "--out", tmp_path / "a", "--size", "40x30", "--fps", "50/3")[0]
        == 0
    )
    facts = probe_video(tmp_path / "a" / "follow_camera.mp4")
    assert (facts.width, facts.height, facts.frames) == (40, 30, 30)
    for flags, words in (
        (("--camera", "head_camera"), "use one of follow_camera"),
        (("--render-preset", "rt"), "the fast preset alone"),
        (("--size", "big"), "640x480"),
    ):
        status, refusal = call("render", HUMANOID, "--out", tmp_path / "b", *flags)
        assert status == 2 and words in refusal["error"] and not (tmp_path / "b").exists()
