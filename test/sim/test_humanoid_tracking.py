"""The reference's way to the policy, and tracking in physics."""

import json
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from support.humanoid import linear_policy, policy
from support.product import shared, wsp
from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup as setting
from wsp_humanoid.sweep import summarise
from wsp_core.errors import WspError
from wsp_core.records import Pose
from wsp_humanoid import g1
from wsp_humanoid.control.blending import Blender
from wsp_humanoid.control.faults import Conditions, DelayLine
from wsp_humanoid.control.guard import Guard
from wsp_humanoid.control.policy import Network, Policy
from wsp_humanoid.control.predictor import Predictor
from wsp_humanoid.control.reference import STANDING, Cue, ReferenceFrame
from wsp_humanoid.control.tracking import Tracker
from wsp_humanoid.playthrough import Playthrough
from wsp_humanoid.sim import model

CLIPS = ("walk_001", "walk_002", "walk_004", "walk_006", "walk_008")
LIMITS_RAD = model.limits_rad()


def frame(number, x_m=0.0, z_m=0.8, yaw_rad=0.0, joints_rad=g1.DEFAULT_POSE_RAD):
    turn = (math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2))
    return ReferenceFrame(
        number * 20_000_000, Pose(xyz_m=(x_m, 0, z_m), quat_wxyz=turn), joints_rad
    )


def play(name, network, from_s=0, to_s=0, **given):
    settings = Settings(motion_from=from_s, motion_to=to_s)
    motion, conditions = (
        setting.open_motion(shared(f"humanoid/{name}"), settings),
        Conditions(**given),
    )
    world = setting.build_world(conditions.start_pose_rad())
    return Playthrough(motion, world, network, conditions)


@pytest.fixture(scope="module")
def network():
    return Network(str(policy()))


def test_velocities_are_in_the_roots_own_frame():
    guard = Guard(LIMITS_RAD)
    for n in range(30):  # Along x at 1 m/s, while turning at 2 rad/s to face along y.
        cue = guard.judge(frame(n, 0.02 * n, yaw_rad=math.pi / 2 + 0.04 * (n - 29)))
    assert cue.command[:6] == pytest.approx([0.06, -1, 0.8, 0, 0, 2], abs=0.01)


def test_a_spike_costs_its_own_frame_and_a_lasting_jump_costs_one():
    guard = Guard(LIMITS_RAD)
    cues = [guard.judge(frame(n, x_m)) for n, x_m in enumerate((0, 0, 5, 0, 0, 3, 3, 3))]
    assert [cue and cue.after_jump for cue in cues] == [
        *(True, False, None, False),
        *(False, None, True, False),
    ]
    assert all(cue.command[0] == 0 for cue in filter(None, cues))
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
    guard = Guard(LIMITS_RAD)
    assert guard.judge(frame(0)) and not guard.judge(bad) and guard.judge(frame(2))
    assert guard.skipped == {reason: 1}


@given(st.lists(st.tuples(st.integers(0, 30), st.floats(), st.floats(0, 2)), max_size=30))
def test_whatever_arrives_the_command_is_one_that_a_person_could_give(frames):
    guard = Guard(LIMITS_RAD)
    for cue in filter(None, [guard.judge(frame(*values)) for values in frames]):
        assert abs(cue.command[0]) <= 6 and 0.2 <= cue.command[2] <= 1.3
    assert guard.used + guard.skipped.total() == len(frames)


@given(st.integers(0, 60), st.integers(0, 10), st.integers(0, 5))
def test_cues_arrive_in_order_within_their_delay_and_jitter_and_then_go_stale(delay, jitter, seed):
    line, ages = DelayLine(delay * 0.02, jitter * 0.02, seed), {}
    for n in range(200):
        if n < 100:
            line.send(Cue(np.array([n]), False), 5 * n)
        if cue := line.newest(5 * n):
            ages[n] = n - cue.command[0]
    assert all(delay <= ages[n] <= delay + jitter for n in range(delay + jitter, 100))
    assert all(later <= earlier + 1 for earlier, later in pairwise(ages.values()))
    assert 14 <= max(ages) - 99 - delay <= 15 + jitter
    assert jitter < 3 or len({ages[n] for n in range(delay + jitter, 100)}) > 1


def test_the_command_blends_into_a_motion_and_back_to_standing():
    blender, cue = Blender(), Cue(STANDING + 1, False)
    commands, modes = zip(*map(blender.step, [None, *[cue] * 30, *[None] * 30]), strict=True)
    assert [modes[n] for n in (0, 1, 30, 31, 60)] == [
        *("standing", "blending", "tracking", "blending", "standing")
    ]
    assert np.abs(np.diff(commands, axis=0)).max() < 0.07
    assert (commands[30] == cue.command).all() and (commands[60] == STANDING).all()


def test_the_predictor_catches_up_with_a_motion_that_repeats():
    def gait(step):
        return STANDING + 0.3 * np.sin(2 * np.pi * step / 55 + np.arange(35))

    predictor = Predictor(0.5)
    found = [predictor.step(Cue(gait(n), False)).command for n in range(400)]
    assert (found[40] == gait(40)).all()  # It has yet to see anything twice.
    assert np.mean([np.abs(found[n] - gait(n + 25)) for n in range(300, 400)]) < 0.12
    assert np.mean([np.abs(gait(n) - gait(n + 25)) for n in range(300, 400)]) > 0.35


