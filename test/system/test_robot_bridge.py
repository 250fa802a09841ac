"""The robot bridge, against the mock and against a robot with faults."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float64MultiArray
from wsp_msgs import msg, srv

from support.bags import read_bag
from support.commands import wsp as in_process
from support.fake_robot import JOINTS, START_RAD, FakeRobot, faults, write_config
from support.page import Console
from support.product import ROOT, Running, Teleop, command_line, wait_until, wsp
from support.ros import Peer
from support.sockets import Client
from wsp.ros.runtime import LATCHED_QOS
from wsp_data.bags.take import load_take

SCRIPT = "left up 0.4\nleft lift\nleft yaw_pos 0.5\nleft close"


@pytest.mark.parametrize(
    ("name", "mode"), [("widowx_ai_pair", "step"), ("mock", "continuous"), ("panda", "step")]
)
def test_a_shipped_config_drives_the_mock_and_its_take_exports(tmp_path, name, mode):
    (tmp_path / "script").write_text(SCRIPT)
    flags = ("--robot", "mock", "--robot", name, "--mode", mode, "--bag-root", tmp_path)
    driven = wsp("drive", tmp_path / "script", *flags, "--json")
    assert driven.returncode < 2 and "rejected" not in driven.stderr, driven.stderr
    assert (driven.json["refused"], faults(driven.json["failures"])) == (0, [])
    done = in_process(
        "export",
        "task3",
        driven.json["bag"],
        "--out",
        tmp_path / "out",
        "--allow-scripted",
        "--json",
    )
    assert done.returncode == driven.returncode, done.stdout
    trace = json.loads((Path(done.json["takes"][0]) / "teleoperation_trace.json").read_text())
    assert (trace["backend"], trace["versions"]["robot"]) == ("robot", "mock")
    assert len(trace["frame_ages_sec"]) == len(trace["frame_actions"]) == trace["frames"]
    assert len(trace["action_names"]) == (8 if name == "panda" else 14)

    poses = [m.pose.position for m in read_bag(Path(driven.json["bag"]))["/wsp/left/tool_pose"]]
    moved_m = (poses[-1].x - poses[0].x, poses[-1].y - poses[0].y, poses[-1].z - poses[0].z)
    if mode == "step":
        assert moved_m == pytest.approx((0, 0.024, 0.02), abs=0.002)
    else:  # A script's velocities last by the wall clock, so a busy machine changes the distance.
        assert abs(moved_m[0]) < 0.002 < min(moved_m[1:])
    assert "not simulated" in in_process("replay", driven.json["bag"]).stderr


def test_the_mocks_faults_disarm_by_name_and_the_take_says_what_happened(tmp_path):
    flags = ("--robot", "mock", "--robot", "franka")
    with (
        Teleop(tmp_path, tmp_path, *flags, episode="demonstration__0") as teleop,
        Client(teleop.url, "ws?detail") as client,
        Peer() as peer,
    ):

        def fault(**values):
            given = [Parameter(n, value=value).to_parameter_msg() for n, value in values.items()]
            peer.call(SetParameters, "/mock_robot/set_parameters", parameters=given)

        def notices():
            return " ".join(teleop.get("status")["safety"]["guards"])

        arm(teleop, client)
        client.do("left", "lift")
        closed = client.do("left", "close")["telemetry"]["robot"]["left"]["gripper_runtime"]
        assert closed["qpos_mean"] < 0.7

        for name, broken, sound, words in [
            ("inactive_controllers", "fr3_arm_controller", "", "fr3_arm_controller is inactive"),
            ("driver", "frozen", "alive", "have not advanced"),
        ]:
            fault(**{name: broken})
            assert words in until_disarmed(teleop)
            assert words in client.ask("arm", "error")["message"]
            wait_until(lambda said=words: said in notices(), "a notice")
            fault(**{name: sound})
            wait_until(lambda: not notices(), "the fault to clear")
            arm(teleop, client)

        fault(abort_goals=True)
        client.do("left", "close")
        wait_until(lambda: "for fr3_finger_joint1 was aborted" in notices(), "a notice")
        bag = client.ask("finish", "ended")["bag"]
    report = in_process("validate", bag).stdout
    assert "fr3_arm_controller is inactive" in report and "was aborted" in report


@pytest.fixture
def robot():
    with FakeRobot() as robot:
        yield robot


def until_disarmed(teleop):
    return wait_until(lambda: teleop.get("status")["safety"]["cause"], "the robot to be disarmed")


def arm(teleop, client):
    client.send("arm")
    wait_until(lambda: teleop.get("status")["safety"]["armed"], "the robot to be armed")


def hear_of_faulty_sensors(robot, console):
    banner = console.page.locator("#guards")
    console.start_take()
    robot.bgr, robot.stuck = (0, 0, 0), {"elbow_joint": robot.positions["elbow_joint"]}
    expect(banner).to_contain_text("Camera head_camera is black")
    assert console.press("q") == ("right · lift", "fail")
    console.press("q")  # The other joints move again, so the elbow's reading is no old one.
    expect(banner).to_contain_text("Joint elbow_joint is stuck")
    robot.bgr, robot.stuck = FakeRobot.bgr, {}
    console.press("e")
    expect(banner).to_be_hidden()


def test_it_starts_disarmed_from_the_measured_pose_and_holds_on_faults(robot, tmp_path, browser):
    config = write_config(tmp_path, lambda c: c["limits"].update(stale_state_s=2))
    flags = ("--robot", config, "--allow-scripted")
    with Teleop(tmp_path, tmp_path, *flags) as teleop:
        with Console(browser, teleop.url) as console:
            page = console.page
            expect(page.locator("#guards")).to_contain_text("Disarmed")
            assert console.press("q") == ("right · lift", "refused") and robot.commands == []
            robot.positions[JOINTS[0]] = 0.1  # Moved by hand.
            expect(page.locator("#arm-figures")).to_contain_text("Joints 6°")
            page.click("#arm")
            expect(page.locator("#disarm")).to_be_enabled()
            assert console.press("q") == ("right · lift", "pass")
            assert robot.commands[0] == pytest.approx([0.1, *START_RAD[1:]], abs=0.002)
            assert console.press("z") == ("right · close", "refused")
            page.click("#export")
            expect(page.locator("#toast")).to_contain_text(str(teleop.output_root))
            hear_of_faulty_sensors(robot, console)
        (folder,) = {path.parent for path in teleop.output_root.rglob("first_frame.png")}
        assert faults(in_process("validate", folder, "--json").json["failures"]) == []
        assert Image.open(folder / "first_frame.png").getpixel((9, 9)) == pytest.approx(
            (220, 0, 0), abs=4
        )

        with Client(teleop.url) as client:
            wait_until(lambda: client.ask("take_control", "control")["holder"] == "you", "control")
            client.start("demonstration__000001")
            robot.silent = True
            assert "stale state" in until_disarmed(teleop)
            assert "stale state" in client.ask("arm", "error")["message"]
            robot.silent, robot.jammed = False, True

            def rearmed():
                client.send("arm")
                return teleop.get("status")["safety"]["armed"]

            wait_until(rearmed, "fresh state")
            sent = len(robot.commands)
            client.send("command", command="left", scale=2)
            assert "tracking error" in until_disarmed(teleop)
            held = [robot.positions[name] for name in JOINTS]
            wait_until(lambda: robot.commands[-1] == held, "a hold where it stands")
            assert np.abs(np.subtract(robot.commands[sent:], held)).max() <= 2.5 * 0.02 + 1e-6

            robot.jammed = False
            wait_until(rearmed, "the robot to be free")
            robot.commands.clear()
            zeros = robot.node.create_publisher(JointState, "/fake/joint_states", 1)
            at_zero = JointState(name=sorted(JOINTS), position=[0.0] * 6)
            robot.node.create_timer(0.05, lambda: zeros.publish(at_zero))
            assert "two publishers disagree" in until_disarmed(teleop)
            client.send("arm")
            refusal = client.until("error", lambda error: "disagree" in error["message"])
            assert "/fake/joint_states (from /peer, /peer)" in refusal["message"]
            assert robot.commands == []


def test_the_stop_cuts_a_step_short_and_disarms(robot, tmp_path):
    config = write_config(
        tmp_path, lambda c: c["limits"].update(max_tool_speed_m_s=0.003, max_tracking_error_rad=1)
    )
    with Teleop(tmp_path, tmp_path, "--robot", config) as teleop, Client(teleop.url) as client:
        joy = robot.node.create_publisher(Joy, "/joy", 10)
        wait_until(
            lambda: joy.get_subscription_count() == 2, "the bridge to subscribe to the joystick"
        )
        arm(teleop, client)
        client.send("command", command="left", scale=0.6)
        wait_until(lambda: len(robot.commands) > 5, "the step to begin")

        def stopped():
            joy.publish(Joy(buttons=[0, 0, 0, 0, 0, 0, 1]))
            return teleop.get("status")["safety"]["stopped"]

        wait_until(stopped, "the stop")
        moved_m = client.until("trace_update")["telemetry"]["robot"]["right"]["tcp_xyz"]
        start_m = client.first["telemetry"]["robot"]["right"]["tcp_xyz"]
        assert np.linalg.norm(np.subtract(moved_m, start_m)) < 0.03  # Of 0.036.
        assert until_disarmed(teleop) == "emergency stop"
        client.send("reset_stop")
        wait_until(lambda: not teleop.get("status")["safety"]["stopped"], "the reset")
        assert "disarmed" in client.ask("command", "error", command="up")["message"]


def test_wsp_drive_waits_to_be_armed_and_moveit_servo_gets_stamped_twists(robot, tmp_path):
    servo = {"type": "moveit_servo", "topic": "/fake/twists", "joints": JOINTS}
    config = write_config(tmp_path, lambda config: config.update(controllers=[servo]))
    (tmp_path / "script").write_text("right up 0.2")
    line = command_line("drive", tmp_path / "script", "--robot", config, "--bag-root", tmp_path)
    with Running(line) as drive, Peer("operator") as operator:
        drive.expect("waiting for you to arm the robot")
        safety = operator.listen(msg.Safety, "/wsp/safety", LATCHED_QOS)
        assert not operator.until(lambda: safety)[-1].armed and robot.twists == []
        assert operator.call(srv.SetSafety, "/wsp/set_safety", action="arm").success
        drive.expect("saved 1")
    fastest = max(robot.twists, key=lambda message: message.twist.linear.x)
    assert (fastest.header.frame_id, fastest.header.stamp.sec > 0) == ("base_link", True)
    assert fastest.twist.linear.x > 0.05 > 0.002 > abs(fastest.twist.linear.y)  # The base faces +y.


def test_what_is_missing_is_named_with_what_was_seen(robot, tmp_path):
    """Each case waits for discovery to time out, so they wait together, as bare nodes."""

    def config(name, edit):
        (tmp_path / name).mkdir()
        return write_config(tmp_path / name, edit)

    def bridge(name, edit, *remap):
        values = ("-p", f"robot:={config(name, edit)}", "-p", "discovery_timeout:=8", *remap)
        node = (sys.executable, "-m", "wsp.nodes.robot_bridge")
        return Running([*node, "--ros-args", "-r", f"__ns:=/{name}", *values])

    partial = robot.node.create_publisher(JointState, "/fake/some_states", 1)
    names = sorted(set(JOINTS) - {"elbow_joint"})
    robot.node.create_timer(
        0.1, lambda: partial.publish(JointState(name=names, position=[0.0] * 5))
    )
    with (
        Peer("rosbag2_recorder") as recorder,
        bridge("topic", lambda c: c.update(joint_state_topics=["/js"])) as topic,
        bridge("controller", lambda c: c["controllers"][0].update(topic="/arm")) as controller,
        bridge("joint", dict, "-r", "/fake/joint_states:=/fake/some_states") as joint,
        bridge("order", lambda c: c["controllers"][0].update(joints=JOINTS)) as order,
    ):
        recorder.node.create_subscription(Float64MultiArray, "/arm", print, 1)
        assert [running.wait() for running in (topic, controller, joint, order)] == [2] * 4
    assert "/peer has the joints [wrist_3_joint, wrist_2_joint" in order.output
    assert "nothing publishes /js: the graph has /fake/joint_states" in topic.output
    assert "listens on /arm: the graph has /fake/commands" in controller.output
    assert "has no elbow_joint: it has shoulder_lift_joint, shoulder_pan_joint" in joint.output


HEAD_URDF = """
<link name="neck"><inertial><mass value="0.2"/>{inertia}</inertial></link>
<link name="face"><inertial><mass value="0.2"/>{inertia}</inertial></link>
<joint name="pan" type="revolute"><parent link="base_link"/><child link="neck"/>
  <origin xyz="-0.1 0.4 0.7"/><axis xyz="0 0 -1"/>{limit}</joint>
