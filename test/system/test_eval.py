"""`wsp eval` and `wsp report`, from the command line to the review page."""

import json
import os
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from support.commands import wsp as in_process
from support.lerobot_devices import HAS_LEROBOT
from support.page import Tab
from support.policies import PLAYED, Sway
from support.policy_servers import stand_in
from support.product import ROOT, Running, command_line, wsp
from wsp import Session, export
from wsp_data.bags.take import load_take
from wsp_sim.robots import find_robot
from wsp_sim.tasks import find_task
from wsp_sim.tasks.episodes import episode_actions

TASK = "handover_block"
SMALL = ("--cameras", "head_camera", "--head-camera-size", "64x48")
ENV = {"PYTHONPATH": str(ROOT / "test")}


def flags(policy, out, episodes, seconds=0.5):
    policy = policy if ":" in str(policy) or Path(policy).is_dir() else f"support.policies:{policy}"
    given = ("--episodes", episodes, "--max-seconds", seconds, "--out", out)
    return ("eval", "--policy", policy, "--task", TASK, *given)


def bags_in(folder):
    return sorted(path for path in folder.glob("[!.]*") if path.is_dir())


def actions_of(bag):
    return np.array([targets for _, targets, _ in load_take(Path(bag)).samples()])


@pytest.fixture(scope="module")
def demonstration(tmp_path_factory):
    """A dataset of the expert's actions in scene 1, with the objects' poses."""
    folder, task = tmp_path_factory.mktemp("demonstration"), find_task(TASK)
    small = {"cameras": "head_camera", "head_camera_size": "64x48", "policy_fps": "50/3"}
    with Session(TASK, seed=1, policy="caller", bag_root=folder, **small) as session:
        rows = episode_actions(find_robot(), task.scene(1), task)
        session.act([*rows[1:], *[rows[-1]] * 10])
        export(session.finish(), folder / "dataset", object_poses=True)
    return folder / "dataset"


@pytest.fixture(scope="module")
def evaluation(demonstration, tmp_path_factory):
    """That one demonstration, played in scenes 0 to 2 by two workers. Scene 2 is much like 1."""
    out = tmp_path_factory.mktemp("evaluation") / "playback"
    more = ("--dataset", demonstration, "--workers", 2, "--json")
    done = wsp(*flags("Playback", out, 3, 8), *more, env=ENV | {PLAYED: str(demonstration)})
    assert done.returncode == 0, done.stderr
    return out, done.json


def test_it_reports_each_scene_and_keeps_its_take(evaluation):
    out, report = evaluation
    assert (report["episodes"], report["successes"], report["errors"]) == (3, 2, [])
    assert report["interval"] == pytest.approx([0.2077, 0.9385], abs=1e-4)
    assert [rollout["success"] for rollout in report["rollouts"]] == [False, True, True]
    assert report["bags"] == list(map(str, bags_in(out)))
    assert 5 < report["time_to_success_s"]["median"] < 8 and report["inference_s"]["median"] > 0
    assert json.loads((out / "report.json").read_text()) == report
    assert in_process("replay", report["bags"][0], "--json").json["identical"]


def test_two_runs_compare(evaluation, tmp_path):
    assert (
        in_process(*flags("Sway", tmp_path, 2), "--seed", 1, *SMALL, "--workers", 1).returncode == 0
    )
    found = in_process("report", evaluation[0], tmp_path, "--workers", 1, "--json").json
    assert found["reports"][0] == evaluation[1]
    assert found["comparison"] == {
        "scenes": 2,
        "both": 0,
        "only_first": 2,
        "only_second": 0,
        "p": 0.5,
    }
    words = in_process("report", evaluation[0], "--workers", 1).stdout
    assert "2 of 3 (67%, 95% interval 21% to 94%)" in words


def test_the_review_page_shows_failures_first_and_where_they_were(evaluation, browser, tmp_path):
    out, report = evaluation
    with Running(command_line("view", out, "--port", 0)) as view, Tab(browser) as tab:
        (page := tab.page).goto(view.expect(r"page is at (\S+)")[1])
        expect(page.locator("#rollouts")).to_contain_text("2 of 3 succeeded")
        rows = page.locator(".rows > li")
        expect(rows).to_contain_text(["Not done", "Succeeded", "Succeeded"])
        dots = page.locator(".outcomes").first.locator("circle")
        assert dots.evaluate_all("(all) => all.map((dot) => dot.classList[0])") == [
            "pass",
            "pass",
            "fail",
        ]
        dots.first.click()
        expect(page.locator("#review-title")).to_have_text(Path(report["bags"][1]).name)
        expect(page.locator("#facts")).to_contain_text("support.policies:Playback")
        page.screenshot(path=tmp_path / "review.png")


