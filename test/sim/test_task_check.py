"""`wsp task check` and `wsp list`, and the example package."""

import os
import re
import shutil
import struct
import subprocess
import sys

import pytest
import trimesh
from PIL import Image

from support import product
from support.commands import wsp
from support.task_files import CUBE, CUBE_START, brick, write_task, yaml_in


def check(folder, task, *flags):
    return wsp("task", "check", task, "--out", folder / "sheet.png", "--json", *flags)


@pytest.mark.parametrize(
    ("changes", "line", "words"),
    [
        ((CUBE, "mesh: absent.stl"), 5, "there is no file"),
        ((CUBE, "mesh: brick.stl"), 4, "units are wrong"),
        ((CUBE_START, "{x_m: 0.11, y_m: -0.1}"), 10, r"mat and cube overlap by \d+ mm"),
        ((CUBE_START, "{x_m: 0.11, y_m: -0.1}\n    fixed: true"), 11, "mat and cube overlap"),
        ((CUBE_START, "{x_m: -0.3, y_m: -0.42}"), 6, "cube and left riser overlap"),
        ((CUBE_START, "{y_m: -0.2, height_m: 0.03}"), 6, "does not rest .it moves by 30 mm"),
        ((CUBE_START, "{x_m: 0.8, y_m: -0.4}"), 6, "falls off the table"),
        ((CUBE_START, "{y_m: 0.38}"), 6, "cube is out of reach of widowx_ai_pair"),
        (("on_top_of: [cube, mat]", "upright: cube"), 11, "already solved.*in every scene"),
    ],
)
def test_each_kind_of_fault_is_found_with_its_line(tmp_path, changes, line, words):
    brick().export(tmp_path / "brick.stl")
    done = check(tmp_path, write_task(tmp_path, *changes), "--scenes", 2)
    assert done.returncode == 1
    assert [p for p in done.json["problems"] if re.search(f"task.yaml, line {line}: .*{words}", p)]


def test_a_sound_task_passes_and_its_sheet_shows_each_scene_and_camera(tmp_path):
    done = check(tmp_path, write_task(tmp_path), "--scenes", 5, "--seed", 1000)
    assert (done.returncode, done.json["problems"], done.json["scenes"]) == (0, [], 5)
    assert Image.open(done.json["contact_sheet"]).size == (4 * 324, 2 * 266)


def test_a_mesh_whose_corner_begins_with_a_newlines_byte_is_built(tmp_path):
    assert struct.pack("<f", -0.02)[:1] == b"\n"
    trimesh.creation.box((40, 40, 40)).export(tmp_path / "cube.stl")
    task = write_task(tmp_path, CUBE, "mesh: cube.stl\n    scale: 0.001")
    done = product.wsp("task", "check", task, "--scenes", 1, "--out", tmp_path / "sheet.png")
    assert done.returncode == 0, done.stderr


def test_a_head_camera_that_is_placed_in_millimetres_is_found(tmp_path):
    pose = "{xyz_m: [200, -500, 1200], look_at_m: [0, -0.1, 0.74]}"
    camera = f"cameras:\n  head_camera: {{optical_pose: {pose}}}\nsuccess:"
    done = check(tmp_path, write_task(tmp_path, "success:", camera), "--scenes", 1)
    (problem,) = done.json["problems"]
    assert problem.startswith("head_camera shows none of the objects")


def test_a_file_that_cannot_be_read_is_a_wrong_input(tmp_path):
    done = check(tmp_path, write_task(tmp_path, "fixed", "fixd"))
    assert done.returncode == 2 and "line 9" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "robot"),
    [
        ("stack_blocks_three", "so101"),
        ("put_object_cabinet", "panda"),
        ("pack_the_box", "so101_pair"),
        ("handover_block", "panda_pair"),
    ],
)
def test_the_shipped_robots_reach_the_shipped_tasks(tmp_path, task, robot):
    assert check(tmp_path, task, "--embodiment", robot, "--scenes", 3).json["problems"] == []


@pytest.mark.slow
def test_the_reference_pages_task_is_sound(tmp_path):
    shutil.copy(product.ROOT / "config/tasks/bowl.obj", tmp_path)
    path = write_task(tmp_path, text=yaml_in(product.ROOT / "docs/reference/task-files.md"))
    assert check(tmp_path, path, "--scenes", 2).json["problems"] == []


@pytest.mark.slow
def test_the_example_package_installs_and_its_robot_solves_its_task(tmp_path):
    source = shutil.copytree(product.ROOT / "examples/my_lab", tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", tmp_path / "site", source], check=True, capture_output=True)
    shutil.rmtree(source)
    env = {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path / "site", product.ROOT / "test")))}

    listed = product.wsp("list", "--json", env=env).json
    assert [(p["name"], p["kind"], p["origin"]) for p in listed["plugins"]] == [
        ("puck_to_goal", "task", "my-lab 1.0"),
        ("desk_arm", "robot", "my-lab 1.0"),
    ]
    assert not any(item["problem"] for items in listed.values() for item in items)
    origins = {item["name"]: item["origin"] for item in listed["embodiments"]}
    assert origins["widowx_ai_pair"] == "built in" and origins["so101"].endswith("so101.yaml")

    script = """if True:
        import os, wsp
        from support.solving import Operator
        small = {"head_camera_size": "64x48", "wrist_camera_size": "32x32"}
        with wsp.Session("puck_to_goal", embodiment="desk_arm", **small) as session:
            operator = Operator.of(session)
            operator.move("puck", operator.at("mat"), low_m=0.016, high_m=0.08, drop_m=0.02)
            info = session.take.info
            cameras = [camera.name for camera in info.robot.cameras]
            print(session.state.success, info.versions["my-lab"], *cameras, flush=True)
        os._exit(0)
    """
    options = {"cwd": tmp_path, "env": os.environ | env, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", script], **options, timeout=120)
    assert done.stdout == "True 1.0 head_camera top_camera\n", done.stderr