<joint name="tilt" type="revolute"><parent link="neck"/><child link="face"/>
  <axis xyz="0 1 0"/>{limit}</joint>
</robot>""".format(
    inertia='<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>',
    limit='<limit lower="-2" upper="2" velocity="9" effort="50"/>',
)


def test_gaze_turns_a_robots_head_once_armed_and_its_cameras_come_back_in_stereo(tmp_path):
    shipped = ROOT / "config" / "robots" / "ur5e"
    urdf = shipped.with_suffix(".urdf").read_text().replace("</robot>", HEAD_URDF)
    (tmp_path / "ur5e.urdf").write_text(urdf)
    config = yaml.safe_load(shipped.with_suffix(".yaml").read_text())
    mount = {"link": "face", "rpy_rad": [-1.5708, 0, -1.5708]}
    config["cameras"] = {
        eye: {
            "topic": f"/{eye}/image_raw/compressed",
            "optical_pose": {**mount, "xyz_m": [0, y, 0]},
        }
        for eye, y in (("eye_l", 0.04), ("eye_r", -0.04))
    }
    controller = {"type": "forward_position", "topic": "/head/commands", "joints": ["pan", "tilt"]}
    config["head"] = {"controller": controller, "signs": [-1, 1], "eyes": ["eye_l", "eye_r"]}
    config["head"] |= {"calibration": "camchain.yaml", "pitch_rad": [0, 0.5]}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(config))
    lens = {"intrinsics": [257, 257, 160, 120], "resolution": [320, 240]}
    lens |= {"distortion_model": "radtan", "distortion_coeffs": [0.01, 0, 0, 0]}
    between = [[1, 0, 0, -0.08], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    chain = {"cam0": lens, "cam1": {**lens, "T_cn_cnm1": between}}
    (tmp_path / "camchain.yaml").write_text(yaml.safe_dump(chain))
    head = [0, 0, 0, *Rotation.from_euler("YX", (0.4, -0.9)).as_quat()]

    def gaze_in_view(squeeze=0):
        hand = {"side": "right", "kind": "controller", "pose": [0.2, -0.3, -0.3, 0, 0, 0, 1]}
        xr = {"session": "a", "head": head, "hands": [{**hand, "squeeze": squeeze}]}
        client.send("tracking", xr=xr)
        client.ask("ping", "pong")
        data = next((m["jpeg"] for m in reversed(client.seen) if m["type"] == "image"), None)
        if data is None:
            return None
        view = json.loads(data[8 : 8 + int.from_bytes(data[4:8], "little")])
        times = dict.fromkeys(("received_ms", "displayed_ms"), time.time() * 1000)
        client.send("shown", shown={**view, **times, "offset_ms": 0, "uncertainty_ms": 1})
        assert len(view["sizes"]) == 2
        return view["gaze"]

    flags = ("--robot", "mock", "--robot", tmp_path / "robot.yaml", "--mode", "continuous")
    with (
        Teleop(tmp_path, tmp_path, *flags, episode="demonstration__0") as teleop,
        Client(teleop.url, "ws?detail&view=stereo") as client,
    ):
        wait_until(
            lambda: gaze_in_view() and sum(m["type"] == "image" for m in client.seen) > 8,
            "pictures",
        )
        assert gaze_in_view() == pytest.approx([0, 0], abs=0.001)
        arm(teleop, client)
        wait_until(lambda: gaze_in_view() == pytest.approx([0.4, 0.5], abs=0.01), "the head")
        wait_until(lambda: gaze_in_view(1) and teleop.get("status")["saved"], "a window")
        found = read_bag(bag := Path(client.ask("finish", "ended")["bag"]))
    state, right = found["/joint_states"][-1], found["/eye_r/camera_info"][-1]
    assert state.position[state.name.index("pan")] == pytest.approx(-0.4, abs=0.01)
    assert found["/wsp/gaze"][-1].target_rad == pytest.approx([0.4, 0.5])
    assert -right.p[3] / right.p[0] == pytest.approx(0.08) and right.d[0] == 0.01
    assert load_take(bag).info.robot.cameras[1].calibrated_px == (257, 257, 160, 120)
    done = in_process("export", "task3", bag, "--out", tmp_path / "t", "--allow-scripted", "--json")
    trace = json.loads((Path(done.json["takes"][0]) / "teleoperation_trace.json").read_text())
    assert len(trace["action_names"]) == 7  # One arm and its gripper.
