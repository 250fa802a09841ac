"""An emulated headset in Chromium, against the whole graph."""

import json
import math
import ssl
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import cv2
import numpy as np
import pytest

from support.bags import read_bag
from support.commands import wsp
from support.datasets import frames, table
from support.headset import AT_TABLE_RAD, Headset
from support.product import SMALL, Teleop, wait_until

BASELINE_M = 0.064
FOCAL_PX = 160 / math.tan(math.radians(40))  # Of the emulator's screen.


@pytest.fixture(scope="module")
def teleop(tmp_path_factory, episode_root):
    folder = tmp_path_factory.mktemp("vr")
    (folder / "guards.yaml").write_text("input_timeout_s: 0.4")  # The emulator is slow.
    flags = ("--https", "--guard-config", folder / "guards.yaml", "--stereo-fps", 8, *SMALL)
    with Teleop(folder, episode_root, *flags) as running:
        running.vr_url = running.expect(r"a headset opens (\S+)")[1]
        yield running


@pytest.fixture(scope="module")
def worn(teleop, browser):
    with Headset(browser, teleop.vr_url) as headset:
        yield headset


@pytest.fixture
def headset(worn):
    for side in ("left", "right"):
        worn.clutch(side, False)
        worn.do(f"grip('{side}', 0)")
    worn.do("device.primaryInputMode = 'controller'")
    if worn.latest("telemetry")["tick"] or worn.latest("status")["take_state"] != "recording":
        old = worn.latest("status")["take_id"]
        worn.choose("Start")
        wait_until(lambda: worn.latest("status")["take_id"] != old, "a new take")
        worn.until_ready()
    worn.look(0, AT_TABLE_RAD)
    return worn


def red_px(rgb):
    red, green, _ = rgb.astype(int).transpose(2, 0, 1)
    # Redder than the notice that the picture has stopped, which a busy machine brings up.
    rows, columns = np.nonzero((red > 2.5 * green) & (red > 90))
    assert len(rows) > 20
    return np.array([columns.mean(), rows.mean()]) + 0.5 - np.array(rgb.shape[1::-1]) / 2


def expected_px(offset_m, yaw_rad, pitch_rad, right_m):
    """Of a point at an offset from the head, for an eye that is to the right of the middle."""
    right = np.array([math.cos(yaw_rad), math.sin(yaw_rad), 0])
    level = np.array([-math.sin(yaw_rad), math.cos(yaw_rad), 0])
    ahead = level * math.cos(pitch_rad) - np.array([0, 0, math.sin(pitch_rad)])
    down = np.cross(ahead, right)
    return FOCAL_PX * np.array([offset_m @ right - right_m, offset_m @ down]) / (offset_m @ ahead)


def block_from_head_m(headset):
    head_m = headset.latest("telemetry")["cameras"][0]["optical_pose"]["xyz_m"]
    return headset.object_m("block1") - head_m


@pytest.mark.parametrize("gaze_rad", [(0, AT_TABLE_RAD), (0.35, 0.85)])
def test_each_eye_sees_the_block_where_geometry_puts_it(headset, gaze_rad):
    headset.look(*gaze_rad)
    left, right = map(red_px, headset.eyes())
    wanted = [
        expected_px(block_from_head_m(headset), *gaze_rad, s * BASELINE_M / 2) for s in (-1, 1)
    ]
    assert left == pytest.approx(wanted[0], abs=2.5) and right == pytest.approx(wanted[1], abs=2.5)
    assert left[0] - right[0] == pytest.approx(wanted[0][0] - wanted[1][0], abs=1.5)
    assert left[0] - right[0] > 14


def test_a_late_picture_stays_where_it_was_taken_and_the_head_has_limits(headset):
    headset.do("frozen = true")
    headset.do("look(0.3, 0.9)")
    headset.do("frames(4)")
    turned = expected_px(block_from_head_m(headset), 0.3, 0.9, -BASELINE_M / 2)
    assert red_px(headset.eyes()[0]) == pytest.approx(turned, abs=4)
    assert headset.latest("view")["gaze"] == pytest.approx([0, AT_TABLE_RAD], abs=1e-3)
    headset.until_told("The picture has stopped")
    headset.do("frozen = false")
    headset.do("sockets.at(-1).close()")
    headset.do("look(2.5, -1.2)")
    wait_until(lambda: headset.latest("view")["gaze"] == [1.4, -0.6], "the head's limits")


