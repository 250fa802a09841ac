"""The humanoid on the graph, and its bags in the commands that take any bag."""

import shutil
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from wsp_msgs import msg, srv

from support.bags import read_bag, stamp_ns
from support.humanoid import call, policy
from support.product import ROOT, Running, command_line, shared, wait_until
from support.recorded import HUMANOID
from support.ros import Peer
from wsp_data.bags.recovery import recover_all
from wsp_humanoid import g1

SMALL = ("--follow-camera-size", "128x96")
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATE = "/wsp/humanoid/state"


def live(tmp_path, *flags):
    flags = ("--policy", policy(), "--port", 0, "--bag-root", tmp_path, *SMALL, *flags)
    return Running(command_line("humanoid", *flags))


def test_a_bvh_file_is_played_in_the_console_and_its_bag_is_like_any_other(browser, tmp_path):
    motion = ("--motion", shared("humanoid/bvh/01_01.bvh"), "--motion-from", 8, "--motion-to", 9.5)
    with live(tmp_path, *motion, "--delay", 0.2) as graph, browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(graph.expect(r"console is at (\S+)")[1])
        expect(page.locator("#take-list li")).to_contain_text(["Passed"])
        expect(page.locator("#chip-scripted")).to_be_visible()
        assert page.evaluate("document.getElementById('picture').width") == 128
        with context.expect_page() as opened:
            page.click("text=Review")
        expect(opened.value.locator("#facts")).to_contain_text("0.2 s")
        opened.value.close()
        page.fill("#operator", "Ada")
        page.click("#start")
        expect(page.locator("#take-list li")).to_have_count(2)  # It is played again.
        expect(page.locator("#figures")).to_contain_text("ms a frame")
        assert graph.interrupt() == 0 and errors == []

    bag = sorted(tmp_path.glob("humanoid__01_01_*"))[1]
    found = read_bag(bag)
    assert '"operator_name":"Ada"' in found["/wsp/humanoid/take"][-1].end_json
    assert len(found["/wsp/humanoid/body_poses"]) > 1 and len(found["/wsp/humanoid/reference"]) > 1
    states = found[STATE]
    assert (np.diff([stamp_ns(state) for state in states]) == 20_000_000).all()
    for earlier, later in zip(states, states[10:], strict=False):
        assert list(earlier.live_joints_rad) == list(later.received_joints_rad)
    assert any(len(state.live_joints_rad) for state in states)
    assert call("replay", bag)[1]["identical"]
    assert call("validate", bag)[1]["failures"] == []
    status, audit = call("audit", bag)
    assert (status, audit["episodes"][0]["delay_ms"]) == (1, 200)
    assert call("view", bag, "--publish", tmp_path / "site")[1]["problems"] == []

    assert call("export", "lerobot", bag, "--out", tmp_path / "set")[0] == 0
    assert call("verify", tmp_path / "set")[1]["problems"] == []
    rows = pq.read_table(next((tmp_path / "set/data").rglob("*.parquet"))).to_pydict()
    assert len(rows["action"]) == states[-1].tick // 25
    assert rows["action"][7] == pytest.approx(states[40].command, abs=1e-6)
    measured = found["/joint_states"][35].position
    assert rows["observation.state"][7][6:] == pytest.approx(measured, abs=1e-6)


