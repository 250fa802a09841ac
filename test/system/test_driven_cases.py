"""The public inputs in `cases` that drive a mock of their own robot."""

import shutil

from support import commands
from support.product import shared, wsp


def drive(name, tmp_path):
    case = shutil.copytree(shared(f"cases/{name}"), tmp_path / "case")
    return wsp("drive", "script.txt", "--robot", "mock:robot.yaml", "--json", cwd=case)


def test_a_robot_without_tasks_records_a_demonstration(tmp_path):
    bag, out = drive("robot_without_tasks", tmp_path).json["bag"], tmp_path / "out"
    commands.wsp("export", "lerobot", bag, "--out", out, "--include-invalid", "--workers", 1)
    assert '"task": "demonstration"' in (out / "meta/wsp/episode_000000.json").read_text()


def test_a_five_joint_arm_steps_sideways(tmp_path):
    done = drive("five_joint_arm", tmp_path).json
    assert (done["commands"], done["refused"]) == (3, 0)


def test_a_slow_lift_out_of_the_workspace_names_the_workspace(tmp_path):
    assert "the workspace guard stops that" in drive("wrong_guard_named", tmp_path).stderr
