"""The running graph: its ROS interface, its routes, and how it stops."""

import json
import os
import socket
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request

import pytest
from rcl_interfaces.srv import DescribeParameters
from sensor_msgs.msg import JointState
from wsp_msgs import msg, srv

from support.bags import read_bag, stamp_ns
from support.commands import wsp as in_process
from support.product import (
    EPISODE,
    ROOT,
    SMALL,
    Running,
    Teleop,
    command_line,
    fetch,
    is_running,
    wait_until,
    wsp,
)
from support.ros import Peer
from support.sockets import Client
from wsp.graph import TELEOP_NODES


@pytest.fixture(scope="class")
def teleop(tmp_path_factory, episode_root):
    with Teleop(tmp_path_factory.mktemp("graph"), episode_root, *SMALL) as running:
        yield running


class TestWhileRunning:
    @pytest.fixture
    def client(self, teleop):
        with Client(teleop.url) as client:
            client.take_id = client.start(EPISODE)["take_id"]
            yield client

    def test_any_ros_node_can_drive_a_take(self, teleop):
        with Peer() as peer:
            states = peer.listen(JointState, "/joint_states")
            verdicts = peer.listen(msg.Verdict, "/wsp/verdicts")
            started = peer.call(srv.StartTake, "/wsp/start_take", episode_id=EPISODE)
            peer.publisher(msg.Command, "/wsp/commands").publish(
                msg.Command(arm="right", name="open")
            )
            peer.until(lambda: verdicts and states)
            assert (verdicts[0].take_id, verdicts[0].status) == (started.take_id, "pass")
            finger = states[0].name.index("right_left_carriage_joint")
            peer.until(lambda: states[-1].position[finger] > 0.043)
            finished = peer.call(srv.EndTake, "/wsp/finish_take")
            assert finished.bag == str(teleop.bag_root / started.take_id)
            assert "no take is open" in peer.call(srv.EndTake, "/wsp/finish_take").message

            for node, name in zip(
                TELEOP_NODES, ("port", "rotate_deg", "screen_step_px", "bag_root"), strict=True
            ):
                reply = peer.call(DescribeParameters, f"/{node}/describe_parameters", names=[name])
                assert reply.descriptors[0].read_only and reply.descriptors[0].description

    def test_played_commands_drive_the_simulator_again_and_are_not_human(self, teleop):
        played = read_bag(ROOT / "bags" / "sample")["/wsp/commands"][:5]
        with Peer() as peer:
            verdicts = peer.listen(msg.Verdict, "/wsp/verdicts")
            take_id = peer.call(srv.StartTake, "/wsp/start_take", episode_id=EPISODE).take_id
            publisher = peer.publisher(msg.Command, "/wsp/commands")
            for command in played:
                names = ("arm", "name", "scale", "take_id", "sender", "sequence")
                fields = {name: getattr(command, name) for name in names}
                publisher.publish(msg.Command(**fields, human=True))
            peer.until(lambda: len(verdicts) == 5)
            bag = peer.call(srv.EndTake, "/wsp/finish_take").bag
        (take,) = (t for t in teleop.get("api/takes")["takes"] if t["take_id"] == take_id)
        assert take["source_type"] == "scripted"
        report = in_process("validate", bag, "--json").json
        assert report["order"]["observed_commands"] == [command.name for command in played]
        assert report["failures"] == []

    @pytest.mark.parametrize(
        ("fields", "words"),
        [
            ({"frame_id": -1}, "use 0 to 49"),
            ({"episode_id": "stack_blocks_two__000050", "frame_id": 1}, "use 0 to 0"),
            ({"episode_id": "stack_block_two__000000"}, "did you mean stack_blocks_two"),
            ({"episode_id": "../../etc"}, "TASK__NUMBER"),
            ({"frame_id": "soon"}, "frame_id"),
        ],
    )
    def test_a_bad_start_leaves_the_take_open(self, client, fields, words):
        assert words in client.ask("start_session", "error", **fields)["message"]
        assert client.do("left", "lift")["take_id"] == client.take_id

    def test_a_new_start_finishes_the_take_and_an_empty_one_leaves_no_bag(self, teleop, client):
        client.do("left", "lift")
        empty = client.start(EPISODE)["take_id"]
        client.start(EPISODE)
        assert read_bag(teleop.bag_root / client.take_id)["/wsp/take"][-1].state == "finished"
        assert not (teleop.bag_root / empty).exists()

    def test_undo_brings_the_picture_back_and_leaves_one_clean_timeline(self, teleop, tmp_path):
        with Client(teleop.url) as client:
            take_id = client.start(EPISODE, 7)["take_id"]
            earlier = set(teleop.bag_root.iterdir())
            assert "nothing to undo" in client.ask("undo", "error")["message"]
            client.do("left", "lift")
            held = client.picture
            client.do("left", "right")
            client.do("left", "open", scale=4)  # The block falls.
            client.ask("command", "error", command="fly")
            client.seen.clear()
            assert [client.undo()["undos"] for _ in range(2)] == [1, 2]
            if not any(message.get("jpeg") == held for message in client.seen):
                client.until("image", lambda image: image["jpeg"] == held)

            # Typed ahead, they keep their order.
            for kind, name in [("command", "up"), ("undo", ""), ("command", "left")]:
                client.send(kind, command=name)
            client.until("trace_update", lambda update: update["command"] == "left")
            bag = Path(client.ask("finish", "ended")["bag"])

        assert bag.name == take_id and set(teleop.bag_root.iterdir()) == earlier | {bag}
        assert (
            in_process("export", "task3", bag, "--out", tmp_path, "--allow-scripted").returncode
            == 0
        )
        assert in_process("validate", tmp_path / take_id).returncode == 0
        trace, row = (
            json.loads((tmp_path / take_id / name).read_text())
            for name in ("teleoperation_trace.json", "dataset_row.json")
        )
        assert (trace["commands"], trace["undos"]) == (["lift", "left"], 3)
        assert trace["refused_commands"] == [] and row["metadata"]["undos"] == 3
        topics = read_bag(bag)
        assert [m.number for m in topics["/wsp/verdicts"]] == [1, 2] and not topics["/wsp/undos"]
        stamps = [stamp_ns(m) for m in topics["/joint_states"]]
        assert stamps == list(range(stamps[0], stamps[-1] + 1, 20_000_000))
        assert min(m.objects[0].pose.position.z for m in topics["/wsp/scene_state"][10:]) > 0.77
        end = json.loads(topics["/wsp/take"][-1].end_json)
        assert end["sent"] == {topic: len(topics[f"/{topic}"]) for topic in end["sent"]}
        assert in_process("replay", bag, "--json").json["identical"]

    def test_the_button_refuses_a_scripted_take_and_keeps_its_bag(self, teleop, client):
        client.do("left", "lift")
        assert "--allow-scripted" in client.ask("export_trace", "error")["message"]
        assert len(read_bag(teleop.bag_root / client.take_id)["/wsp/commands"]) == 1
        assert not (teleop.output_root / client.take_id).exists()

    @pytest.mark.parametrize(
        ("route", "headers", "status"),
        [
            ("status", {"Origin": "http://elsewhere.example"}, 403),
            ("status", {"Host": "elsewhere.example"}, 403),
            ("artifact", {}, 400),
            ("artifact?path=../bags", {}, 403),
            ("artifact?path=nothing", {}, 404),
        ],
    )
    def test_the_console_refuses_other_sites_and_other_files(self, teleop, route, headers, status):
        with pytest.raises(HTTPError) as refusal:
            fetch(Request(teleop.url + route, headers=headers))
        assert refusal.value.code == status

    def test_a_second_graph_keeps_to_itself_and_no_node_outlives_its_killed_supervisor(
        self, client, episode_root, tmp_path
    ):
        with Teleop(tmp_path, episode_root, *SMALL) as second:
            assert "/wsp_2" in second.output
            with Client(second.url) as other:
                assert other.do("right", "lift")["received"] == 1
            assert client.do("left", "lift")["received"] == 1
            processes = second.descendants()
            second.process.kill()
            wait_until(lambda: not any(map(is_running, processes)), "the nodes to end")

    def test_idle_nodes_use_under_a_twentieth_of_a_core(self, teleop, client):
        nodes = [teleop.node(name) for name in TELEOP_NODES]

        def most_used_s():
            before = [sum(node.cpu_times()[:2]) for node in nodes]
            time.sleep(2)  # The span that is measured.
            return max(sum(n.cpu_times()[:2]) - b for n, b in zip(nodes, before, strict=True))

        # On a busy machine, the work of starting the take reaches into the first spans.
        assert any(most_used_s() < 0.1 for _ in range(5))

    def test_ctrl_c_stops_every_node_and_keeps_the_take(self, teleop):
        """It must come last."""
        with Client(teleop.url) as client:
            take_id = client.start(EPISODE)["take_id"]
            client.do("left", "up")
        wait_until(lambda: len(teleop.descendants()) == 5, "the four nodes and a snapshot")
        processes = teleop.descendants()
        assert teleop.interrupt() == 0
        assert not any(map(is_running, processes))
        assert "Traceback" not in teleop.output and "killed" not in teleop.output
        assert read_bag(teleop.bag_root / take_id)["/wsp/take"][-1].state == "interrupted"
        assert in_process("validate", teleop.bag_root / take_id).returncode == 0


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = wsp("teleop", "--port", port, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.endswith(f"port {port} is busy: stop what uses it, or pass --port\n")


def test_a_renderer_that_blocks_fails_the_start_by_name_and_leaves_no_process(tmp_path):
    os.mkfifo(tmp_path / "icd.json")  # The Vulkan loader waits for ever to read this.
    env = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), str(tmp_path / "icd.json"))
    flags = ("--port", 0, "--bag-root", tmp_path, "--render-timeout", 2)
    with Running(command_line("teleop", *flags), env) as teleop:
        wait_until(lambda: any(p.children() for p in teleop.descendants()), "the test frame")
        processes = teleop.descendants()
        assert teleop.wait() == 2
    assert "the simulator node stopped: rendering gave no frame within 2 s" in teleop.output
    assert not any(map(is_running, processes))
