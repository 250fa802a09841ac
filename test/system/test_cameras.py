"""A calibrated camera in the page's own code, and depth in LeRobot's."""

import os
import subprocess

import numpy as np
import pytest

from support import images
from support.commands import wsp
from wsp_console.server.app import STATIC
from wsp_core.records import Pose
from wsp_core.robot import Camera

PROJECT = """async ([code, camera, pose, point, pixel]) => {
  const { projector, ray } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  return [projector(camera, pose, 640, 360)(point), ray(camera, pose, pixel)];
}"""
LOAD = """import sys, numpy
from lerobot.datasets import LeRobotDataset
dataset = LeRobotDataset("local/test", root=sys.argv[1], video_backend="pyav")
(key,) = dataset.meta.depth_keys
numpy.save(sys.argv[2], [dataset[row][key][0].numpy() for row in range(len(dataset))])
"""


@pytest.mark.parametrize(
    ("calibrated_px", "pixel"), [((640, 610, 652.4, 341), (908.4, 219)), (None, (784, 288))]
)
def test_the_page_puts_a_known_point_on_its_pixel(browser, calibrated_px, pixel):
    camera = Camera.of("eye", "eye", (1280, 720), 90).model_dump() | {
        "calibrated_px": calibrated_px
    }
    code, pose = (STATIC / "geometry.js").read_text(), Pose(xyz_m=(1, 0, 0)).model_dump()
    with browser.new_page() as page:
        half_size_px, ray = page.evaluate(PROJECT, [code, camera, pose, (1.2, -0.1, 0.5), pixel])
    assert np.multiply(half_size_px, 2) == pytest.approx(pixel)
    assert ray == pytest.approx([0.4, -0.2, 1])


@pytest.mark.skipif("LEROBOT_PYTHON" not in os.environ, reason="LEROBOT_PYTHON names no LeRobot")
def test_lerobot_itself_gives_every_depth_back_within_the_stated_error(tmp_path):
    depths_mm = np.random.default_rng(0).permutation(65536).astype(np.uint16).reshape(8, 64, 128)
    bag = images.write_camera_bag(tmp_path / "bag", list(map(images.raw_depth, depths_mm)))
    (mapping := tmp_path / "mapping.yaml").write_text(images.MAPPING)
    flags = ("--mapping", mapping, "--fps", 10, "--workers", 1, "--out", tmp_path / "out")
    assert wsp("export", "lerobot", bag, *flags).returncode == 0
    line = [os.environ["LEROBOT_PYTHON"], "-I", "-c", LOAD, tmp_path / "out", tmp_path / "mm.npy"]
    subprocess.run(line, env={"HF_HUB_OFFLINE": "1", "HOME": tmp_path}, check=True)
    assert (np.abs(np.load(tmp_path / "mm.npy") - depths_mm) <= 1 + 0.0006 * depths_mm).all()