def test_the_policy_is_given_twist2s_layout(tmp_path):
    # Each output reads one input.
    read = [0, 6, 35, 36, 39, 40, 69, 73, 98, 127, 10 * 127, 11 * 127]
    weights = np.zeros((1432, 29))
    weights[read, range(len(read))] = 1
    acting = Policy(Network(str(linear_policy(tmp_path / "p.onnx", weights))))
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


@pytest.mark.parametrize("delay_s", [0.0, 0.9])
def test_the_five_clips_are_tracked_untrimmed(network, delay_s):
    runs = [play(f"{name}.npz", network, delay_s=delay_s).run() for name in CLIPS]
    for name, run in zip(CLIPS, runs, strict=True):
        assert not run["fell"]
        assert run["frames_used"] >= 0.95 * len(np.load(shared(f"humanoid/{name}.npz"))["dof_pos"])
        ratio = run["joint_error_live"] / run["joint_error_received"]
        assert ratio > 1.5 if delay_s else ratio == 1
    assert runs[2]["skipped"] == {"root height": 1, "root jump": 2}
    assert np.mean([run["joint_error_received"] for run in runs]) <= 0.085


def test_a_person_who_steps_round_is_retargeted_and_followed(network):
    run = play("bvh/01_01.bvh", network, 7.6, 10.1)
    *_, last = run.steps()
    report = run.report()
    assert not report["fell"] and report["joint_error_received"] < 0.085
    assert report["retargeting"]["frames"] == 125
    assert report["retargeting"]["position_error_m"] < 0.01
    assert abs(last.state.root.quat_wxyz[3]) > 0.9 and last.mode == "standing"  # Half a turn.


def test_delay_inside_the_balance_loop_topples_the_robot(network):
    report = play("walk_008.npz", network, action_delay_s=0.2).run()
    assert report["fell"] and report["duration_s"] < 7


def test_a_seed_decides_the_run_and_pushes_act_on_it(network):
    def end(**given):
        *_, last = play("walk_002.npz", network, to_s=0.6, jitter_s=0.05, **given).steps()
        return last.state.joints_rad.tolist()

    assert end(seed=1) == end(seed=1) != end(seed=2)
    assert end(seed=1, push_n=30) != end(seed=1)
    forces_n = np.array([Conditions(push_n=30).hand_forces_n(5 * n) for n in range(1, 301)])
    assert sorted(np.linalg.norm(forces_n, axis=2).sum(axis=1))[-46:] == pytest.approx(
        [0, *[30] * 45]
    )


def test_one_frame_that_is_not_a_persons_makes_the_take_scripted(tmp_path):
    network = Network(str(linear_policy(tmp_path / "p.onnx", np.zeros((1432, 29)))))
    tracker = Tracker(setting.build_world(g1.DEFAULT_POSE_RAD), network, Conditions())
    found = [tracker.step().human]
    for number, human in enumerate((True, False, True)):
        tracker.hear(replace(frame(number), human=human))
        found.append(tracker.step().human)
    assert found == [False, True, False, False]


def test_a_row_leaves_falls_out_of_its_errors():
    def run(seed, error, fell=False):
        errors = {"joint_error_live": error, "joint_error_received": error}
        return dict(errors, seed=seed, fell=fell, predict=False, delay_s=0.5, frames_used=9)

    (row,) = summarise([run(0, 0.1), run(0, 0.3), run(1, 0.5), run(1, 9.0, fell=True)])
    assert (row["falls"], row["runs"]) == (1, 4)
    expected = {"mean": 0.3, "sd": 0.2, "sd_seeds": 0.3 / 2**0.5}
    assert row["joint_error_live"] == pytest.approx(expected)


def test_a_sweep_writes_its_table_and_plot_and_overwrites_nothing(tmp_path):
    line = ("humanoid", "sweep", shared("humanoid/walk_008.npz"), "--policy", policy())
    line += ("--motion-from", 2, "--motion-to", 3, "--delays", "0.5,0", "--out", tmp_path / "s")
    done = wsp(*line, "--predict", "--json")
    rows = done.json["rows"]
    assert [(row["delay_s"], row["predict"], row["runs"]) for row in rows] == [
        *((0, False, 3), (0.5, False, 3), (0, True, 3), (0.5, True, 3))
    ]
    assert rows[1]["joint_error_live"]["mean"] > rows[0]["joint_error_live"]["mean"]
    assert json.loads((tmp_path / "s/sweep.json").read_text())["rows"] == rows
    assert f"{rows[1]['joint_error_live']['mean']:.3f} ±" in (tmp_path / "s/sweep.md").read_text()
    assert np.asarray(Image.open(tmp_path / "s/sweep.png")).std() > 10
    again = wsp(*line)
    assert again.returncode == 2 and "is not empty" in again.stderr
