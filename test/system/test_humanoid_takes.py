"""The humanoid on the graph, and its bags in the commands that take any bag."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from wsp_msgs import msg, srv

from support.bags import read_bag, rewrite_bag, stamp_ns
from support.humanoid import linear_policy, policy
from support.product import ROOT, Running, command_line, shared, wsp
from support.ros import Peer
from wsp.cli.main import run
from wsp_data.media.video import probe_video
from wsp_humanoid import g1
from wsp_humanoid.data.recovery import recover_crashed

SMALL = ("--follow-camera-size", "128x96")
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATE, TAKE = "/wsp/humanoid/state", "/wsp/humanoid/take"


@pytest.fixture
def call(capsys):
    """In this process, to save its start."""

    def call(*arguments):
        status = run([*map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return call


def live(tmp_path, *flags):
    flags = ("--policy", policy(), "--port", 0, "--bag-root", tmp_path, *SMALL, *flags)
    return Running(command_line("humanoid", *flags))


@pytest.fixture(scope="module")
def fallen(tmp_path_factory):
    """Under a policy that only holds the default pose, and pushed. It needs no public file."""
    folder = tmp_path_factory.mktemp("fallen")
    still = {"root_pos": [[0, 0, 0.8]] * 300, "root_rot": [[0, 0, 0, 1]] * 300}
    np.savez(folder / "still.npz", fps=30, dof_pos=[g1.DEFAULT_POSE_RAD] * 300, **still)
    return wsp(
        *("humanoid", "track", folder / "still.npz", "--push", 40, "--seed", 3, *SMALL, "--json"),
        *("--policy", linear_policy(folder / "stiff.onnx", np.zeros((1432, 29)))),
        *("--bag-root", folder, "--video", folder / "fall.mp4"),
    )


def test_a_fall_ends_the_take_and_is_recorded(fallen, call, tmp_path):
    report = fallen.json
    assert fallen.returncode == 1 and report["fell"] and report["duration_s"] < 5
    found = read_bag(bag := Path(report["bag"]))
    states, end = found[STATE], json.loads(found[TAKE][-1].end_json)
    assert [state.mode for state in states].index("fallen") == len(states) - 1
    assert (end["fell"], end["cause"], end["human"]) == (True, "the robot fell", False)
    assert probe_video(Path(report["video"])).frames == states[-1].tick // 10 + 1
    errors = [np.abs(m.position - g1.DEFAULT_POSE_RAD).mean() for m in found["/joint_states"][1:]]
    assert report["joint_error_received"] == pytest.approx(np.mean(errors))

    status, exported = call("export", "lerobot", bag, "--out", tmp_path)
    assert status == 1 and "failed validation" in exported["skipped"][0]["message"]


def test_replay_is_exact_and_finds_a_push_that_was_left_out(fallen, call, tmp_path):
    bag = Path(fallen.json["bag"])
    assert call("replay", bag)[1]["identical"]
    pushed = next(state.tick for state in read_bag(bag)[STATE] if state.hand_forces_n.any())

    def without_pushes(topic, _position, message):
        if topic == STATE:
            message.hand_forces_n = np.zeros(6)
        return message

    status, found = call("replay", rewrite_bag(bag, tmp_path / "calm", without_pushes))
    assert (status, found["first_divergent_tick"]) == (1, pushed)


def test_a_missing_step_or_a_newer_format_is_said(fallen, call, tmp_path):
    bag = Path(fallen.json["bag"])
    holed = rewrite_bag(bag, tmp_path / "a", lambda t, n, m: None if (t, n) == (STATE, 9) else m)
    status, summary = call("inspect", holed)
    assert status == 1 and " steps" in summary["problems"][0]
    assert "has gaps" in call("replay", holed)[1]["error"]

    def newer(topic, _position, message):
        if topic == TAKE:
            message.info_json = message.info_json.replace('_version":1', '_version":2')
        return message

    assert "upgrade wsp" in call("replay", rewrite_bag(bag, tmp_path / "b", newer))[1]["error"]


def test_rows_off_the_recorded_grid_are_drawn_again(fallen, tmp_path):
    flags = ("--out", tmp_path, "--include-invalid", "--fps", 25, "--json")
    frames = wsp("export", "lerobot", fallen.json["bag"], *flags).json["frames"]
    assert frames == read_bag(Path(fallen.json["bag"]))[STATE][-1].tick // 10
    assert probe_video(next(tmp_path.rglob("*.mp4"))).frames == frames


def test_a_bvh_file_is_played_in_the_console_and_its_bag_is_like_any_other(browser, call, tmp_path):
    motion = ("--motion", shared("humanoid/bvh/01_01.bvh"), "--motion-from", 8, "--motion-to", 9.5)
    with live(tmp_path, *motion, "--delay", 0.2) as graph, browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(graph.expect(r"console is at (\S+)")[1])
        expect(page.locator("#take-list li")).to_contain_text(["Stood"])
        expect(page.locator("#chip-scripted")).to_be_visible()
        assert page.evaluate("document.getElementById('picture').width") == 128
        with context.expect_page() as opened:
            page.click("text=Review")
        expect(opened.value.locator("#facts")).to_contain_text("0.2 s")
        opened.value.close()
        page.click("#start")
        expect(page.locator("#take-list li")).to_have_count(2)  # It is played again.
        expect(page.locator("#figures")).to_contain_text("ms a frame")
        assert graph.interrupt() == 0 and errors == []

    bag = sorted(tmp_path.glob("humanoid__01_01_*"))[1]
    found = read_bag(bag)
    assert len(found["/wsp/humanoid/body_poses"]) > len(found["/wsp/humanoid/reference"]) > 25
    states = found[STATE]
    assert (np.diff([stamp_ns(state) for state in states]) == 20_000_000).all()
    for earlier, later in zip(states, states[10:], strict=False):
        assert list(earlier.live_joints_rad) == list(later.received_joints_rad)
    assert any(len(state.live_joints_rad) for state in states)
    assert call("replay", bag)[1]["identical"]
    assert call("view", bag, "--publish", tmp_path / "site")[1]["problems"] == []

    assert call("export", "lerobot", bag, "--out", tmp_path / "set")[0] == 0
    assert call("verify", tmp_path / "set")[1]["problems"] == []
    rows = pq.read_table(next((tmp_path / "set/data").rglob("*.parquet"))).to_pydict()
    assert len(rows["action"]) == states[-1].tick // 25
    assert rows["action"][7] == pytest.approx(states[40].command, abs=1e-6)
    measured = found["/joint_states"][35].position
    assert rows["observation.state"][7][6:] == pytest.approx(measured, abs=1e-6)


def test_a_headset_lifts_a_hand_and_a_crash_keeps_the_take(browser, call, tmp_path):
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

    recover_crashed(tmp_path)  # As the next start does.
    found = call("recover", tmp_path / take_id)[1]
    assert found["was_whole"] and found["bag"].endswith("_recovered")
    status, summary = call("inspect", found["bag"])
    assert (status, summary["state"], summary["source_type"]) == (0, "interrupted", "scripted")
    assert summary["duration_s"] >= 0.5 and summary["joint_error_received"] < 0.15
    assert call("replay", found["bag"])[1]["identical"]


@pytest.mark.skipif(shutil.which("ros2") is None, reason="the ros2 command is not installed")
def test_the_launch_file_records_a_clip_through_rosbag2(call, tmp_path):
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
