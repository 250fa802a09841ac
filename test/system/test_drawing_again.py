"""`wsp render`, `wsp replay`, and exports whose frames are drawn again."""

import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from support.bags import read_bag
from support.commands import wsp
from support.datasets import frames
from support.product import ROOT

SAMPLE = ROOT / "bags" / "sample"


def test_render_draws_cameras_that_were_not_recorded_with_masks_and_depth(tmp_path, monkeypatch):
    monkeypatch.setattr("wsp_core.io.progress._QUIET_IN_A_LOG_S", 0)
    flags = ("--camera", "head_camera", "--camera", "left_camera", "--masks", "--depth")
    flags += ("--workers", 1)
    done = wsp("render", SAMPLE, "--out", tmp_path / "r", "--size", "160x120", *flags, "--json")
    assert done.returncode == 0 and "100%" in done.stderr
    topics = read_bag(SAMPLE)
    recorded, drawn = (
        topics["/head_camera/image_raw/compressed"],
        frames(tmp_path / "r/head_camera.mp4"),
    )
    assert len(drawn) == len(recorded) == done.json["frames"]
    assert not topics["/left_camera/image_raw/compressed"]
    assert len(frames(tmp_path / "r/left_camera.mp4")) == len(drawn)
    for at in (3, 60, -1):
        jpeg = np.asarray(Image.open(io.BytesIO(recorded[at].data.tobytes())).resize((160, 120)))
        assert cv2.PSNR(drawn[at], jpeg) > 28 > cv2.PSNR(drawn[at - 20], jpeg)

    masks = np.load(tmp_path / "r/head_camera_masks.npz")["masks"]
    depth_mm = np.load(tmp_path / "r/head_camera_depth.npz")["depth_mm"]
    assert masks.dtype == bool and masks.shape == depth_mm.shape == (len(drawn), 120, 160)
    assert (
        drawn[60][masks[60]].mean() < 90 < 120 < drawn[60][~masks[60]].mean()
    )  # The arms are dark.
    # The optical axis falls 37 degrees from 0.5 m above the table.
    assert depth_mm[0, 60, 80] == pytest.approx(500 / np.sin(np.radians(37)), abs=6)
    assert "not empty" in wsp("render", SAMPLE, "--out", tmp_path / "r").stderr


def test_a_cheap_take_exports_at_another_size(tmp_path):
    flags = ("--out", tmp_path, "--allow-scripted", "--size", "200x150", "--json")
    done = wsp("export", "task3", SAMPLE, *flags)
    assert done.returncode == 0
    folder = tmp_path / done.json["takes"][0]
    assert frames(folder / "teleoperation_raw.mp4")[0].shape == (150, 200, 3)
    assert json.loads((folder / "teleoperation_trace.json").read_text())["size"] == "200x150"
