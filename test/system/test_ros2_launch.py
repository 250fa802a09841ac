"""On a ROS 2 Jazzy install, with this workspace built and sourced."""

import json
import re
import shutil
import subprocess
from importlib.util import find_spec

import pytest

from support.bags import read_bag
from support.product import EPISODE, ROOT, Running, is_running
from support.ros import Peer
from support.sockets import Client

pytestmark = pytest.mark.skipif(
    shutil.which("ros2") is None, reason="the ros2 command is not installed"
)


def needs(module):
    """A ROS that was built from source may lack the packages that take longest to compile."""
    return pytest.mark.skipif(not find_spec(module), reason=f"{module} is not installed")


def ros2(*arguments):
    return subprocess.check_output(["ros2", *map(str, arguments)], text=True, timeout=90)


@pytest.fixture
def launch(tmp_path, episode_root):
    arguments = {
        "port": 0,
        "bag_root": tmp_path,
        "episode_root": episode_root,
        "episode_id": EPISODE,
    }
    arguments |= {"operator_name": "no", "rotate_deg": 4}
    line = [
        "ros2",
        "launch",
        "wsp",
        "teleop.launch.py",
        *(f"{k}:={v}" for k, v in arguments.items()),
    ]
    with Running(line, {"PYTHONUNBUFFERED": "1"}) as running:
        running.url = running.expect(r"console is at (\S+)")[1]
        running.expect(r"console\]: ready")
        yield running


def test_a_take_validates_replays_and_exports(launch, tmp_path):
    with Client(launch.url) as client:
        client.do("left", "lift")
        client.do("left", "up")
        client.undo()
        client.do("right", "close")
        bag = client.ask("finish", "ended")["bag"]

    def wsp(*arguments):
        return json.loads(ros2("run", "wsp", "wsp", *arguments, "--json"))

    report = wsp("validate", bag)
    assert (report["order"]["observed_commands"], report["failures"]) == (["lift", "close"], [])
    assert wsp("replay", bag)["identical"]
    (take,) = wsp("export", "task3", bag, "--out", tmp_path / "task3", "--allow-scripted")["takes"]
    assert wsp("validate", take)["failures"] == []
    assert wsp("export", "lerobot", bag, "--out", tmp_path / "lerobot")["episodes"] == 1
    assert wsp("verify", tmp_path / "lerobot")["problems"] == []


def test_launch_arguments_reach_the_nodes_and_ctrl_c_is_clean(launch, tmp_path):
    with Client(launch.url) as client:
        take_id = client.do("left", "roll_pos")["take_id"]
    echoed = ros2(
        "topic",
        "echo",
        "--no-daemon",
        "--once",
        "--full-length",
        "/wsp/take",
        "wsp_msgs/msg/Take",
        "--qos-durability",
        "transient_local",
        "--qos-reliability",
        "reliable",
    )
    assert take_id in echoed and '"rotate_deg":4.0' in echoed

    processes = launch.descendants()
    assert launch.interrupt() == 0
    assert launch.output.count("process has finished cleanly") == 4
    assert not any(map(is_running, processes))
    assert len(read_bag(tmp_path / take_id)["/wsp/commands"]) == 1


@needs("ros2bag")
def test_a_take_is_recorded_through_rosbag2(launch, tmp_path):
    assert "through rosbag2_py" in launch.output
    with Client(launch.url) as client:
        take_id = client.do("left", "roll_pos")["take_id"]
    assert launch.interrupt() == 0
    info = ros2("bag", "info", tmp_path / take_id)
    assert re.search(r"Topic: /wsp/commands \| Type: wsp_msgs/msg/Command \| Count: 1 ", info)


def test_a_node_that_dies_is_named_and_ends_the_launch(launch):
    launch.node("recorder").kill()
    launch.wait()
    assert "the recorder node stopped: it was killed" in launch.output


@needs("ros2bag")
def test_ros2_bag_play_drives_the_simulator_again(launch):
    sample = ROOT / "bags" / "sample"
    played = len(read_bag(sample)["/wsp/commands"])
    with Client(launch.url) as client:
        flags = ("--topics", "/wsp/commands", "--delay", 3, "--disable-keyboard-controls")
        ros2("bag", "play", sample, *flags)
        status = client.until("status", lambda status: status["received"] == played)
    assert status["scripted"] and status["telemetry"]["success"]


def test_the_replay_launch_file_publishes_a_bag_with_its_frames_and_clock():
    line = ["ros2", "launch", "wsp", "replay.launch.py", f"bag:={ROOT}/bags/sample", "port:=0"]
    with Running([*line, "rate:=0.2"], {"PYTHONUNBUFFERED": "1"}) as replay:
        replay.expect(r"monitor\]: ready")
        echo = ("topic", "echo", "--no-daemon", "--once")
        assert "sec:" in ros2(*echo, "/clock", "rosgraph_msgs/msg/Clock")  # This starts it.
        if find_spec("tf2_msgs"):  # Without it, wsp publishes no /tf.
            assert "child_frame_id: left_link_1" in ros2(*echo, "/tf", "tf2_msgs/msg/TFMessage")
        assert replay.interrupt() == 0


INCLUDING = """
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace, SetParameter


def generate_launch_description():
    included = IncludeLaunchDescription({file!r})
    group = [PushRosNamespace("lab"), PushRosNamespace("cell"), SetParameter("use_sim_time", True)]
    return LaunchDescription([GroupAction([*group, included])])
"""


def test_an_included_launch_file_runs_in_the_pushed_namespace_whatever_the_clock(tmp_path):
    outer = tmp_path / "lab.launch.py"
    outer.write_text(INCLUDING.format(file=str(ROOT / "launch" / "replay.launch.py")))
    line = ["ros2", "launch", str(outer), f"bag:={ROOT}/bags/sample", "port:=0", "rate:=0.2"]
    with Running(line, {"PYTHONUNBUFFERED": "1"}) as lab, Peer() as peer:
        lab.expect(r"lab\.cell\.monitor\]: ready")
        assert "ROS discovery range: LOCALHOST" in lab.output
        peer.until(lambda: peer.node.count_publishers("/lab/cell/joint_states"))
        assert peer.node.count_publishers("/joint_states") == 0


@needs("control_msgs")
def test_the_robot_launch_file_runs_the_mock_with_its_gripper_action(tmp_path):
    arguments = ("config:=franka", "mock:=true", "port:=0", f"bag_root:={tmp_path}")
    with Running(
        ["ros2", "launch", "wsp", "robot.launch.py", *arguments], {"PYTHONUNBUFFERED": "1"}
    ) as robot:
        url = robot.expect(r"console is at (\S+)")[1]
        robot.expect(r"console\]: ready")
        with Client(url, "ws?detail") as client:
            client.send("arm")
            client.until("status", lambda status: status["safety"]["armed"])
            gripper = client.do("left", "close")["telemetry"]["robot"]["left"]["gripper_runtime"]
        assert gripper["qpos_mean"] == pytest.approx(0.6, abs=0.03)
        assert robot.interrupt() == 0