def test_after_a_kill_it_goes_on_and_gives_the_same_rollouts(tmp_path):
    line = (*flags("Sway", out := tmp_path / "out", 3, 3), *SMALL, "--workers", 1)
    with Running(command_line(*line), ENV) as first:
        first.kill_when(lambda: len(list(out.glob("*__000001_*/*.mcap"))), "the second rollout")
    kept = bags_in(out)[0]
    report = in_process(*line, "--json").json
    assert report["bags"] == list(map(str, bags_in(out))) and report["bags"][0] == str(kept)
    alone = in_process(*flags("Sway", tmp_path / "alone", 1, 3), "--seed", 1, *SMALL, "--json").json
    np.testing.assert_array_equal(actions_of(report["bags"][1]), actions_of(alone["bags"][0]))
    refused = in_process(*line, "--fps", 25)
    assert refused.returncode == 2 and "has the policy fps 10, not 25" in refused.stderr
    assert len(bags_in(out)) == 3


def test_errors_are_apart_from_failures_and_are_tried_again(tmp_path):
    def policy():
        made.append(sway := Sway())
        if len(made) == 2:
            sway.infer = lambda _: "MemoryError"
        return sway

    made = []
    with stand_in(policy) as address:
        line = (*flags(address, tmp_path, 3), *SMALL, "--workers", 1, "--json")
        done = in_process(*line)
        assert (done.returncode, done.json["failures"], len(done.json["bags"])) == (0, 2, 3)
        (error,) = done.json["errors"]
        assert error["seed"] == 1 and "MemoryError" in error["error"]
        assert in_process(*line).json["errors"] == [] and len(made) == 4
    assert (tmp_path / ".discarded" / Path(error["bag"]).name).is_dir()


def test_what_cannot_be_evaluated_is_refused(tmp_path, evaluation):
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        address = f"ws://127.0.0.1:{nobody.getsockname()[1]}"
        done = in_process(*flags(address, tmp_path / "a", 50), *SMALL, "--workers", 1)
    assert done.returncode == 2 and "cannot connect to it" in done.stderr
    assert in_process(*flags("Sway", tmp_path / "a", 1), *SMALL).returncode == 0
    (tmp_path / "b/theirs").mkdir(parents=True)
    for line, words in [
        (flags("Sway", tmp_path / "b", 1), "other than an evaluation"),
        (flags("Sway", tmp_path / "c", 0), "episodes cannot be 0"),
        (flags("Absent", tmp_path / "c", 1), "cannot be imported"),
        ((*flags("Sway", tmp_path / "c", 1), "--fps", 60), "use 50 at most"),
        (("report", tmp_path / "b"), "no finished trial"),
    ]:
        done = in_process(*line)
        assert done.returncode == 2 and words in done.stderr, done.stderr
    assert not (tmp_path / "c").exists()


@HAS_LEROBOT
@pytest.mark.timeout(900)
def test_a_checkpoint_that_lerobot_trained_on_an_export(demonstration, tmp_path):
    def lerobot(script, *arguments, **variables):
        line = [os.environ["LEROBOT_PYTHON"], "-m", f"lerobot.scripts.lerobot_{script}", *arguments]
        env = os.environ | {"HF_HUB_OFFLINE": "1", "WANDB_MODE": "disabled"} | variables
        done = subprocess.run(line, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[-3000:]

    small = "dim_model=32 dim_feedforward=32 n_heads=2 n_encoder_layers=1 n_vae_encoder_layers=1"
    small += " type=act chunk_size=5 n_action_steps=5 pretrained_backbone_weights=null"
    lerobot(
        "train",
        *(f"--policy.{option}" for option in (*small.split(), "push_to_hub=false", "device=cpu")),
        *("--dataset.repo_id=local/test", f"--dataset.root={demonstration}"),
        *("--dataset.video_backend=pyav", "--steps=3", "--batch_size=2", "--num_workers=0"),
        f"--output_dir={tmp_path / 'act'}",
    )
    report = wsp(*flags(tmp_path / "act", tmp_path / "out", 2, 1), "--json").json
    assert (report["policy"], report["episodes"], report["errors"]) == ("act/000003", 2, [])
    assert [len(rollout["inference_s"]) for rollout in report["rollouts"]] == [2, 2]

    lerobot(
        "eval",
        f"--policy.path={tmp_path / 'act/checkpoints/last/pretrained_model'}",
        *("--env.discover_packages_path=wsp_gym", "--env.type=wsp", f"--env.task={TASK}"),
        *(f"--env.dataset={demonstration}", "--env.max_seconds=1", "--seed=0"),
        f"--env.settings={json.dumps({'bag_root': str(tmp_path / 'theirs')})}",
        *("--eval.n_episodes=2", "--eval.batch_size=2", f"--output_dir={tmp_path / 'eval'}"),
        PYTHONPATH=str(ROOT / "src/wsp_gym"),
        WSP_PYTHON=command_line()[0],
    )
    info = json.loads((tmp_path / "eval/eval_info.json").read_text())["overall"]
    assert (info["n_episodes"], info["pc_success"]) == (2, 0)
    # LeRobot's own loop and wsp's give the checkpoint the same rows, and so move the arms alike.
    for ours, theirs in zip(report["bags"], bags_in(tmp_path / "theirs"), strict=True):
        np.testing.assert_allclose(actions_of(ours), actions_of(theirs)[:51], atol=1e-3)
