"""The student's network, labels and losses against known values, and a short training run."""

import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from support.humanoid import bvh_text, call, linear_policy, policy
from support.takes import label
from support.teachers import random_teacher
from wsp.settings.models import Settings
from wsp.workflows.humanoid.clips import open_clips
from wsp_core.errors import WspError
from wsp_humanoid import g1
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.control.tracking import Tracker
from wsp_humanoid.motions.files import Motion
from wsp_humanoid.sim.startup import build_world
from wsp_humanoid.training import losses, trainer
from wsp_humanoid.training.actor import Actor
from wsp_humanoid.training.episodes import Episode, mirrored
from wsp_humanoid.training.labels import as_if_delayed
from wsp_humanoid.training.learning import Reinforcement, imitate
from wsp_humanoid.training.rollouts import reward, roll_out
from wsp_humanoid.training.samples import Samples

WAVING = np.tile([0, 0, 0.8, 1, 0, 0, 0, *g1.DEFAULT_POSE_RAD], (40, 1))
WAVING[:, 7 + g1.JOINT_NAMES.index("left_shoulder_roll_joint")] += np.linspace(0, 0.8, 40)


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    torch.set_num_threads(1)  # Another test has the other core.
    return Network(str(random_teacher(tmp_path_factory.mktemp("teacher") / "teacher.onnx")))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path, root = tmp_path_factory.mktemp("clips") / "waving.npz", WAVING[:, :7]
    np.savez(
        path, fps=50, root_pos=root[:, :3], root_rot=root[:, [4, 5, 6, 3]], dof_pos=WAVING[:, 7:]
    )
    return path


def play(network, delay_steps=0, noise=0.0):
    conditions = Conditions(action_delay_s=0.02 * delay_steps)
    return roll_out(network.path, Episode(Motion("waving", 0.02, WAVING), conditions, noise))


@pytest.mark.parametrize("is_public", [False, True])
def test_a_changed_student_gives_the_same_outputs_from_its_file(teacher, is_public, tmp_path):
    network = Network(str(policy())) if is_public else teacher
    student, inputs = Actor(network), torch.randn(1, 1432) / 10
    assert student(inputs)[0].tolist() == pytest.approx(network(inputs[0].numpy()), abs=1e-4)
    for weights in student.parameters():
        weights.data += 0.01 * torch.randn_like(weights)
    student.save_onnx(tmp_path / "student.onnx")
    saved = Network(str(tmp_path / "student.onnx"))(inputs[0].numpy())
    assert student(inputs)[0].tolist() == pytest.approx(saved, abs=1e-4)
    assert np.abs(saved - network(inputs[0].numpy())).max() > 0.01


@pytest.mark.parametrize("delay_steps", [0, 1, 3])
def test_a_label_is_the_undelayed_output_of_the_step_in_which_it_lands(teacher, delay_steps):
    run = play(teacher)
    frames = as_if_delayed(run.frames, delay_steps)
    samples = Samples.of([replace(run, frames=frames, delay_steps=delay_steps)], Actor(teacher))
    # The first outputs were sent before the student began, and stay in the history for 10 steps.
    rows = range(12 * bool(delay_steps), 40)
    landing = run.outputs[[row + delay_steps for row in rows]]
    assert samples.labels[rows].numpy() == pytest.approx(landing, abs=1e-5)
    assert np.abs(np.diff(landing, axis=0)).max() > 1e-4  # So one step off would show.
    assert frames[1:, -29:][rows] == pytest.approx(landing)  # It reads its own last output.


def test_such_labels_played_through_the_delay_repeat_the_undelayed_run():
    def joints_after(outputs, delay_s):
        rows, world = iter(outputs), build_world(g1.DEFAULT_POSE_RAD)
        tracker = Tracker(world, lambda _: next(rows), Conditions(action_delay_s=delay_s))
        return [tracker.step().state.joints_rad.tolist() for _ in range(10)]

    outputs = np.vstack([np.zeros((3, 29)), np.random.default_rng(0).normal(size=(10, 29))])
    assert (
        joints_after(outputs[3:], 0.06)
        == joints_after(outputs, 0)
        != joints_after(outputs[2:], 0.06)
    )


