"""Tracking in physics."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from support.commands import wsp
from support.humanoid import frame, linear_policy, policy
from support.product import shared
from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup
from wsp_humanoid import g1
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.control.tracking import Tracker
from wsp_humanoid.playthrough import Playthrough
from wsp_humanoid.sim.startup import build_world

CLIPS = ("walk_001", "walk_002", "walk_004", "walk_006", "walk_008")


def play(name, network, from_s=0, to_s=0, **given):
    settings = Settings(motion_from=from_s, motion_to=to_s)
    motion, conditions = (
        setup.open_motion(shared(f"humanoid/{name}"), settings),
        Conditions(**given),
    )
    world = build_world(conditions.start_pose_rad())
    return Playthrough(motion, world, network, conditions)


@pytest.fixture(scope="module")
def network():
    return Network(str(policy()))


@pytest.mark.slow
def test_the_five_clips_are_tracked_untrimmed(network):
    # A delay only shifts what the policy is given, so each clip is played with or without one.
    delays_s = (0.9, 0.0, 0.9, 0.0, 0.9)
    runs = []
    for name, delay_s in zip(CLIPS, delays_s, strict=True):
        runs.append(run := play(f"{name}.npz", network, delay_s=delay_s).run())
        assert not run.fell
        assert run.frames_used >= 0.95 * len(np.load(shared(f"humanoid/{name}.npz"))["dof_pos"])
        ratio = run.joint_error_live / run.joint_error_received
        assert ratio > 1.5 if delay_s else ratio == 1
    assert runs[2].skipped == {"root height": 1, "root jump": 2}
    assert np.mean([run.joint_error_received for run in runs]) <= 0.085


def test_a_person_who_steps_round_is_retargeted_and_followed(network):
    run = play("bvh/01_01.bvh", network, 7.6, 10.1)
    *_, last = run.steps()
    report = run.report()
    assert not report.fell and report.joint_error_received < 0.085
    assert report.retargeting.frames == 125
    assert report.retargeting.position_error_m < 0.01
    assert abs(last.state.root.quat_wxyz[3]) > 0.9 and last.mode == "standing"  # Half a turn.


def test_delay_inside_the_balance_loop_topples_the_robot(network):
    report = play("walk_008.npz", network, action_delay_s=0.2).run()
    assert report.fell and report.duration_s < 7


@pytest.mark.slow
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
    tracker = Tracker(build_world(g1.DEFAULT_POSE_RAD), network, Conditions())
    found = [tracker.step().human]
    for number, human in enumerate((True, False, True)):
        tracker.submit(replace(frame(number), human=human))
        found.append(tracker.step().human)
    assert found == [False, True, False, False]


@pytest.mark.slow
def test_a_sweep_writes_its_table_and_plot_and_overwrites_nothing(tmp_path):
    line = ("humanoid", "sweep", shared("humanoid/walk_008.npz"), "--policy", policy())
    line += ("--motion-from", 2, "--motion-to", 3, "--delays", "0.5,0", "--out", tmp_path / "s")
    done = wsp(*line, "--seeds", 2, "--predict", "--json")
    rows = done.json["rows"]
    assert [(row["delay_s"], row["predict"], row["runs"]) for row in rows] == [
        *((0, False, 2), (0.5, False, 2), (0, True, 2), (0.5, True, 2))
    ]
    assert rows[1]["joint_error_live"]["mean"] > rows[0]["joint_error_live"]["mean"]
    assert json.loads((tmp_path / "s/sweep.json").read_text())["rows"] == rows
    assert f"{rows[1]['joint_error_live']['mean']:.3f} ±" in (tmp_path / "s/sweep.md").read_text()
    assert np.asarray(Image.open(tmp_path / "s/sweep.png")).std() > 10
    again = wsp(*line)
    assert again.returncode == 2 and "is not empty" in again.stderr
