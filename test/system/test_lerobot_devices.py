"""LeRobot's robots and teleoperators on the real graph. No real device is connected."""

import math
import os
from pathlib import Path

import pytest
from wsp_msgs import msg, srv

from support.bags import read_bag
from support.lerobot_devices import HAS_LEROBOT, HOME, Paper
from support.product import SMALL, Teleop, wsp
from support.ros import Peer
from wsp.devices.opening import open_robot, open_teleoperator
from wsp.ros.runtime import LATCHED_QOS
from wsp.settings.configuration import read_robot_config, robot_choice
from wsp_core.errors import WspError
from wsp_core.inputs.devices import read_device
from wsp_data.bags.take import load_take


@pytest.fixture(params=[False, pytest.param(True, marks=HAS_LEROBOT)], ids=["stand-in", "real"])
def paper(request, tmp_path, monkeypatch):
    paper = Paper(tmp_path, real=request.param)
    for name, value in paper.env.items():
        monkeypatch.setenv(name, value)
    return paper


def test_a_leader_drives_a_follower_only_while_it_is_armed_and_answers(paper, tmp_path):
    flags = ("--robot", paper.robot_file(), "--device", paper.leader_file(), "--mode", "continuous")
    with Teleop(
        tmp_path, tmp_path, *flags, "--human-inputs", "joints", episode="demonstration__0"
    ) as teleop:
        teleop.expect(r"\[lerobot_teleoperator\] connected")
        with Peer() as peer:
            safety = peer.listen(msg.Safety, "/wsp/safety", LATCHED_QOS)
            requests = peer.listen(msg.Request, "/wsp/requests")
            paper.set("leader", HOME | {"shoulder_pan.pos": 80.0})
            peer.until(lambda: safety)
            assert not safety[-1].armed and paper.log("follower") == []

            paper.set("leader", HOME)
            peer.until(lambda: peer.call(srv.SetSafety, "/wsp/set_safety", action="arm").success)
            # The leader may drive only once the armed bridge has heard it where the follower is.
            peer.until(lambda: requests)
            paper.set("leader", goal := HOME | {"shoulder_pan.pos": 20.0, "gripper.pos": 30.0})
            peer.until(lambda: paper.log("follower")[-1:] == [pytest.approx(goal, abs=0.01)])

            paper.set("leader", HOME | {"shoulder_pan.pos": -80.0})
            peer.until(lambda: "left: input jump" in safety[-1].guards)
            paper.set("follower", HOME, unplugged=True)
            peer.until(lambda: not safety[-1].armed)
            teleop.expect("no status packet.*check its power")
            bag = Path(peer.call(srv.EndTake, "/wsp/finish_take").bag)
        assert teleop.interrupt() == 0
    *sent, last = paper.log("follower")
    assert last == "disconnected" and paper.log("leader") == ["disconnected"]
    assert min(action["shoulder_pan.pos"] for action in sent) > -0.1
    state = read_bag(bag)["/joint_states"][-1]
    assert state.position[state.name.index("shoulder_pan")] == pytest.approx(math.radians(20), 1e-3)
    take = load_take(bag)
    assert (take.info.origin, take.tally.source_type) == ("robot", "human_teleoperation")
    assert take.info.robot.cameras[0].size_px == (64, 48)


@pytest.mark.parametrize("robot", ["panda", "so101"])
def test_a_pad_moves_a_simulated_tool_down_to_the_tables_guard(tmp_path, robot):
    paper, still = Paper(tmp_path, real=False), dict.fromkeys(("delta_x", "delta_y", "delta_z"), 0)
    paper.set("leader", still)
    flags = ("--embodiment", robot, "--device", paper.leader_file(joints={}, moves="left"), *SMALL)
    with Teleop(tmp_path, tmp_path, *flags, "--mode", "continuous", env=paper.env) as teleop:
        teleop.expect(r"\[lerobot_teleoperator\] connected")
        with Peer() as peer:
            safety = peer.listen(msg.Safety, "/wsp/safety", LATCHED_QOS)
            states = peer.listen(msg.Telemetry, "/wsp/telemetry")
            paper.set("leader", still | {"delta_y": 0.1, "delta_z": -0.8, "gripper": 0})
            peer.until(lambda: safety and "left: table clearance" in safety[-1].guards)
            paper.set("leader", still)
            peer.until(lambda: states[-1].arms[0].gripper_opening < 0.02)
            bag = Path(peer.call(srv.EndTake, "/wsp/finish_take").bag)
    poses = [message.pose.position for message in read_bag(bag)["/wsp/left/tool_pose"]]
    assert poses[-1].x < poses[0].x - 0.005 and 0.745 < poses[-1].z < 0.79
    report = wsp("validate", bag, "--json").json
    assert (report["failures"], report["source_type"]) == ([], "scripted")
    assert wsp("replay", bag, "--json").json["identical"]


def test_doctor_reads_the_robot_and_sends_it_nothing(paper):
    checks = wsp("doctor", "--robot", paper.robot_file(), "--port", 0, "--json").json["checks"]
    assert checks[-1]["ok"] and "shoulder_lift -0.79" in checks[-1]["detail"]
    assert paper.log("follower") == ["disconnected"]


@pytest.mark.parametrize(
    ("changes", "state", "words"),
    [
        ({"type": "papr"}, {}, r"line \d+: type: LeRobot has no teleoperator papr: .*paper_leader"),
        ({"options": {"prot": "x"}}, {}, r"line \d+: options: LeRobot refuses them .*prot"),
        ({"options": {"port": "/absent"}}, {}, "FileNotFoundError.*check its power, its cable"),
        ({"joints": {"pan.pos": {"joint": "a"}}}, {}, "joints.pan.pos: .*use shoulder_pan.pos"),
        ({"joints": {}, "moves": "left"}, {}, "gives no deltas"),
        ({}, {"calibrated": False}, "run lerobot-calibrate"),
    ],
)
def test_a_device_that_cannot_be_used_says_why(paper, changes, state, words):
    paper.set("leader", HOME, **state)
    with pytest.raises(WspError, match=words):
        open_teleoperator(*read_device(str(paper.leader_file(**changes))), paper.python)


def test_a_python_without_lerobot_names_the_flag():
    with pytest.raises(WspError, match=r"cannot load so101_leader .*--lerobot-python"):
        open_teleoperator(*read_device("so101_leader"), "")


@HAS_LEROBOT
@pytest.mark.parametrize("name", ["so101", "so101_pair", "so101_leader"])
def test_lerobot_accepts_the_shipped_files_as_far_as_the_serial_port(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_LEROBOT_HOME", str(tmp_path))
    is_leader = "leader" in name
    shipped = read_device(name)[1] if is_leader else robot_choice(name)[0]
    (path := tmp_path / "file.yaml").write_text(
        shipped.read_text().replace("/dev/", f"{tmp_path}/")
    )
    # Without Feetech's driver it stops just before the port.
    with pytest.raises(WspError, match=r"ttyACM|feetech"):
        if is_leader:
            open_teleoperator(*read_device(str(path)), os.environ["LEROBOT_PYTHON"])
        else:
            open_robot(read_robot_config(path), path, os.environ["LEROBOT_PYTHON"])
