"""Task files and meshes to test with."""

import re

import trimesh

from support.product import ROOT

TWO_BLOCKS = """\
name: two_blocks
instruction: Put the cube on the mat.
objects:
  cube:
    box: {size_m: [0.04, 0.04, 0.04]}
    start: {x_m: [-0.2, -0.1], y_m: [-0.15, -0.05], yaw_deg: [-30, 30]}
  mat:
    cylinder: {radius_m: 0.05, height_m: 0.01}
    fixed: true
    start: {x_m: 0.05, y_m: -0.1}
success:
  - on_top_of: [cube, mat]
"""
CUBE = "box: {size_m: [0.04, 0.04, 0.04]}"
CUBE_START = "{x_m: [-0.2, -0.1], y_m: [-0.15, -0.05], yaw_deg: [-30, 30]}"
GUIDE = ROOT / "docs" / "guides" / "own-task.md"


def write_task(folder, *changes, text=TWO_BLOCKS):
    """`changes` are old and new text in turn."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "task.yaml").write_text(text)
    return path


def brick(sides=(20, 40, 60)):
    """In millimetres, and far from its own origin."""
    return trimesh.creation.box(sides).apply_translation((500, -70, 3))


def yaml_in(page):
    return re.search(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)[1]
