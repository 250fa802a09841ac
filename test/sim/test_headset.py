"""WebXR samples through to real physics, and stereo calibration. Time is the test's own."""

import json
import math

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support.physics import BlindBackend, Rig
from wsp_console.protocol import parse_request
from wsp_core.errors import WspError
from wsp_core.inputs.headset import Headset
from wsp_core.inputs.tracking import gaze_of
from wsp_data.media.calibration import read_calibration, rectifier

BACKEND = BlindBackend("stack_blocks_two", 0)
HEAD = [0, 1.6, 0, 0, 0, 0, 1]


def at(x_m=0.0, y_m=0.0, z_m=0.0, quat=(0, 0, 0, 1)):
    return [x_m - 0.2, y_m + 1.2, z_m - 0.3, *quat]


def tracking(pose, squeeze=1, **fields):
    hands = [{"side": "left", "kind": "controller", "pose": pose, "squeeze": squeeze}]
    xr = {"session": "a", "head": HEAD, "hands": hands, **fields}
    return parse_request(json.dumps({"type": "tracking", "xr": xr})).xr.tracking()


class Wearer:
    def __init__(self, **fields):
        self.rig, self.headset = Rig(backend=BACKEND, mode="continuous"), Headset()
        self.fields = fields
        self.send(0.04, at(), 0)

    def send(self, seconds, pose, squeeze=1, late=False, **fields):
        """Returns how far the tool moved, and what the console is told."""
        continuous, start_m = self.rig.take.continuous, self.tool_m
        for n in range(1, round(seconds * 50) + 1):
            sample = tracking(
                pose(n / 50) if callable(pose) else pose, squeeze, **self.fields | fields
            )
            reading = self.headset.read(sample, continuous.openings, human=False, late=late)
            for arm, why in reading.holds.items():
                continuous.hold(why, self.rig.clock_s, arm)
            self.rig.stream(0.02, *reading.intents)
        return self.tool_m - start_m, " ".join(continuous.guards(self.rig.clock_s))

    @property
    def tool_m(self):
        return np.array(self.rig.world.survey().tool_poses["left"].xyz_m)


def pushed(t):
    """To the right, up, and ahead."""
    return at(*np.multiply((0.02, 0.04, -0.06), min(1, (t - 0.02) / 0.3)))


@pytest.mark.parametrize(
    ("fields", "moved_m"),
    [
        ({}, (0.02, 0.06, 0.04)),
        ({"scale": 0.5}, (0.01, 0.03, 0.02)),
        ({"heading_rad": math.pi / 2, "origin_m": (0.1, 1.6, 0)}, (0.06, -0.02, 0.04)),
    ],
)
def test_the_tool_moves_as_the_hand_does_from_where_the_operator_faces(fields, moved_m):
    assert Wearer(**fields).send(0.8, pushed)[0] == pytest.approx(moved_m, abs=0.001)


def test_a_wrist_that_tips_up_tips_the_tool_about_the_worlds_x():
    wearer = Wearer()
    wearer.send(0.8, lambda t: at(quat=Rotation.from_rotvec([min(0.2, t - 0.02), 0, 0]).as_quat()))
    first, last = (
        Rotation.from_quat(frame.arms[0].tool_pose.quat_wxyz, scalar_first=True)
        for frame in (wearer.rig.frames[0], wearer.rig.now)
    )
    assert (last * first.inv()).as_rotvec() == pytest.approx([0.2, 0, 0], abs=0.005)


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_gaze_is_yaw_then_pitch_whatever_the_roll(yaw_rad, pitch_rad, roll_rad):
    quat = Rotation.from_euler("YXZ", (yaw_rad, -pitch_rad, roll_rad)).as_quat()
    head = tracking(at(), head=[0, 1.6, 0, *quat]).head
    assert gaze_of(head) == pytest.approx((yaw_rad, pitch_rad), abs=1e-9)


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"pose": at(), "hands": []}, "tracking lost"),
        ({"pose": None}, "tracking lost"),
        ({"pose": at(), "head": None}, "tracking lost"),
        ({"pose": at(), "squeeze": 0, "late": True}, "late tracking"),
        ({"pose": []}, "implausible tracking"),
        ({"pose": [0] * 7}, "implausible tracking"),
        ({"pose": [0, 0, 0, 0, 0, 0, 1], "head": [0, 0.01, 0, 0, 0, 0, 1]}, "implausible tracking"),
        ({"pose": [None] * 7}, "implausible tracking"),
        ({"pose": at(z_m=-3)}, "implausible tracking"),
        ({"pose": at(z_m=-0.5)}, "input jump"),
    ],
)
def test_a_bad_sample_and_then_a_far_pose_hold_the_arm_and_say_why(fields, why):
    wearer = Wearer(origin_m=(0.05, 1.6, 0))
    wearer.send(0.1, at())
    for bad in (fields, {"pose": at(z_m=-0.5)}, {"pose": lambda t: at(z_m=-0.5 - t / 10)}):
        moved_m, told = wearer.send(0.2, **bad)
        assert np.abs(moved_m).max() < 1e-4 and f"left: {why}" in told
    wearer.send(0.04, at(), 0)
    assert wearer.send(0.6, pushed)[0][1] > 0.05


