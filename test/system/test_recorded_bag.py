"""The bag that `wsp drive` records through the real graph, opened by an independent reader."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from support.bags import read_bag, rewrite_bag, stamp_ns
from support.commands import wsp
from support.product import ALL_COMMANDS
from wsp.workflows.checking import validate

CAMERAS = ("head_camera", "left_camera", "right_camera")


@pytest.fixture(scope="module")
def topics(bag):
    return read_bag(bag)


def test_drive_reports_each_command_as_saved_and_the_refusal(driven):
    assert "[SAPIEN]" not in driven.stderr
    assert re.findall(r"^saved (\d+)$", driven.stderr, re.M) == [str(n) for n in range(1, 32)]
    assert "refused: line 31, right up" in driven.stderr
    assert (driven.json["commands"], driven.json["refused"], driven.json["valid"]) == (30, 1, True)


def test_commands_results_and_verdicts_are_all_there_refused_ones_too(topics):
    assert [m.name for m in topics["/wsp/commands"]] == [*ALL_COMMANDS * 2, "lift", "up", "up"]
    assert [m.index for m in topics["/wsp/command_results"]] == [*range(1, 31), 0]
    assert [m.status for m in topics["/wsp/verdicts"]] == ["pass"] * 30 + ["refused"]
    assert not any(m.human for m in topics["/wsp/command_results"])


def test_every_stream_lies_on_its_grid_of_physics_time(topics):
    start_ns = stamp_ns(topics["/wsp/take"][0])
    end_ns = start_ns + topics["/wsp/command_results"][-1].after.tick * 4_000_000
    framed = [f"/{c}/{t}" for c in CAMERAS for t in ("image_raw/compressed", "camera_info")]
    framed += ["/wsp/telemetry", "/wsp/left/tool_pose", "/wsp/right/tool_pose"]
    periods_ms = dict.fromkeys(framed, 100)
    periods_ms |= dict.fromkeys(["/joint_states", "/wsp/joint_actions", "/wsp/scene_state"], 20)
    for topic, period_ms in periods_ms.items():
        grid = list(range(start_ns, end_ns + 1, period_ms * 10**6))
        assert [stamp_ns(m) for m in topics[topic]] == grid, topic


def test_the_bag_describes_its_robot_and_its_take(topics):
    urdf = topics["/robot_description"][0].data
    for name in (*topics["/joint_states"][0].name, *topics["/wsp/joint_actions"][0].name):
        assert f'<joint name="{name}"' in urdf
    assert topics["/wsp/joint_actions"][0].position[6] == pytest.approx(0.8 * 0.044)
    opened, closed = topics["/wsp/take"]
    info, end = json.loads(opened.info_json), json.loads(closed.end_json)
    assert (opened.state, closed.state) == ("recording", "finished")
    assert (info["format_version"], info["backend"], info["episode"]["seed"]) == (1, "embedded", 0)
    assert info["versions"]["sapien"] == "3.0.3"
    assert end["tally"]["operator_name"] == "Zoë: 007"
    assert end["sent"] == {topic: len(topics[f"/{topic}"]) for topic in end["sent"]}


@pytest.mark.parametrize(
    ("camera", "block", "channel"), [(0, 0, 0), (0, 1, 1), (1, 0, 0), (1, 1, 1)]
)
def test_calibration_puts_each_block_on_pixels_of_its_true_colour(topics, camera, block, channel):
    def xyz(pose):
        return np.array([pose.position.x, pose.position.y, pose.position.z])

    telemetry, name = topics["/wsp/telemetry"][0], CAMERAS[camera]
    pose = telemetry.cameras[camera].optical_pose
    turn = Rotation.from_quat([getattr(pose.orientation, axis) for axis in "xyzw"])
    in_view_m = turn.inv().apply(xyz(telemetry.objects[block].pose) - xyz(pose))
    u, v, _ = topics[f"/{name}/camera_info"][0].k.reshape(3, 3) @ in_view_m / in_view_m[2]

    jpeg = topics[f"/{name}/image_raw/compressed"][0].data.tobytes()
    rgb = np.asarray(Image.open(io.BytesIO(jpeg))).astype(int)
    coloured = rgb[..., channel] > np.delete(rgb, channel, axis=2).max(axis=2) + 50
    rows, columns = np.nonzero(coloured)
    assert (columns.mean(), rows.mean()) == pytest.approx((u, v), abs=2.5)


@pytest.mark.parametrize(
    "lost", ["/head_camera/image_raw/compressed", "/joint_states", "/wsp/command_results"]
)
def test_a_bag_with_one_message_missing_fails(bag, tmp_path, lost):
    holed = rewrite_bag(bag, tmp_path / "bag", lambda t, n, m: None if (t, n) == (lost, 3) else m)
    failures = validate(holed).as_json()["failures"]
    assert any(f["check"] == "recording" and lost in f["message"] for f in failures)


def test_a_bag_with_a_changed_byte_fails(bag, tmp_path):
    for path in bag.iterdir():
        data = bytearray(path.read_bytes())
        if path.suffix == ".mcap":
            data[len(data) // 2] ^= 0xFF
        (tmp_path / path.name).write_bytes(data)
    done = wsp("validate", tmp_path)
    assert done.returncode == 1
    assert "damaged" in done.stdout


def test_a_bag_of_a_later_format_asks_for_an_upgrade(bag, tmp_path):
    def edit(topic, _, message):
        if topic == "/wsp/take":
            message.info_json = json.dumps(json.loads(message.info_json) | {"format_version": 99})
        return message

    done = wsp("validate", rewrite_bag(bag, tmp_path / "bag", edit))
    assert done.returncode == 2
    assert "upgrade wsp" in done.stderr
