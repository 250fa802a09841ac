"""Continuous mode through the whole graph, from the page and from ROS."""

import json
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseStamped, TwistStamped
from playwright.sync_api import expect
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Bool, Float64
from wsp_msgs import msg, srv

from support.bags import read_bag
from support.commands import wsp
from support.page import GAMEPADS, Console
from support.product import EPISODE, ROOT, SMALL, Teleop, suspended, wait_until
from support.ros import Peer
from support.sockets import Client


@pytest.fixture(scope="module")
def teleop(tmp_path_factory, episode_root):
    folder = tmp_path_factory.mktemp("continuous")
    (folder / "guards.yaml").write_text("Table_Clearance_M: 0.1\r\n", "utf-8-sig")
    flags = ("--mode", "continuous", "--allow-scripted", "--guard-config", folder / "guards.yaml")
    flags += ("--joy-config", "spacemouse", "--human-inputs", "joy", "--linear-speed", 0.08)
    with Teleop(folder, episode_root, *SMALL, *flags) as running:
        yield running


@pytest.fixture
def console(browser, teleop):
    with Console(browser, teleop.url) as console:
        console.start_take()
        console.wait_for("telemetry", lambda telemetry: telemetry["tick"] == 0)
        yield console


@pytest.fixture
def peer(teleop):
    with Peer() as peer:
        peer.seen = peer.listen(msg.Telemetry, "/wsp/telemetry")
        assert peer.call(srv.StartTake, "/wsp/start_take", episode_id=EPISODE).success
        peer.until(lambda: peer.seen and peer.seen[-1].tick == 0)
        yield peer


def until_arm(console, index, condition):
    console.wait_for("telemetry", lambda telemetry: condition(telemetry["arms"][index]))


def stream(peer, topic, make, condition):
    publisher = peer.publisher(type(make()), topic)
    peer.until(lambda: publisher.publish(make()) or condition(peer.seen[-1].arms))


def test_keys_and_a_gamepad_drive_both_arms_and_the_take_exports_and_replays(console, teleop):
    page = console.page
    page.evaluate(f"() => {{{GAMEPADS} window.pad = pads[0]}}")
    page.keyboard.down("e")
    expect(page.locator("#guards")).to_contain_text("Left: table clearance")
    page.keyboard.up("e")
    page.keyboard.press("2")
    page.evaluate("rested()")  # A pad drives only once it has been seen at rest.
    page.evaluate("pad.axes[1] = -0.5; pad.buttons[7].value = 0.3")
    until_arm(
        console, 1, lambda arm: arm["tool_pose"]["xyz_m"][1] > -0.14 and arm["gripper_target"] < 0.7
    )
    page.evaluate("pad.axes[1] = pad.buttons[7].value = 0")
    page.click("#export")
    expect(page.locator("#toast")).to_contain_text("Exported and valid")

    folder = Path(page.inner_text("#toast").partition(": ")[2])
    trace = json.loads((folder / "teleoperation_trace.json").read_text())
    assert (trace["source_type"], trace["arms_used"]) == ("scripted", ["left", "right"])
    assert len({tuple(action) for action in trace["frame_actions"]}) > 5
    assert len(trace["frame_actions"]) == trace["frames"]
    assert wsp("replay", teleop.bag_root / folder.name, "--json").json["identical"]

    topics = read_bag(teleop.bag_root / folder.name)
    devices = [json.loads(message.raw_json)["device"] for message in topics["/wsp/inputs"]]
    assert devices[0]["keys"] == ["delift"] and any(
        d["gamepads"][0]["axes"][1] == -0.5 for d in devices
    )
    assert len(topics["/wsp/requests"]) == len(topics["/wsp/joint_actions"]) - 1
    requested_m = min(m.arms[0].tool_pose.position.z for m in topics["/wsp/requests"])
    measured_m = min(m.pose.position.z for m in topics["/wsp/left/tool_pose"])
    assert requested_m < 0.84 == pytest.approx(measured_m, abs=0.002)


