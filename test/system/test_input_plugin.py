"""A lab's own input device, installed by an entry point, on the real graph."""

import json

from std_msgs.msg import Float64
from wsp_msgs import msg, srv

from support.bags import read_bag
from support.plugins import install
from support.product import SMALL, Path, Teleop
from support.ros import Peer

PEDAL = """
import wsp

class Pedal(wsp.InputSource):
    def __init__(self, options):
        self.topics = {"pedal": "std_msgs/msg/Float64"}

    def read(self, topic, message, take):
        down = wsp.Intent("left", "pedal", linear_m_s=(0, 0, -message.data))
        return wsp.ParsedInput([down], raw_json=str(message.data))
"""


def test_it_drives_an_arm_within_the_guards_and_is_recorded(tmp_path, episode_root):
    plugin = install(tmp_path, "lab_pedal", PEDAL, {"wsp.inputs": {"pedal": "lab_pedal:Pedal"}})
    (guards := tmp_path / "guards.yaml").write_text("table_clearance_m: 0.1")
    flags = (*SMALL, "--mode", "continuous", "--guard-config", guards)
    with Teleop(tmp_path, episode_root, *flags, env={"PYTHONPATH": str(plugin)}), Peer() as peer:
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
