"""The reference's way to the policy."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.humanoid import frame, linear_policy
from wsp_core.errors import WspError
from wsp_core.records import Pose
from wsp_humanoid import g1
from wsp_humanoid.control.blending import Blender
from wsp_humanoid.control.faults import DelayLine
from wsp_humanoid.control.guard import ReferenceGuard
from wsp_humanoid.control.policy import Network, TrackingPolicy
from wsp_humanoid.control.predictor import Predictor
from wsp_humanoid.control.reference import STANDING, ReferenceFrame, Setpoint
from wsp_humanoid.playthrough import RunReport
from wsp_humanoid.sim import model
from wsp_humanoid.sweep import summarise

pytest.importorskip("onnxruntime")  # The humanoid extra, which also has the G1's model.

LIMITS_RAD = model.limits_rad()


def test_velocities_are_in_the_roots_own_frame():
    guard = ReferenceGuard(LIMITS_RAD)
    for n in range(30):  # Along x at 1 m/s, while turning at 2 rad/s to face along y.
        setpoint = guard.judge(frame(n, 0.02 * n, yaw_rad=math.pi / 2 + 0.04 * (n - 29)))
    assert setpoint.command[:6] == pytest.approx([0.06, -1, 0.8, 0, 0, 2], abs=0.01)


def test_a_spike_costs_its_own_frame_and_a_lasting_jump_costs_one():
    guard = ReferenceGuard(LIMITS_RAD)
    setpoints = [guard.judge(frame(n, x_m)) for n, x_m in enumerate((0, 0, 5, 0, 0, 3, 3, 3))]
    assert [setpoint and setpoint.after_jump for setpoint in setpoints] == [
        *(True, False, None, False),
        *(False, None, True, False),
    ]
    assert all(setpoint.command[0] == 0 for setpoint in filter(None, setpoints))
    assert (guard.used, guard.skipped) == (6, {"root jump": 2})


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (frame(1, z_m=1.8), "root height"),
        (frame(1, math.nan), "not finite"),
        (frame(1, yaw_rad=1), "root spin"),
        (frame(1, joints_rad=np.full(29, 45.0)), "joint limit"),
        (frame(1, joints_rad=np.zeros(29)), "joint jump"),
        (frame(1, joints_rad=np.zeros(23)), "missing joints"),
        (frame(0), "repeated stamp"),
        (frame(-1), "out of order"),
        (ReferenceFrame(1, Pose(quat_wxyz=(0, 0, 0, 0)), g1.DEFAULT_POSE_RAD), "not a rotation"),
    ],
)
def test_an_implausible_frame_is_skipped_and_counted(bad, reason):
    guard = ReferenceGuard(LIMITS_RAD)
    assert guard.judge(frame(0)) and not guard.judge(bad) and guard.judge(frame(2))
    assert guard.skipped == {reason: 1}


@given(st.lists(st.tuples(st.integers(0, 30), st.floats(), st.floats(0, 2)), max_size=30))
def test_whatever_arrives_the_command_is_one_that_a_person_could_give(frames):
    guard = ReferenceGuard(LIMITS_RAD)
    for setpoint in filter(None, [guard.judge(frame(*values)) for values in frames]):
        assert abs(setpoint.command[0]) <= 6 and 0.2 <= setpoint.command[2] <= 1.3
    assert guard.used + guard.skipped.total() == len(frames)


@given(st.integers(0, 60), st.integers(0, 10), st.integers(0, 5))
def test_setpoints_arrive_in_order_within_their_delay_and_jitter_and_then_go_stale(
    delay, jitter, seed
):
    line, ages = DelayLine(delay * 0.02, jitter * 0.02, seed), {}
    for n in range(200):
        if n < 100:
            line.send(Setpoint(np.array([n]), False), 5 * n)
        if setpoint := line.newest(5 * n):
            ages[n] = n - setpoint.command[0]
    assert all(delay <= ages[n] <= delay + jitter for n in range(delay + jitter, 100))
    assert all(later <= earlier + 1 for earlier, later in pairwise(ages.values()))
    assert 14 <= max(ages) - 99 - delay <= 15 + jitter
    assert jitter < 3 or len({ages[n] for n in range(delay + jitter, 100)}) > 1


def test_the_command_blends_into_a_motion_and_back_to_standing():
    blender, setpoint = Blender(), Setpoint(STANDING + 1, False)
    commands, modes = zip(*map(blender.step, [None, *[setpoint] * 30, *[None] * 30]), strict=True)
    assert [modes[n] for n in (0, 1, 30, 31, 60)] == [
        *("standing", "blending", "tracking", "blending", "standing")
    ]
    assert np.abs(np.diff(commands, axis=0)).max() < 0.07
    assert (commands[30] == setpoint.command).all() and (commands[60] == STANDING).all()


def test_the_predictor_catches_up_with_a_motion_that_repeats():
    def gait(step):
        return STANDING + 0.3 * np.sin(2 * np.pi * step / 55 + np.arange(35))

    predictor = Predictor(0.5)
    found = [predictor.step(Setpoint(gait(n), False)).command for n in range(400)]
    assert (found[40] == gait(40)).all()  # It has yet to see anything twice.
    assert np.mean([np.abs(found[n] - gait(n + 25)) for n in range(300, 400)]) < 0.12
    assert np.mean([np.abs(gait(n) - gait(n + 25)) for n in range(300, 400)]) > 0.35


def test_the_policy_is_given_twist2s_layout(tmp_path):
    # Each output reads one input.
    read = [0, 6, 35, 36, 39, 40, 69, 73, 98, 127, 10 * 127, 11 * 127]
    weights = np.zeros((1432, 29))
    weights[read, range(len(read))] = 1
    acting = TrackingPolicy(Network(str(linear_policy(tmp_path / "p.onnx", weights))))
    root = Pose(quat_wxyz=(0.5**0.5, 0, 0, 0.5**0.5))
    state = g1.State(root, (0, 0, 0), (0, 4, 0), g1.DEFAULT_POSE_RAD + 0.1, np.full(29, 2.0))
    acting.act(np.full(35, 30.0), state)
    found = (acting.act(np.full(35, 3.0), state) - g1.DEFAULT_POSE_RAD) * 2
    assert found[:12] == pytest.approx([3, 3, 1, 0, 0, 0.1, 0.1, 0, 10, 0, 10, 3], abs=1e-6)


def test_a_file_that_is_not_such_a_policy_is_refused(tmp_path):
    (tmp_path / "page.onnx").write_text("<html>")
    for path, words in (
        (linear_policy(tmp_path / "a.onnx", np.zeros((1402, 29))), r"\[1, 1402\].* takes 1432"),
        (linear_policy(tmp_path / "b.onnx", np.zeros((1432, 23))), r"\[1, 23\].* gives 29"),
        (tmp_path / "page.onnx", "not an ONNX model"),
        (tmp_path / "absent.onnx", "there is no policy"),
        ("", "pass --policy"),
    ):
        with pytest.raises(WspError, match=words):
            Network(str(path))


def test_a_row_leaves_falls_out_of_its_errors():
    def run(seed, error, fell=False):
        errors = {"joint_error_live": error, "joint_error_received": error}
        return RunReport.model_construct(**errors, seed=seed, fell=fell, delay_s=0.5, frames_used=9)

    (row,) = summarise([run(0, 0.1), run(0, 0.3), run(1, 0.5), run(1, 9.0, fell=True)])
    assert (row.falls, row.runs) == (1, 4)
    expected = {"mean": 0.3, "sd": 0.2, "sd_seeds": 0.3 / 2**0.5}
    assert row.joint_error_live.model_dump() == pytest.approx(expected)