def test_a_drag_takes_the_tool_to_the_pointer(console):
    page, box = console.page, console.page.locator("#overlay").bounding_box()
    u, v = console.latest["telemetry"]["arms"][1]["tool_uv_px"]
    zoom = min(box["width"] / 160, box["height"] / 120)
    x, y = (
        box["x"] + box["width"] / 2 + (u - 80) * zoom,
        box["y"] + box["height"] / 2 + (v - 60) * zoom,
    )

    def drag_has_arrived():
        # On a busy machine the page may fall silent, and the clutch must then be pressed again.
        now_u, now_v = console.latest["telemetry"]["arms"][1]["tool_uv_px"]
        page.mouse.move(x + (now_u - u) * zoom, y + (now_v - v) * zoom)
        page.mouse.down()
        page.mouse.move(x - 8 * zoom, y + 4 * zoom, steps=8)
        tick = console.latest["telemetry"]["tick"]
        console.wait_for("telemetry", lambda telemetry: telemetry["tick"] > tick + 100)
        page.mouse.up()
        return console.latest["telemetry"]["arms"][1]["tool_uv_px"] == pytest.approx(
            (u - 8, v + 4), abs=0.7
        )

    wait_until(drag_has_arrived, "the tool to reach the pointer")
    assert console.latest["telemetry"]["arms"][1]["tool_pose"]["xyz_m"][2] == pytest.approx(
        0.88, abs=0.002
    )


def test_losing_focus_holds_and_the_stop_key_latches(console):
    page = console.page
    page.keyboard.down("j")
    console.wait_for("telemetry", lambda telemetry: telemetry["tick"] > 20)
    page.evaluate("dispatchEvent(new Event('blur'))")
    expect(page.locator("#guards")).to_contain_text("focus lost")
    page.keyboard.up("j")
    page.keyboard.press("Space")
    expect(page.locator("#guards")).to_contain_text("Emergency stop")
    tick = console.latest["telemetry"]["tick"] + 50  # Telemetry can be older than the notice.
    console.wait_for("telemetry", lambda telemetry: telemetry["tick"] >= tick)
    tick = console.latest["telemetry"]["tick"]
    held = console.latest["telemetry"]["arms"][0]["joint_targets_rad"]
    page.keyboard.down("q")
    console.wait_for("telemetry", lambda telemetry: telemetry["tick"] > tick + 100)
    page.keyboard.up("q")
    assert console.latest["telemetry"]["arms"][0]["joint_targets_rad"] == held
    page.click("#reset-stop")
    expect(page.locator("#reset-stop")).to_be_hidden()


def test_a_declared_joystick_is_human_and_an_undeclared_twist_is_not(peer, teleop):
    def source_type():
        take_id = peer.call(srv.EndTake, "/wsp/finish_take").take_id
        return next(t for t in teleop.get("api/takes")["takes"] if t["take_id"] == take_id)[
            "source_type"
        ]

    readings = cycle([Joy(axes=[x, 0, 0, 0, 0, 0], buttons=[0, 0]) for x in (0, *[0.4] * 9)])
    stream(peer, "/joy", lambda: next(readings), lambda arms: arms[0].tool_pose.position.y > -0.14)
    assert source_type() == "human_teleoperation"

    peer.call(srv.StartTake, "/wsp/start_take", episode_id=EPISODE)
    twist = TwistStamped()
    twist.header.frame_id, twist.twist.linear.x = "tool", -0.05
    stream(peer, "/wsp/right/twist", lambda: twist, lambda arms: arms[1].tool_pose.position.z > 0.9)
    assert source_type() == "scripted"


def test_poses_joints_and_grippers_from_ros(peer):
    pose, clutch = PoseStamped(), peer.publisher(Bool, "/wsp/left/clutch")

    def rising():
        pose.pose.position.z += 0.001
        clutch.publish(Bool(data=round(pose.pose.position.z * 1000) % 40 != 0))
        return pose

    stream(peer, "/wsp/left/target_pose", rising, lambda arms: arms[0].tool_pose.position.z > 0.89)
    stream(
        peer,
        "/wsp/left/gripper",
        lambda: Float64(data=0.3),
        lambda arms: abs(arms[0].gripper_opening - 0.3) < 0.01,
    )

    goal = [angle + 0.1 for angle in peer.seen[-1].arms[1].joint_targets_rad]
    leader = JointState(name=[f"right_joint_{n}" for n in range(6)][::-1], position=goal[::-1])
    stream(
        peer,
        "/wsp/joint_targets",
        lambda: leader,
        lambda arms: list(arms[1].joint_positions_rad) == pytest.approx(goal, abs=0.002),
    )
    safety = peer.listen(msg.Safety, "/wsp/safety")
    stream(
        peer,
        "/wsp/joint_targets",
        lambda: JointState(name=["elbow"], position=[0.0]),
        lambda _: safety and "has elbow" in "".join(safety[-1].guards),
    )