def test_a_delayed_students_label_is_for_the_body_as_it_will_be(teacher):
    run, actor = play(teacher, 2, noise=0.1), Actor(teacher)
    samples = Samples.of([run, run], actor)
    at = len(run.frames) + 20
    seen = run.frames.copy()
    seen[:-2, 35:98] = run.frames[2:, 35:98]
    observation = np.concatenate([seen[20], seen[10:20].ravel(), seen[20, :35]])
    assert samples.labels[at].tolist() == pytest.approx(teacher(observation), abs=1e-5)
    own = actor(samples.observations(torch.arange(len(run.frames)))).detach().numpy()
    assert (run.outputs - own).std() == pytest.approx(0.1, abs=0.01)
    assert (~samples.has_label).sum() == 2 * (2 + 25 * run.fell)


def test_the_losses_have_known_values():
    means, others, outputs = torch.randn(3, 5, 29) / 10
    ours, theirs = Normal(means, losses.DEVIATION), Normal(others, losses.DEVIATION)
    torch.testing.assert_close(
        losses.kl_divergence(means, others), kl_divergence(ours, theirs).mean(1)
    )
    torch.testing.assert_close(
        losses.log_density(outputs, means) - losses.log_density(outputs, others),
        (ours.log_prob(outputs) - theirs.log_prob(outputs)).sum(1),
    )
    ratios, advantages = torch.tensor([1.5, 1.5, 0.5, 0.5]), torch.tensor([1.0, -1, 1, -1])
    found = losses.clipped_surrogate(ratios.log(), advantages)
    assert found.tolist() == pytest.approx([-1.2, 1.5, -0.5, 0.8])
    assert [losses.kl_weight(0.2, share) for share in (0, 0.5, 1)] == pytest.approx(
        [0.2, 0.15, 0.1]
    )
    rewards, values = np.float32([1, 1]), np.float32([3, 2])
    assert losses.advantages_of(rewards, values, fell=True) == pytest.approx([-0.02 - 0.9405, -1])
    assert losses.advantages_of(rewards, values, fell=False)[1] == pytest.approx(0.98)
    commands, measured = np.zeros((2, 2, 35))
    measured[1, 6] = 2
    assert reward(commands, measured, np.eye(2, 29)) == pytest.approx(
        [6.5, 4.5 + 2 * math.exp(-0.6) - 0.05 * math.sqrt(2)]
    )


def test_imitation_nears_the_labels_and_ppo_nears_what_was_rewarded(teacher):
    torch.manual_seed(0)
    run, student = play(teacher, noise=losses.DEVIATION), Actor(teacher)
    samples = Samples.of([run], student)
    inputs = samples.observations(torch.arange(len(samples)))
    before = student(inputs).detach()
    # As episodes of one step each, so that every reward is for its own output alone.
    rewards = 1000 * (run.outputs - before.numpy())[:, 0]
    steps = [
        replace(run, outputs=run.outputs[[n]], root_m_s=run.root_m_s[[n]], rewards=rewards[[n]])
        for n in range(len(samples))
    ]
    Reinforcement(student).improve(student, steps, samples, 0.0)
    change = (student(inputs) - before).mean(0)
    assert change.argmax() == 0 and change[0] > 0
    shifted = replace(samples, labels=samples.labels + 0.1)
    first = losses.kl_divergence(student(inputs), shifted.labels).mean()
    imitate(student, shifted, new_rows=1500)
    assert losses.kl_divergence(student(inputs), shifted.labels).mean() < first / 2


def test_a_mirrored_clip_has_the_mirrored_body():
    row = np.array([0.3, 0.2, 0.8, 0.9, 0.1, 0.3, 0.3, *np.linspace(-0.3, 0.3, 29)])
    places_m = []
    for pose in (row, mirrored(Motion("", 1, row[None])).rows[0]):
        world = build_world(pose[7:])
        root = world.state().root.model_copy(update={"xyz_m": pose[:3], "quat_wxyz": pose[3:7]})
        world.arrange(replace(world.state(), root=root))
        places_m.append(np.array([link.entity_pose.p for link in (*world._hands, *world._feet)]))
    assert places_m[1][[1, 0, 3, 2]] * (1, -1, 1) == pytest.approx(places_m[0], abs=1e-3)


