"""From a running ros2_control stack to an exported take. It needs the real controller_manager."""

import json
from pathlib import Path

import pytest

from support.bags import read_bag
from support.commands import wsp as in_process
from support.fake_robot import FakeCamera
from support.product import Teleop, wait_until, wsp
from support.ros2_control import KNUCKLE, require_ros2_control, running_stack, switch
from support.sockets import Client


@pytest.mark.parametrize(
    ("arm", "gripper", "types"),
    [
        ("forward", "gripper", ["forward_position", "gripper_action"]),
        ("trajectory", "parallel", ["joint_trajectory", "parallel_gripper_action"]),
    ],
)
def test_init_doctor_a_take_and_an_export(tmp_path, arm, gripper, types):
    require_ros2_control()
    config = tmp_path / "lab.yaml"
    with running_stack(tmp_path, arm, gripper), FakeCamera():
        drafted = wsp("robot", "init", "--out", config, "--json")
        assert [line.partition(":")[0] for line in drafted.json["edits"]] == ["table_height_m"]
        config.write_text(
            config.read_text().replace("table_height_m: 0.0", "table_height_m: -0.02")
        )
        assert all(f"type: {kind}," in config.read_text() for kind in types)
        assert wsp("doctor", "--robot", config, "--port", 0, "--json").json["problems"] == []

        flags = ("--robot", config, "--allow-scripted")
        with (
            Teleop(tmp_path, tmp_path, *flags, episode="demonstration__0") as teleop,
            Client(teleop.url) as client,
        ):

            def safety():
                return teleop.get("status")["safety"]

            def arm_the_robot():
                wait_until(lambda: not safety()["guards"], "the robot to be ready")
                client.send("arm")
                wait_until(lambda: safety()["armed"], "the robot to be armed")

            arm_the_robot()
            for command in ("lift", "up", "yaw_pos", "close"):
                client.do("left", command)

            switch(deactivate=arm)
            assert f"/{arm} is inactive" in wait_until(lambda: safety()["cause"], "a disarming")
            assert f"--activate {arm}" in client.ask("arm", "error")["message"]
            switch(activate=arm)
            arm_the_robot()

            for command in ("delift", "close", "open"):
                client.do("left", command)
            bag = Path(client.ask("finish", "ended")["bag"])

    found = read_bag(bag)
    poses, states = [m.pose.position for m in found["/wsp/left/tool_pose"]], found["/joint_states"]
    assert max(pose.z for pose in poses) - poses[0].z == pytest.approx(0.02, abs=0.001)
    assert states[-1].position[states[-1].name.index(KNUCKLE)] == pytest.approx(0.16, abs=0.01)
    before, after = found["/wsp/command_results"][3:5]  # Around the deactivation, nothing moved.
    held_rad = before.after.arms[0].joint_positions_rad
    assert list(after.before.arms[0].joint_positions_rad) == pytest.approx(held_rad, abs=1e-4)
    checked = in_process("validate", bag)
    assert checked.returncode == 0 and f"/{arm} is inactive" in checked.stdout, checked.stdout
    for kind, *more in (("task3", "--allow-scripted"), ("lerobot",)):
        done = in_process("export", kind, bag, "--out", tmp_path / kind, *more)
        assert done.returncode == 0, done.stdout + done.stderr
    info = json.loads((tmp_path / "lerobot" / "meta" / "info.json").read_text())
    assert info["total_episodes"] == 1 and info["features"]["action"]["shape"] == [7]