def test_the_stop_topic_accepts_a_best_effort_publisher(peer, teleop):
    stop = peer.node.create_publisher(Bool, "/wsp/estop", qos_profile_sensor_data)
    peer.until(lambda: stop.publish(Bool(data=True)) or teleop.get("status")["safety"]["stopped"])
    peer.node.destroy_publisher(stop)
    assert "reset it first" in peer.call(srv.SetSafety, "/wsp/set_safety", action="arm").message
    assert peer.call(srv.SetSafety, "/wsp/set_safety", action="reset").success


def test_a_twist_that_streams_through_a_new_take_waits_for_a_zero(peer):
    twist, publisher = TwistStamped(), peer.publisher(TwistStamped, "/wsp/right/twist")
    twist.twist.linear.z = 0.02
    safety = peer.listen(msg.Safety, "/wsp/safety")
    timer = peer.node.create_timer(0.01, lambda: publisher.publish(twist))
    peer.until(lambda: peer.seen[-1].tick > 0)

    def is_barred():
        return safety and "right: release the input" in safety[-1].guards

    def bars_a_new_take():
        peer.seen.clear()
        peer.call(srv.StartTake, "/wsp/start_take", episode_id=EPISODE)
        peer.until(lambda: any(state.tick == 0 for state in peer.seen))
        peer.until(lambda: is_barred() or peer.seen[-1].tick > 0)
        return is_barred()

    # On a busy machine this stream may pause just as the take opens, which rightly counts as rest.
    assert any(bars_a_new_take() for _ in range(3))
    peer.until(lambda: peer.seen[-1].tick == 0)
    peer.until(lambda: publisher.publish(TwistStamped()) or peer.seen[-1].tick > 0)
    timer.cancel()


def test_a_stop_cuts_a_simulated_step_short_and_the_take_replays(peer, teleop):
    peer.call(srv.StartTake, "/wsp/start_take", episode_id=EPISODE, mode="step")
    results = peer.listen(msg.CommandResult, "/wsp/command_results")
    stop, commands = (
        peer.publisher(Bool, "/wsp/estop"),
        peer.publisher(msg.Command, "/wsp/commands"),
    )
    safety, names = peer.listen(msg.Safety, "/wsp/safety"), cycle(["roll_pos", "roll_neg"])

    def cut_short():  # On a busy machine the step may be over before the stop is sent.
        frames, count = len(peer.seen), len(results)
        commands.publish(msg.Command(arm="left", name=next(names), scale=4.0))
        peer.until(lambda: len(peer.seen) > frames)
        stop.publish(Bool(data=True))
        peer.until(lambda: len(results) > count and safety and safety[-1].stopped)
        assert peer.call(srv.SetSafety, "/wsp/set_safety", action="reset").success
        peer.until(lambda: not safety[-1].stopped)
        return [travel.guards for travel in results[-1].travels]

    assert wait_until(cut_short, "a step to be cut short") == [["emergency stop"]]
    bag = peer.call(srv.EndTake, "/wsp/finish_take").bag
    assert wsp("replay", bag, "--json").json["identical"]


def test_a_stall_is_reported_and_recorded_as_a_shortfall(peer, teleop):
    stream(
        peer,
        "/wsp/left/gripper",
        lambda: Float64(data=0.5),
        lambda arms: arms[0].gripper_target < 0.6,
    )
    verdicts = peer.listen(msg.Verdict, "/wsp/verdicts")
    with suspended(teleop.node("simulator")):
        time.sleep(0.6)  # The stall itself.
    peer.until(lambda: any("real_time" in verdict.checks for verdict in verdicts))
    teleop.expect("% of real time")
    report = wsp("validate", peer.call(srv.EndTake, "/wsp/finish_take").bag, "--json").json
    assert "real_time" in {warning["check"] for warning in report["warnings"]}
    assert report["failures"] == []


def test_a_step_is_refused_in_a_continuous_take_and_the_mode_can_change(teleop):
    with Client(teleop.url) as client:
        client.start(EPISODE)
        assert "continuous" in client.ask("command", "error", command="up")["message"]
        client.send("start_session", mode="step")
        client.until(
            "status", lambda status: status["state"] == "ready" and status["mode"] == "step"
        )
        assert client.do("left", "up")["command_count"] == 1


def test_a_client_on_cyclone_dds_drives_the_arm_and_reads_its_joints(peer):
    script = ROOT / "test" / "support" / "cyclone_client.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    first_rad, last_rad = json.loads(done.stdout)
    assert last_rad - first_rad < -0.1
    peer.until(lambda: peer.seen[-1].arms[0].tool_pose.position.x > -0.19)
