"""The screen frame, fixed deltas and the captioned video."""

import json

import cv2
import numpy as np
import pytest

from support.physics import Rig
from support.product import EPISODE, SMALL, wsp
from wsp_core.errors import WspError
from wsp_data.export.task3.fixed_deltas import read_fixed_deltas


@pytest.mark.parametrize("scale", [1, 0.25])
def test_in_the_screen_frame_up_is_up_in_the_picture(scale):
    rig = Rig(move_frame="screen")
    for name, way in {"up": (0, -1), "left": (-1, 0), "down": (0, 1), "right": (1, 0)}.items():
        result = rig.do("left", name, scale)
        before, after = result.before.arm("left"), result.after.arm("left")
        moved_px = np.subtract(after.tool_uv_px, before.tool_uv_px)
        assert moved_px == pytest.approx(np.multiply(way, 24 * scale), abs=0.5)
        assert after.tool_pose.xyz_m[2] == pytest.approx(before.tool_pose.xyz_m[2], abs=5e-4)
    assert {verdict.status for verdict in rig.verdicts} == {"pass"}


def test_fixed_delta_repeats_an_earlier_takes_joint_changes_on_either_arm(tmp_path, episode_root):
    def record(name, script, *flags):
        (tmp_path / name).write_text(script)
        flags += ("--episode-id", EPISODE, "--bag-root", tmp_path, "--episode-root", episode_root)
        driven = wsp("drive", tmp_path / name, *flags, *SMALL, "--screen-step-px", 8, "--json").json
        done = wsp("export", "task3", driven["bag"], "--out", tmp_path / "out", "--allow-scripted")
        assert done.returncode == 0, done.stdout
        folder = tmp_path / done.stdout.splitlines()[0]
        return folder, json.loads((folder / "teleoperation_trace.json").read_text())

    source, first = record("first", "left lift\nleft up", "--move-frame", "screen")
    flags = ("--control-mode", "fixed_delta", "--fixed-delta-source", source)
    folder, second = record(
        "second", "right lift\nleft up\nleft down", *flags, "--show-video-overlay"
    )

    def deltas(trace):
        return [entry["controller_eval"]["selected"]["q_delta"] for entry in trace["command_log"]]

    np.testing.assert_allclose(deltas(second), deltas(first), atol=1e-12)
    assert second["fixed_delta_commands"] == ["lift", "up"]
    assert "has no down" in second["refused_commands"][0]["reason"]
    report = json.loads((folder / "task3_trace_validation.json").read_text())
    assert report["summary"]["screen_direction_accuracy"] == 1

    captioned, raw = (
        cv2.VideoCapture(str(folder / name)).read()[1].astype(int)
        for name in ("teleoperation.mp4", "teleoperation_raw.mp4")
    )
    assert (
        np.abs(captioned - raw)[6:20, 6:60].mean() > 30 > 3 > np.abs(captioned - raw)[40:100].mean()
    )


def test_a_source_with_no_translation_is_refused(tmp_path):
    (tmp_path / "trace.json").write_text('{"command_log": [{"command": "open"}, 3]}')
    with pytest.raises(WspError, match="no translation"):
        read_fixed_deltas(tmp_path / "trace.json")
