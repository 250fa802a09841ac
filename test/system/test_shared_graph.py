"""wsp among other nodes: a robot's own topics, a stop at the root, and simulated time."""

import sys
import time
from pathlib import Path

import pytest
from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import Bool
from wsp_msgs import msg

from support import commands
from support.bags import read_bag
from support.product import EPISODE, ROOT, SMALL, Running, Teleop
from support.ros import Peer
from support.sockets import Client
from wsp.recording.messages import header


@pytest.fixture(scope="module")
def peer():
    with Peer() as peer:
        peer.node.create_publisher(JointState, "/joint_states", 1)  # As a robot's driver has.
        yield peer


@pytest.fixture(scope="module")
def teleop(peer, tmp_path_factory, episode_root):
    with Teleop(tmp_path_factory.mktemp("shared"), episode_root, *SMALL) as running:
        yield running


def test_the_simulator_leaves_a_robots_topics_alone_and_says_so(peer, teleop):
    assert "another node publishes /joint_states, so this wsp is under /wsp_2" in teleop.output
    peer.until(lambda: peer.node.count_publishers("/wsp_2/joint_states"))
    assert peer.node.count_publishers("/joint_states") == 1
    assert peer.node.count_publishers("/robot_description") == 0


def test_what_another_node_publishes_on_its_topics_stays_out_of_the_take(peer, teleop):
    names = ("/joint_states", "/head_camera/image_raw/compressed")
    later = header(time.time_ns() + 10**12, "intruder")  # The recorder drops what is too early.
    heard, intruders = [], []
    for kind, name in zip((JointState, CompressedImage), names, strict=True):
        heard.append(peer.listen(kind, f"/wsp_2{name}"))
        intruders.append(peer.node.create_publisher(kind, f"/wsp_2{name}", 100))
    with Client(teleop.url) as client:
        client.start(EPISODE)
        for command in ("lift", "delift"):
            for intruder in intruders:
                intruder.publish(intruder.msg_type(header=later))
            client.do("left", command)
        bag = Path(client.ask("finish", "ended")["bag"])
        client.start(EPISODE)
    teleop.expect("another node now publishes /wsp_2/joint_states too")

    stored = read_bag(bag)
    assert commands.wsp("validate", bag).returncode == 0
    assert len(stored["/joint_states"]) == len(stored["/wsp/joint_actions"])
    for name, live in zip(names, heard, strict=True):
        assert "intruder" not in {message.header.frame_id for message in stored[name]}
        # A listener still gets the simulator's own messages, and the two of the other node.
        peer.until(lambda name=name, live=live: len(live) >= len(stored[name]) + 2)


def test_a_stop_at_the_root_stops_a_graph_in_a_namespace(peer, teleop):
    assert "True on /wsp_2/wsp/estop or /wsp/estop stops this graph" in teleop.output
    with Client(teleop.url, "ws?detail") as client:
        assert not client.start(EPISODE)["safety"]["stopped"]
        peer.publisher(Bool, "/wsp/estop").publish(Bool(data=True))
        client.until("status", lambda status: status["safety"]["stopped"])


def test_a_node_keeps_real_time_with_use_sim_time_set(peer):
    """The player is the one that publishes `/clock`, so on that clock it would never begin."""
    values = ("-p", "use_sim_time:=true", "-p", f"bag:={ROOT}/bags/sample", "-r", "__ns:=/played")
    with Running([sys.executable, "-m", "wsp.nodes.player", "--ros-args", *values]):
        states = peer.listen(msg.Playback, "/played/wsp/playback")
        peer.until(lambda: states and states[-1].position_s > 0.1)
