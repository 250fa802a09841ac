"""A lab's plug-ins on the real graph: a task that has no expert, and an input device."""

import json
import os
from pathlib import Path

import pytest
from std_msgs.msg import Float64
from wsp_msgs import msg, srv

from support import commands
from support.bags import read_bag
from support.lab import PUSH, install_lab
from support.plugins import install
from support.product import SMALL, Teleop, wait_until, wsp
from support.ros import Peer

EPISODE = "push_cube__001234"
PEDAL = """
import wsp

class Pedal(wsp.InputSource):
    def __init__(self, options):
        self.topics = {"pedal": "std_msgs/msg/Float64"}

    def read(self, topic, message, take):
        down = wsp.Intent("left", "pedal", linear_m_s=(0, 0, -message.data))
        return wsp.ParsedInput([down], raw_json=str(message.data))
"""


@pytest.fixture(scope="module")
def with_lab(tmp_path_factory):
    site = install_lab(tmp_path_factory.mktemp("lab"))
    install(site, "lab_pedal", PEDAL, {"wsp.inputs": {"pedal": "lab_pedal:Pedal"}})
    paths = (str(site), os.environ.get("PYTHONPATH", ""))
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


@pytest.fixture(scope="module")
def teleop(tmp_path_factory, with_lab):
    folder = tmp_path_factory.mktemp("plugged")
    (guards := folder / "guards.yaml").write_text("table_clearance_m: 0.1")
    flags = (*SMALL, "--mode", "continuous", "--guard-config", guards)
    with Teleop(folder, folder / "episodes", *flags, env=with_lab, episode=EPISODE) as running:
        yield running


def test_the_console_lists_the_task_and_opens_its_take(teleop):
    assert teleop.get("api/scenes")["tasks"][-1]["label"] == "Push a cube"
    episode = teleop.get(f"api/episodes/{EPISODE}")
    assert (episode["instruction"], episode["video"]) == ("Push the cube to the right.", "")
    assert wait_until(lambda: list(teleop.bag_root.glob(f"{EPISODE}_*")), "the take's bag")
    assert not teleop.bag_root.with_name("episodes").exists()


@pytest.mark.usefixtures("teleop")
def test_the_device_drives_an_arm_within_the_guards_and_is_recorded():
    with Peer() as peer:
        safety, pedal = peer.listen(msg.Safety, "/wsp/safety"), peer.publisher(Float64, "/pedal")
        peer.until(
            lambda: (
                pedal.publish(Float64(data=0.1))
                or any("left: table clearance" in report.guards for report in safety)
            )
        )
        messages = read_bag(Path(peer.call(srv.EndTake, "/wsp/finish_take").bag))
    assert 0.835 < messages["/wsp/left/tool_pose"][-1].pose.position.z < 0.86
    assert {(m.topic, json.loads(m.raw_json), m.human) for m in messages["/wsp/inputs"]} == {
        ("pedal", 0.1, False)
    }


@pytest.mark.usefixtures("teleop")
def test_its_take_validates_replays_and_exports_where_the_task_is_not_installed(tmp_path, with_lab):
    (tmp_path / "script.txt").write_text("\n".join(" ".join(map(str, step)) for step in PUSH))
    done = wsp(
        *("drive", tmp_path / "script.txt", "--episode-id", EPISODE, *SMALL, "--json"),
        *("--bag-root", tmp_path / "bags", "--episode-root", tmp_path / "episodes"),
        env=with_lab,
    )
    assert done.returncode == 0 and done.json["success"], done.stderr
    assert "/wsp_2" in done.stderr  # Beside the console's graph.
    assert not (tmp_path / "episodes").exists()

    bag = done.json["bag"]
    assert commands.wsp("replay", bag, "--json").json["identical"]
    for line in (
        ("validate", bag),
        ("export", "task3", bag, "--out", tmp_path / "task3", "--allow-scripted"),
        ("export", "lerobot", bag, "--out", tmp_path / "lerobot"),
        ("inspect", tmp_path / "lerobot"),
    ):
        done = commands.wsp(*line)
        assert done.returncode == 0, done.stdout + done.stderr
