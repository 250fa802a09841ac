"""The screen frame, fixed deltas and the captioned video."""

import json

import cv2
import numpy as np
import pytest

from support.commands import wsp
from support.physics import Rig
from wsp import Session

SMALL = {"cameras": "head_camera", "head_camera_size": "160x120", "screen_step_px": 8}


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


@pytest.mark.slow
def test_fixed_delta_repeats_an_earlier_takes_joint_changes_on_either_arm(tmp_path):
    def record(steps, **settings):
        with Session("stack_blocks_two", bag_root=tmp_path, **SMALL, **settings) as session:
            for arm, name in steps:
                session.step(arm, name)
            bag = session.finish()
        done = wsp("export", "task3", bag, "--out", tmp_path / "out", "--allow-scripted")
        assert done.returncode == 0, done.stdout
        folder = tmp_path / done.stdout.splitlines()[0]
        return folder, json.loads((folder / "teleoperation_trace.json").read_text())

    source, first = record([("left", "lift"), ("left", "up")], move_frame="screen")
    folder, second = record(
        [("right", "lift"), ("left", "up"), ("left", "down")],
        control_mode="fixed_delta",
        fixed_delta_source=source,
        show_video_overlay=True,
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
