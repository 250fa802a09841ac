"""Cameras as data, textures, lights and randomised looks, checked in the pixels."""

import json

import av
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import wsp
from support import commands
from support.recorded import ROBOT
from support.task_files import CUBE, CUBE_START, write_task
from wsp_core.looks import Randomization

CAMERAS = """cameras:
  top:
    optical_pose: {xyz_m: [0, -0.1, 1.2], look_at_m: [0, -0.1, 0]}
    size_px: [200, 120]
    intrinsics: {fx: 260, fy: 220, cx: 70, cy: 50}
  eye:
    optical_pose: {link: left_tool, xyz_m: [-0.1, 0, 0.08], look_at_m: [0.1, 0, 0]}
    size_px: [48, 64]
success:"""
CUBE_TOP_M = (0.0, -0.12, 0.78)


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """Its cube has a picture on it that is red at the top and blue at the bottom."""
    folder = tmp_path_factory.mktemp("looks")
    picture = Image.new("RGB", (32, 32), "red")
    picture.paste("blue", (0, 16, 32, 32))
    picture.save(folder / "flag.png")
    cube = (CUBE, f"{CUBE}\n    texture: flag.png", CUBE_START, "{y_m: -0.12}")
    task = write_task(folder, *cube, "x_m: 0.05", "x_m: 0.12", "success:", CAMERAS)
    settings = {"cameras": "top,eye", "head_camera_size": "64x48", "bag_root": folder / "bags"}
    with wsp.Session(task, **settings) as session:
        session.step("left", "lift")
        bag = session.finish()
    (folder / "flag.png").unlink()
    return bag


def first_frame(path):
    with av.open(str(path)) as video:
        return next(video.decode(video=0)).to_ndarray(format="rgb24").astype(int)


def rendered(bag, out, *flags):
    done = commands.wsp("render", bag, "--camera", "top", "--out", out, "--crf", 0, *flags)
    assert done.returncode == 0, done.stderr
    return first_frame(out / "top.mp4"), json.loads((out / "render.json").read_text())


def project(intrinsics, pose, point_m):
    local_m = (
        Rotation.from_quat(pose[3:], scalar_first=True).inv().apply(np.subtract(point_m, pose[:3]))
    )
    return (np.reshape(intrinsics, (3, 3)) @ local_m)[:2] / local_m[2], local_m[2]


def test_the_take_has_each_camera_at_its_own_size(bag):
    (episode,) = wsp.open(bag).episodes(wsp.Sampling())
    shapes = {name: next(frames()).shape[:2] for name, frames in episode.cameras.items()}
    assert shapes == {"head_camera": (48, 64), "top": (120, 200), "eye": (64, 48)}


@pytest.mark.parametrize("flags", [(), ("--randomize", "all", "--look-seed", 3)])
def test_the_stored_calibration_is_that_of_the_pictures(bag, tmp_path, flags):
    rgb, described = rendered(bag, tmp_path / "out", "--object-masks", "--depth", *flags)
    (camera,) = described["cameras"]
    assert camera["intrinsics"] == [260, 0, 70, 0, 220, 50, 0, 0, 1]
    assert np.allclose(camera["optical_poses"][0][:3], (0, -0.1, 1.2), atol=1e-4) == (not flags)
    (u, v), depth_m = project(camera["intrinsics"], camera["optical_poses"][0], CUBE_TOP_M)
    objects = np.load(tmp_path / "out/top_objects.npz")["objects"][0]
    depth_mm = np.load(tmp_path / "out/top_depth.npz")["depth_mm"][0]
    rows, columns = np.nonzero((objects == 1) & (depth_mm < depth_m * 1000 + 3))
    assert described["objects"] == ["cube", "mat"]
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((u, v), abs=0.7)
    assert np.ptp(columns) + 1 == pytest.approx(260 * 0.04 / depth_m, abs=2.5)
    assert depth_mm[int(v), int(u)] == pytest.approx(depth_m * 1000, abs=2)
    far, near = rgb[int(v) - 5, int(u)], rgb[int(v) + 5, int(u)]
    assert far[0] > far[2] + 80 and near[2] > near[0] + 80  # The picture is the right way up.


def test_each_aspect_changes_the_picture_and_a_seed_repeats_it(bag, tmp_path):
    usual, _ = rendered(bag, tmp_path / "usual")
    for aspect in ("textures", "lights"):
        rgb, _ = rendered(bag, tmp_path / aspect, "--randomize", aspect)
        other, _ = rendered(bag, tmp_path / f"{aspect}_1", "--randomize", aspect, "--look-seed", 1)
        assert np.abs(rgb - usual).max() > 2 and np.abs(rgb - other).max() > 2
    again, _ = rendered(bag, tmp_path / "again", "--randomize", "lights")
    assert (again == rgb).all()


def test_asking_for_more_aspects_changes_none():
    cameras = {"a": True, "b": False}
    every = Randomization.of("all", 5).look("take", cameras)
    assert Randomization.of("lights", 5).look("take", cameras).lights == every.lights
    assert (
        Randomization.of("cameras", 5).look("take", {"b": False}).camera_offsets["b"]
        == (every.camera_offsets["b"])
    )
    assert Randomization.of("all", 5).look("other take", cameras).lights != every.lights


def test_a_dataset_gets_a_look_with_depth_and_masks_and_verifies(bag, tmp_path):
    line = ("export", "lerobot", bag, "--out", tmp_path, "--cameras", "eye,top", "--json")
    flags = ("--randomize", "all", "--depth", "--masks")
    assert commands.wsp(*line, *flags).json["added"] == 1
    assert commands.wsp(*line, *flags).json["errors"] == []
    assert "textures, lights, cameras from seed 0" in commands.wsp(*line, "--look-seed", 2).stderr
    assert commands.wsp("verify", tmp_path, "--json").json["problems"] == []

    features = json.loads((tmp_path / "meta/info.json").read_text())["features"]
    assert features["observation.images.top_depth"]["shape"] == [120, 200, 1]
    mask = first_frame(next(tmp_path.glob("videos/*.eye_mask/*/*.mp4")))
    assert 0.02 < (mask > 128).mean() < 0.6 and ((mask < 60) | (mask > 195)).mean() > 0.98
    evidence = json.loads(next(tmp_path.glob("meta/wsp/**/*000000*.json")).read_text())
    _, described = rendered(bag, tmp_path / "render", "--randomize", "all")
    stored = evidence["provenance"]["cameras"]["top"]["optical_pose_at_start"]
    assert stored == pytest.approx(described["cameras"][0]["optical_poses"][0])
    assert evidence["provenance"]["look"] == described["look"]


def test_a_task_3_take_gets_a_look_but_keeps_its_camera(bag, tmp_path):
    line = ("export", "task3", bag, "--out", tmp_path, "--allow-scripted", "--randomize")
    assert "use one of all, textures, lights" in commands.wsp(*line, "cameras").stderr
    assert commands.wsp(*line, "all").returncode == 0
    trace = next(tmp_path.glob("*/teleoperation_trace.json")).read_text()
    assert '"surfaces"' in trace and '"camera_offsets": {}' in trace


def test_a_real_robots_take_has_no_other_look(tmp_path):
    with pytest.raises(wsp.WspError, match="no simulated take"):
        wsp.export([ROBOT], tmp_path, randomize="all", include_invalid=True)