@pytest.mark.parametrize(("silent_s", "session"), [(0.3, "b"), (0.6, "a")])
def test_a_dropped_link_stops_the_arm_until_the_clutch_is_pressed_again(silent_s, session):
    wearer = Wearer()
    wearer.send(0.3, lambda t: at(z_m=-0.3 * t))
    rig, dropped = wearer.rig, len(wearer.rig.samples)
    rig.stream(silent_s)
    targets = np.array([targets for _, targets, _ in rig.samples])
    assert np.ptp(targets[dropped - 3 : dropped], axis=0).max() > 0.01
    assert np.ptp(targets[dropped + 9 :], axis=0).max() == 0  # From 0.2 s on.
    moved_m, told = wearer.send(0.3, lambda t: at(z_m=-0.09 - 0.1 * t), session=session)
    assert np.abs(moved_m).max() < 5e-4 and ("clutch" in told or "release" in told)
    wearer.send(0.04, at(), 0, session=session)
    assert wearer.send(0.6, pushed, session=session)[0][2] > 0.03


def test_a_clutch_that_was_only_eased_has_not_been_let_go_of():
    wearer = Wearer()
    for pose, squeeze in ((at(), 0.7), (at(), 0.55), (None, 0.55), (at(), 0.55)):
        wearer.send(0.04, pose, squeeze)
    assert np.abs(wearer.send(0.4, pushed)[0]).max() < 1e-4


K = [
    np.array([[410.0, 0, 322], [0, 408, 236], [0, 0, 1]]),
    np.array([[400.0, 0, 316], [0, 401, 243], [0, 0, 1]]),
]
D = [np.array([-0.1, 0.02, 0.001, -0.002]), np.array([-0.12, 0.03, 0, 0.001])]
R, T_M = Rotation.from_rotvec([0.01, -0.02, 0.005]).as_matrix(), np.array([-0.12, 0.001, 0.002])


def write_kalibr(folder, model="radtan", translation_m=T_M):
    cameras = {
        f"cam{n}": {
            "camera_model": "pinhole",
            "intrinsics": K[n][[0, 1, 0, 1], [0, 1, 2, 2]].tolist(),
            "distortion_model": model,
            "distortion_coeffs": D[n].tolist(),
            "resolution": [640, 480],
        }
        for n in (0, 1)
    }
    cameras["cam1"]["T_cn_cnm1"] = [*np.c_[R, translation_m].tolist(), [0, 0, 0, 1]]
    (folder / "camchain.yaml").write_text(yaml.safe_dump(cameras))
    return str(folder / "camchain.yaml")


def write_opencv(folder, suffix):
    """As its stereo sample does: two files, no size, and here a chessboard in millimetres."""
    parts = ({"M1": K[0], "D1": D[0], "M2": K[1], "D2": D[1]}, {"R": R, "T": T_M * 1000})
    for n, part in enumerate(parts):
        storage = cv2.FileStorage(str(folder / f"{n}{suffix}"), cv2.FILE_STORAGE_WRITE)
        for name, matrix in part.items():
            storage.write(name, matrix.reshape(3 if matrix.size % 3 == 0 else 1, -1))
        storage.release()
    return f"{folder}/0{suffix}, {folder}/1{suffix}"


@pytest.mark.parametrize("kind", ["radtan", "equidistant", ".yml", ".xml"])
def test_a_calibration_puts_a_point_on_one_row_at_its_true_depth(tmp_path, kind):
    names = write_opencv(tmp_path, kind) if "." in kind else write_kalibr(tmp_path, kind)
    lenses, point_m = read_calibration(names, (640, 480)), np.array([0.2, -0.15, 0.9])
    project = cv2.fisheye.projectPoints if kind == "equidistant" else cv2.projectPoints
    seen = []
    for lens, k, d, local_m in zip(lenses, K, D, (point_m, R @ point_m + T_M), strict=True):
        u, v = project(local_m.reshape(1, 1, 3), np.zeros(3), np.zeros(3), k, d)[0].ravel()
        rows, columns = np.mgrid[:480, :640]
        spot = (255 * np.exp(-((columns - u) ** 2 + (rows - v) ** 2) / 20)).astype(np.uint8)
        weights = rectifier(lens)(spot).astype(float)
        seen.append([np.average(axis, weights=weights) for axis in (columns, rows)])
    (left_u, left_v), (right_u, right_v) = seen
    f, cx, cy = (lenses[0].p[n] for n in (0, 2, 6))
    depth_m = f * lenses[1].baseline_m / (left_u - right_u)
    assert left_v == pytest.approx(right_v, abs=0.2)
    assert math.hypot(left_u - cx, left_v - cy, f) / f * depth_m == pytest.approx(
        np.linalg.norm(point_m), rel=0.005
    )


def test_a_wrong_calibration_is_refused_with_the_cause(tmp_path):
    with pytest.raises(WspError, match="not to the right"):
        read_calibration(write_kalibr(tmp_path, translation_m=-T_M))
    with pytest.raises(WspError, match="cameras give"):
        read_calibration(write_kalibr(tmp_path), (320, 240))
    with pytest.raises(WspError, match="has no R"):
        read_calibration(write_opencv(tmp_path, ".yml").partition(",")[0])
