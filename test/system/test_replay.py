"""`wsp replay`, `wsp play`, and the frames in a bag."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import RigidTransform, Rotation
from sensor_msgs.msg import JointState
from wsp_msgs import srv

from support.bags import read_bag, rewrite_bag, stamp_ns
from support.commands import wsp
from support.page import Console
from support.product import ROOT, Running, command_line, fetch
from support.ros import Peer

SAMPLE = ROOT / "bags" / "sample"


def test_a_take_replays_bit_for_bit(bag):
    done = wsp("replay", bag, "--json")
    assert done.returncode == 0
    assert (done.json["max_error"], done.json["first_divergent_tick"]) == (0, None)
    assert done.json["version_differences"] == []


def test_a_divergence_is_named_with_its_tick_size_and_versions(bag, tmp_path):
    def edit(topic, position, message):
        if (topic, position) == ("/wsp/scene_state", 40):
            message.objects[1].pose.position.x += 0.003
        if topic == "/wsp/take":
            message.info_json = message.info_json.replace('"sapien":"3.0.3"', '"sapien":"2.2"')
        return message

    done = wsp("replay", rewrite_bag(bag, tmp_path / "bag", edit), "--json")
    assert (done.returncode, done.json["identical"]) == (1, False)
    assert (done.json["first_divergent_tick"], done.json["first_divergent"]) == (200, "green block")
    assert done.json["max_error"] == pytest.approx(0.003)
    assert done.json["version_differences"] == ["sapien was 2.2 and is 3.0.3"]


def test_tf_leads_from_the_world_to_the_measured_tool_and_camera(bag):
    topics = read_bag(bag)
    assert len(topics["/tf"]) == len(topics["/wsp/telemetry"])
    at = 70
    links = {
        t.child_frame_id: t
        for m in (topics["/tf_static"][0], topics["/tf"][at])
        for t in m.transforms
    }

    def matrix(xyz, q):
        turn = Rotation.from_quat([q.x, q.y, q.z, q.w])
        return RigidTransform.from_components([xyz.x, xyz.y, xyz.z], turn).as_matrix()

    def in_world(frame):
        if frame == "world":
            return np.eye(4)
        link = links[frame]
        return in_world(link.header.frame_id) @ matrix(
            link.transform.translation, link.transform.rotation
        )

    telemetry = topics["/wsp/telemetry"][at]
    assert stamp_ns(topics["/tf"][at].transforms[0]) == stamp_ns(telemetry)
    measured = {"right_tool": telemetry.arms[1].tool_pose}
    measured["left_camera_optical_frame"] = telemetry.cameras[1].optical_pose
    for frame, pose in measured.items():
        np.testing.assert_allclose(
            in_world(frame), matrix(pose.position, pose.orientation), atol=1e-5
        )
    with AnyReader([bag]) as reader:
        (tf,) = (c for c in reader.connections if c.topic == "/tf")
        assert tf.digest == get_typestore(Stores.ROS2_JAZZY).hash_rihs01(tf.msgtype)


def test_play_publishes_the_bag_with_pause_rate_and_seek(browser):
    topics = read_bag(SAMPLE)
    recorded = [stamp_ns(message) for message in topics["/joint_states"]]
    with Running(command_line("play", SAMPLE, "--port", 0)) as play, Peer() as peer:
        url = play.expect(r"console is at (\S+)")[1]
        play.expect(r"monitor\] ready")
        with fetch(f"{url}status") as response:
            assert json.load(response)["playback"]["position_s"] == 0  # It waits for the page.
        with Console(browser, url) as console:
            page = console.page
            expect(page.locator("#chip-state")).to_have_text("Replay")
            console.wait_for("status", lambda status: status["playback"]["position_s"] > 0)
            page.click("#pause")
            expect(page.locator("#pause")).to_have_text("Play")
            states = peer.listen(JointState, "/joint_states", 5000)
            page.fill("#seek", page.get_attribute("#seek", "max"))
            expect(page.locator("#chip-success")).to_have_text("✓ Task succeeded")
            expect(page.locator("#log li")).to_have_count(len(topics["/wsp/commands"]))
            page.fill("#seek", "1.1")
            expect(page.locator("#position")).to_contain_text("1.1 /")
            page.locator("#seek").press("ArrowLeft")
            expect(page.locator("#chip-success")).to_have_text("Task not done yet")
            peer.until(lambda: states and stamp_ns(states[-1]) == recorded[50])

            states.clear()
            page.select_option("#rate", "8")
            console.wait_for("status", lambda status: status["playback"]["rate"] == 8)
            page.click("#pause")
            peer.until(lambda: states and stamp_ns(states[-1]) == recorded[-1])
            assert [stamp_ns(message) for message in states] == recorded[51:]
            expect(page.locator("#pause")).to_have_text("Play")
        assert "use 0.05 to 16" in peer.call(srv.SetPlayback, "/wsp/set_playback", rate=0.0).message
