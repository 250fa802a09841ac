"""`wsp robot init` and `wsp doctor --robot`, against a robot with faults."""

import json
from contextlib import ExitStack

import yaml
from control_msgs.action import ParallelGripperCommand
from rclpy.action import ActionServer
from sensor_msgs.msg import JointState

from support.fake_robot import JOINTS, START_RAD, FakeRobot, write_config
from support.product import Running, command_line, wsp
from support.ros import Peer

KNUCKLE = "robotiq_85_left_knuckle_joint"


def test_a_draft_passes_the_doctor_and_nothing_moves(tmp_path):
    with FakeRobot() as robot:
        drafted = wsp("robot", "init", "--out", tmp_path / "lab.yaml", "--json")
        assert drafted.returncode == 0, drafted.stderr
        config = yaml.safe_load((path := tmp_path / "lab.yaml").read_text())
        config["limits"]["stale_state_s"] = 30  # This robot shares a busy machine.
        path.write_text(yaml.safe_dump(config))
        checked = wsp("doctor", "--robot", drafted.json["config"], "--port", 0, "--json")
    assert config["arms"]["left"]["joints"] == JOINTS
    assert config["controllers"] == [
        {"type": "forward_position", "topic": "/fake/commands", "joints": JOINTS[::-1]}
    ]
    assert config["cameras"] == {"head_camera": {"topic": "/fake/image_raw"}}
    assert config["mock"]["home"] == dict(zip(JOINTS, START_RAD, strict=True))
    assert (checked.returncode, checked.json["problems"], robot.commands) == (0, [], [])
    assert {"urdf", "state", "joints", "controller", "camera", "pose"} <= {
        check["name"] for check in checked.json["checks"]
    }


def test_the_doctor_gives_the_fix_for_each_problem(tmp_path):
    def edit(config):
        config["launch"] = "ros2 launch lab arm.launch.py"
        config["limits"]["stale_state_s"] = 30
        config["joint_state_topics"] += ["/copy", "/frozen"]
        config["controllers"][0]["joints"] = JOINTS
        config["arms"]["right"]["gripper"] = {"joint": KNUCKLE, "closed": 0.8, "open": 0}
        config["controllers"].append(
            {"type": "gripper_action", "topic": "/hand", "joints": [KNUCKLE]}
        )
        config["cameras"]["wrist"] = {"topic": "/wrist/image_raw"}

    with ExitStack() as stack:
        copier, robot = map(stack.enter_context, (Peer("joint_state_publisher"), FakeRobot()))
        ActionServer(robot.node, ParallelGripperCommand, "/hand", print)
        copy = copier.node.create_publisher(JointState, "/copy", 1)
        frozen = robot.node.create_publisher(JointState, "/frozen", 1)
        fingers = JointState(name=[KNUCKLE], position=[0.0])
        fingers.header.stamp.sec = 5
        zeros = JointState(name=JOINTS, position=[0.0] * len(START_RAD))
        robot.node.create_timer(0.05, lambda: (copy.publish(zeros), frozen.publish(fingers)))
        flags = ("--robot", write_config(tmp_path, edit), "--port", 0, "--discovery-timeout", 10)
        with Running(command_line("doctor", *flags, "--json")) as doctor:
            assert doctor.wait() == 1
    report = json.loads(doctor.output.splitlines()[-1])
    said = "\n".join(report["problems"])
    assert len(report["problems"]) == 5, said
    assert "/copy is a copy by /joint_state_publisher" in said
    assert "the stamps on /frozen do not advance" in said
    assert "two publishers disagree on shoulder_pan_joint" in said
    assert "/peer has the joints [wrist_3_joint" in said
    assert "nothing publishes /wrist/image_raw: the graph has /fake/image_raw" in said
    details = "\n".join(check["detail"] for check in report["checks"])
    assert "takes parallel_gripper_action at /hand" in details
    assert "expects: ros2 launch lab arm.launch.py" in details