def test_a_bvh_file_and_a_take_are_motions_too(teacher, clip, tmp_path):
    (tmp_path / "still.bvh").write_text(bvh_text([{}] * 90, scale=0.18))
    flags = ("--policy", teacher.path, "--follow-camera-size", "32x24", "--bag-root", tmp_path)
    call("humanoid", "track", clip, *flags)
    still, taken = open_clips([tmp_path], Settings())
    assert still.rows.shape[1] == 36 and still.duration_s == pytest.approx(0.72, abs=0.03)
    assert taken.rows == pytest.approx(WAVING[: len(taken.rows)]) and len(taken.rows) > 30


def test_a_take_counts_once_and_a_bad_one_not_at_all(teacher, clip, tmp_path):
    flags = ("--policy", teacher.path, "--follow-camera-size", "32x24")
    call("humanoid", "track", clip, *flags, "--bag-root", tmp_path / "made")
    (made,), takes = tmp_path.glob("made/[!.]*"), tmp_path / "takes"
    for name in ("bad", "crashed", "crashed_recovered"):
        shutil.copytree(made, takes / name)
    label(takes / "bad", "bad")
    clips = open_clips([takes, takes / "crashed"], Settings())
    assert [clip.name for clip in clips] == ["crashed_recovered"]
    with pytest.raises(WspError, match="labelled bad"):
        open_clips([takes / "bad"], Settings())


def test_a_run_resumes_to_the_same_student_which_then_tracks(teacher, clip, tmp_path, monkeypatch):
    def train(name, *flags):
        given = ("--teacher", teacher.path, "--motions", clip, "--out", tmp_path / name)
        stages = ("--stages", "clone=100,dagger=100,rl=100", "--workers", 1)
        return call("humanoid", "train", *given, *stages, *flags)

    status, whole = train("whole.onnx")
    assert (status, whole["stages"]) == (0, ["clone", "dagger", "rl"])
    with monkeypatch.context() as patch:
        calls, real = iter([False, True]), trainer.imitate
        patch.setattr(trainer, "imitate", lambda *a: 1 / 0 if next(calls) else real(*a))
        with pytest.raises(ZeroDivisionError):
            train("broken.onnx")
    assert "another run has begun" in train("broken.onnx", "--seed", 1)[1]["error"]
    resumed = train("broken.onnx")[1]
    assert [r | {"seconds": 0} for r in resumed["rounds"]] == [
        r | {"seconds": 0} for r in whole["rounds"]
    ]
    record = json.loads((tmp_path / "broken.json").read_text())
    assert record["policy_sha256"] == Network(str(tmp_path / "whole.onnx")).sha256
    assert record["teacher"]["sha256"] == teacher.sha256
    assert (
        train("whole.onnx")[1] == whole and "exists" in train("whole.onnx", "--seed", 1)[1]["error"]
    )
    assert sorted(path.suffix for path in tmp_path.iterdir()) == sorted(
        [".json", ".onnx", ".png"] * 2
    )
    assert call("humanoid", "track", clip, "--policy", whole["policy"])[1]["frames_used"] > 30


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--stages", "clone,dager"), "did you mean dagger"),
        (("--stages", "rl=1e6"), "write rl="),
        (("--most-delay", 60), "use seconds"),
        (("--kl-weight", "nan"), "use 0 or more"),
        (("--out", "student"), "end --out with .onnx"),
        (("--motions", "docs"), "has no .bvh file"),
        (("--teacher", "linear"), "does not have the layers of TWIST2's actor"),
    ],
)
def test_a_wrong_request_says_why_and_leaves_nothing(teacher, clip, tmp_path, flags, words):
    if flags[1] == "linear":
        flags = ("--teacher", linear_policy(tmp_path / "linear.onnx", np.zeros((1432, 29))))
    given = ("--teacher", teacher.path, "--motions", clip, "--out", tmp_path / "out/student.onnx")
    status, found = call("humanoid", "train", *given, *flags)
    assert status == 2 and words in found["error"] and not list(tmp_path.glob("out/*"))