def pick_up(headset, side="left"):
    block_m = headset.object_m("block1")
    headset.clutch(side, True)
    headset.reach(side, block_m + np.array([0, 0, 0.09]))
    headset.reach(side, block_m)
    headset.do(f"grip('{side}', 1)")
    wait_until(lambda: headset.arm(side)["holding"] == "red block", "the grasp")
    headset.clutch(side, False)  # The gripper must stay shut meanwhile.
    headset.do(f"grip('{side}', 0)")
    headset.clutch(side, True)
    headset.reach(side, block_m + np.array([0, 0, 0.06]))
    assert headset.object_m("block1")[2] - block_m[2] == pytest.approx(0.06, abs=0.008)
    headset.look(0.2, 0.6)
    headset.clutch(side, False)
    return finish(headset)


def finish(headset):
    take_id = headset.latest("status")["take_id"]
    headset.choose("Finish")
    # The page may still be saying that the take before was saved.
    wait_until(lambda: (headset.latest("ended") or {}).get("take_id") == take_id, "its end")
    headset.until_told("Saved")
    return Path(headset.latest("ended")["bag"])


def test_a_controller_picks_a_block_up_and_the_take_has_what_was_seen_and_done(headset, tmp_path):
    bag = pick_up(headset)
    found = read_bag(bag)
    assert json.loads(found["/wsp/take"][-1].end_json)["tally"]["scripted"] > 0
    shown = [f for report in found["/wsp/link"] for f in report.frames if f.fate == "shown"]
    assert len(shown) > 5 and {report.view for report in found["/wsp/link"]} == {"stereo"}
    slack_s = max(report.clock_uncertainty_s for report in found["/wsp/link"])
    assert all(
        0 < f.captured_unix_s - slack_s < f.received_unix_s < f.displayed_unix_s for f in shown
    )
    timings = found["/wsp/input_timings"]
    assert all(
        0 < t.sampled_unix_s - slack_s < t.arrived_unix_s < t.commanded_unix_s for t in timings
    )
    assert {s.sampled_unix_s for s in found["/wsp/tracking"][:-20]} <= {
        t.sampled_unix_s for t in timings
    }
    left, right = (found[f"/stereo_{side}/camera_info"][0] for side in ("left", "right"))
    assert left.p[3] == 0 and -right.p[3] / right.p[0] == pytest.approx(BASELINE_M)
    assert wsp("replay", bag, "--json").json["identical"]

    (audit,) = wsp("audit", bag, "--json").json["episodes"]
    assert (audit["interface"], audit["tracking"], audit["grasp_attempts"]) == ("vr", 1, 1)
    assert audit["delay_ms"] > 0 and audit["shown_frames"] == len(shown)

    done = wsp("export", "lerobot", bag, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    rows, (evidence,) = table(tmp_path), tmp_path.glob("meta/wsp/**/episode*.json")
    gimbal = np.array(rows["observation.gimbal"])
    assert gimbal[0] == pytest.approx([0, AT_TABLE_RAD], abs=1e-3)
    at = np.abs(gimbal - [0.2, 0.6]).sum(axis=1).argmin()
    turn = [
        -math.sin(0.1) * math.sin(0.3),
        math.cos(0.1) * math.sin(0.3),
        math.sin(0.1) * math.cos(0.3),
    ]
    assert rows["observation.head_pose"][at][3:6] == pytest.approx(turn, abs=1e-3)
    eyes = [frames(next(tmp_path.glob(f"videos/*stereo_{s}/*/*.mp4"))) for s in ("left", "right")]
    assert len(eyes[0]) == len(gimbal) and red_px(eyes[0][0])[0] > red_px(eyes[1][0])[0] + 10
    provenance = json.loads(evidence.read_text())["provenance"]
    assert (provenance["source_type"], provenance["interface_label"]) == (
        "scripted",
        audit["label"],
    )
    assert wsp("verify", tmp_path).returncode == 0


def test_a_bare_hand_moves_the_tool_and_its_pinch_shuts_the_gripper(headset):
    headset.do("device.primaryInputMode = 'hand'")
    headset.do("frames(3)")
    headset.clutch("left", True)
    headset.reach("left", headset.tool_m("left") + np.array([0.016, 0.016, -0.016]))
    headset.do("grip('left', 1)")
    wait_until(lambda: headset.arm("left")["gripper_opening"] < 0.1, "the gripper to shut")
    headset.clutch("left", False)
    headset.do("grip('left', 0)")
    headset.run_for(50)
    assert headset.arm("left")["gripper_opening"] < 0.1
    found = read_bag(finish(headset))
    hands = [sample.hands[0] for sample in found["/wsp/tracking"]]
    assert {(hand.kind, len(hand.landmarks_m)) for hand in hands} == {("hand", 75)}
    joints_m = np.array([hand.landmarks_m for hand in hands]).reshape(-1, 25, 3)
    pinch_m = np.linalg.norm(joints_m[:, 4] - joints_m[:, 9], axis=1)
    assert np.abs(joints_m[:, 0]).max() < 1e-4 and pinch_m.min() < 0.01 < 0.08 < pinch_m.max()
    assert {arm.source for r in found["/wsp/requests"] for arm in r.arms} == {"", "vr_hand"}


def test_lost_tracking_a_lost_link_and_the_stop_each_hold_until_a_new_clutch(headset, teleop):
    def clutch_again():
        held_m = headset.at_rest_m("right")
        headset.do("move('right', [0, 0, 0.016])")
        headset.run_for(75)
        assert headset.tool_m("right") == pytest.approx(held_m, abs=0.001)
        headset.clutch("right", False)
        headset.clutch("right", True)
        headset.reach("right", held_m + np.array([0, 0, 0.016]))

    headset.clutch("right", True)
    wait_until(lambda: headset.latest("telemetry")["tick"], "the take to begin")
    # Passed off as a real runtime, the emulator's poses count as what they say they are: guesses.
    headset.page.evaluate("navigator.xr.requestSession.toString = () => '[native code]'")
    headset.until_told("Right: tracking lost")
    headset.page.evaluate("delete navigator.xr.requestSession.toString")
    clutch_again()

    headset.do("sockets.at(-1).close()")
    headset.until_told("Right: press the clutch again")
    clutch_again()

    headset.choose("Discard")  # With the clutch in, the trigger is the gripper's.
    headset.run_for(25)
    headset.do("input('right').updateButtonValue('b-button', 1)")
    headset.until_told("Emergency stop")
    headset.do("input('right').updateButtonValue('b-button', 0)")
    headset.clutch("left", False)
    headset.choose("Reset stop", "left")
    wait_until(lambda: not headset.latest("status")["safety"]["stopped"], "the reset")
    clutch_again()

    headset.choose("Discard", "left")
    headset.until_told("restore it from the bin")
    (audit,) = wsp("audit", headset.latest("ended")["bag"], "--json").json["episodes"]
    assert 0.5 < audit["tracking"] < 1


def test_https_needs_the_token_and_its_code_is_the_headsets_address(teleop):
    from wsp_core.io.files import cache_folder

    pem = cache_folder() / "tls" / "console.pem"
    trusting = HTTPSHandler(context=ssl.create_default_context(cafile=pem))
    fetch, (root, _, token) = (
        build_opener(ProxyHandler({}), trusting).open,
        teleop.url.partition("?"),
    )
    assert root.startswith("https://127.0.0.1:") and pem.stat().st_mode & 0o077 == 0
    with pytest.raises(HTTPError, match="401"):
        fetch(f"{root}vr/code.png")
    with fetch(f"{root}vr/code.png?{token}") as response:
        picture = cv2.imdecode(np.frombuffer(response.read(), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (
        cv2.QRCodeDetectorAruco().detectAndDecode(picture)[0]
        == teleop.vr_url
        == f"{root}vr?{token}"
    )