def test_a_headset_lifts_a_hand_and_a_crash_keeps_the_take(browser, tmp_path):
    viewport = {"width": 1000, "height": 540}
    with (
        live(tmp_path, "--https") as graph,
        Peer() as peer,
        browser.new_context(ignore_https_errors=True, viewport=viewport) as context,
    ):
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        scripts = (ROOT / "node_modules/iwer/build/iwer.min.js", ROOT / "test/support/headset.js")
        frozen = "headset.frozen = true"  # Its spy reads the pictures of the arms' console alone.
        page.add_init_script(";\n".join([*(path.read_text() for path in scripts), frozen]))
        page.goto(graph.expect(r"a headset opens (\S+)")[1])
        graph.expect(r"console\] ready")
        states = peer.listen(msg.HumanoidState, STATE, LATCHED)
        joints = peer.listen(JointState, "/joint_states", 1)
        page.evaluate("void headset.input('left').position.set(-0.2, 1.7, -0.4)")  # Held up.
        page.set_viewport_size({"width": 200, "height": 100})  # The emulator is slow to draw.
        page.dispatch_event("#enter", "click")

        left, right = (g1.JOINT_NAMES.index(f"{side}_shoulder_pitch_joint") for side in g1.SIDES)
        peer.until(lambda: joints and joints[-1].position[left] < -1.2)
        assert joints[-1].position[right] > joints[-1].position[left]
        page.evaluate("headset.device.activeSession.end()")
        peer.until(lambda: states[-1].mode == "standing" and joints[-1].position[left] > -0.3)
        assert abs(states[-1].root.position.x) < 0.5 and not states[-1].human
        ended = peer.call(srv.EndTake, "/wsp/discard_take")
        assert Path(ended.bag).parent.name == ".discarded" and errors == []
        assert read_bag(Path(ended.bag))["/wsp/headset"][0].head_tracked
        (audit,) = call("audit", ended.bag)[1]["episodes"]
        assert audit["interface"] == "vr" and audit["tracking"] > 0.95
        assert "no take is open" in peer.call(srv.EndTake, "/wsp/finish_take").message

        take_id = peer.call(srv.StartTake, "/wsp/start_take").take_id
        peer.until(lambda: states[-1].tick == 0)
        # As another program might send it: with no stamp, and its joints in another order.
        references = peer.publisher(msg.Reference, "/wsp/humanoid/reference")
        still = msg.Reference(joint_names=g1.JOINT_NAMES[::-1])
        still.joints_rad, still.root.position.z = g1.DEFAULT_POSE_RAD[::-1].tolist(), 0.8
        peer.until(lambda: references.publish(still) or states[-1].tick > 150)
        graph.node("tracker").kill()
        assert graph.wait() == 1 and "the tracker node stopped" in graph.output

    recover_all(tmp_path)  # As the next start does.
    found = call("recover", tmp_path / take_id)[1]
    assert found["was_whole"] and found["bag"].endswith("_recovered")
    status, summary = call("inspect", found["bag"])
    assert (status, summary["state"], summary["source_type"]) == (0, "interrupted", "scripted")
    assert summary["duration_s"] >= 0.5 and summary["joint_error_received"] < 0.15
    assert call("replay", found["bag"])[1]["identical"]


def test_play_publishes_the_bag_and_shows_its_picture_and_figures(browser):
    found = read_bag(HUMANOID)
    recorded = [stamp_ns(message) for message in found["/joint_states"]]
    with (
        Running(command_line("play", HUMANOID, "--port", 0, "--paused")) as play,
        Peer() as peer,
        browser.new_context() as context,
    ):
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(play.expect(r"console is at (\S+)")[1])
        play.expect(r"monitor\] ready")
        joints = peer.listen(JointState, "/joint_states", 5000)
        expect(page.locator("#chip-state")).to_have_text("Replay")
        expect(page.locator("#start")).to_be_hidden()
        width_px = found["/follow_camera/camera_info"][0].width
        expect(page.locator("#picture")).to_have_js_property("width", width_px)

        # What the player publishes before it has found this listener is lost.
        places = cycle(["0.4", "0.6"])
        peer.until(lambda: joints or page.fill("#seek", next(places)) or page.wait_for_timeout(100))
        page.fill("#seek", "1")
        expect(page.locator("#live-note")).to_have_text("1.0 s")
        peer.until(lambda: joints and stamp_ns(joints[-1]) == recorded[50])
        page.fill("#seek", "0.2")
        errors_rad = found["/joint_states"][10].position - found[STATE][10].live_joints_rad
        expect(page.locator("#figures")).to_contain_text(f"{np.abs(errors_rad).mean():.3f} /")
        peer.until(lambda: stamp_ns(joints[-1]) == recorded[10])

        joints.clear()
        page.select_option("#rate", "4")
        status = f"{page.url}status"
        wait_until(lambda: page.request.get(status).json()["playback"]["rate"] == 4, "the rate")
        page.click("#pause")
        peer.until(lambda: joints and stamp_ns(joints[-1]) == recorded[-1])
        assert [stamp_ns(message) for message in joints] == recorded[11:]
        expect(page.locator("#pause")).to_have_text("Play")
        assert play.interrupt() == 0 and errors == []


@pytest.mark.skipif(shutil.which("ros2") is None, reason="the ros2 command is not installed")
def test_the_launch_file_records_a_clip_through_rosbag2(tmp_path):
    given = {"policy": policy(), "motion": shared("humanoid/walk_004.npz"), "motion_to": 2}
    given |= {"port": 0, "bag_root": tmp_path}
    line = ["ros2", "launch", "wsp", "humanoid.launch.py", *(f"{k}:={v}" for k, v in given.items())]
    with Running(line, {"PYTHONUNBUFFERED": "1"}) as launch:
        bag = launch.expect(r"finished take: (\S+)")[1]
        assert launch.interrupt() == 0
    assert launch.output.count("process has finished cleanly") == 4
    status, summary = call("inspect", bag)
    assert (status, summary["fell"]) == (0, False) and summary["frames_used"] > 50
    assert call("replay", bag)[1]["identical"]
