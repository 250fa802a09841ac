"""The shipped robots and task files, driven by steps and continuously, and their bags."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import wsp
from support import commands
from support.physics import Rig, blinded
from support.product import ROOT
from support.solving import SOLUTIONS, Operator
from wsp.backends.embedded import EmbeddedBackend
from wsp.settings.models import Settings
from wsp_core.control.commands import COMMANDS
from wsp_core.validation.judge import LiveJudge
from wsp_core.validation.thresholds import Thresholds
from wsp_data.bags.take import load_take
from wsp_sim.robots import find_robot

pytestmark = pytest.mark.slow  # A first run splits the meshes.

SMALL = {"cameras": "head_camera", "head_camera_size": "64x48"}


class Blind(EmbeddedBackend):
    def build(self, *arguments):
        return blinded(super().build(*arguments))


def rig_of(robot, task, seed=0, **settings):
    backend = Blind(Settings(), None, embodiment := find_robot(robot))
    return Rig(task, seed, backend=backend, reference=False, limits=embodiment.limits, **settings)


def judged_operator(rig, arm="left"):
    judge = LiveJudge(Thresholds())

    def step(*command):
        verdict = judge.verdict(result := rig.do(*command))
        assert verdict.status != "fail", verdict.messages
        return result.refusal

    return Operator(step, lambda: rig.now, arm)


@pytest.mark.parametrize(
    ("robot", "task", "seed"),
    [
        *((robot, "cup_on_saucer", 1) for robot in ("panda", "so101", "panda_pair", "so101_pair")),
        ("widowx_ai_pair", "fruit_in_bowl", 0),
        ("so101", "fruit_in_bowl", 0),
        ("panda", "pack_the_box", 0),
    ],
)
def test_a_robot_solves_a_task_file_by_friction_and_every_step_passes(robot, task, seed):
    rig = rig_of(robot, task, seed)
    assert rig.now.outcome is False
    SOLUTIONS[task](judged_operator(rig), 0.4 if "so101" in robot else 0.8)
    assert rig.now.outcome is True


@pytest.mark.parametrize("robot", ["panda_pair", "so101_pair"])
def test_the_right_arm_lifts_a_block_of_a_built_in_task(robot):
    operator = judged_operator(rig := rig_of(robot, "put_object_cabinet", 1), "right")
    operator.grip(0.5 if "so101" in robot else 0.8)
    operator.over(*operator.at("object"))
    operator.height(0.022)
    operator.grip(0)
    operator.height(0.1)
    assert operator.state.holding == "red block" and operator.at("object")[2] > 0.82
    assert rig.info.episode.video == ""


@pytest.mark.parametrize("robot", ["panda", "so101"])
def test_every_guarded_step_passes_or_is_refused_for_lack_of_a_joint(robot):
    rig, judge = rig_of(robot, "stack_blocks_two", guard_steps=True), LiveJudge(Thresholds())
    verdicts = {name: judge.verdict(rig.do("left", name, 0.5)) for name in COMMANDS}
    refused = {name for name, verdict in verdicts.items() if verdict.status != "pass"}
    assert refused == ({"yaw_neg", "yaw_pos"} if robot == "so101" else set())
    assert all("only five joints" in verdicts[name].messages[0] for name in refused)
    while not (refusal := rig.do("left", "delift").refusal):
        pass
    assert "table clearance" in refusal


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Two takes of a task and a robot whose files are gone. The second is interrupted."""
    folder = tmp_path_factory.mktemp("lab")
    files = shutil.copytree(ROOT / "config/tasks", folder / "files")
    shutil.copy(ROOT / "config/robots/so101.yaml", files)
    settings = {"embodiment": files / "so101.yaml", "bag_root": folder / "bags", **SMALL}
    with wsp.Session(files / "cup_on_saucer.yaml", seed=1, **settings) as session:
        session.step("left", "up")
        session.undo()
        SOLUTIONS["cup_on_saucer"](Operator.of(session), 0.4)
        solved = session.finish()
        session.start(files / "pack_the_box.yaml", seed=70)
        session.step("left", "lift")
        interrupted = session.end_take("interrupted")
    shutil.rmtree(files)
    return solved, interrupted


@pytest.fixture
def moved(lab, tmp_path, monkeypatch):
    """The first, as on another computer."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("wsp_sim.meshes.urdf_files.import_mesh", None)
    return shutil.copytree(lab[0], tmp_path / "elsewhere" / "take")


def test_a_moved_bag_replays_renders_and_exports_by_itself(moved, tmp_path):
    assert wsp.validate(moved).passed and wsp.open(moved).summary().success
    assert commands.wsp("replay", moved, "--json").json["identical"]
    wsp.export([moved], out := tmp_path / "dataset", cameras=["left_camera"], size=(32, 24))
    info = json.loads((out / "meta/info.json").read_text())
    assert (info["robot_type"], info["features"]["action"]["shape"]) == ("so101", [6])
    actions = np.array(pq.read_table(next(out.rglob("data/*/*.parquet")))["action"].to_pylist())
    assert (actions[:, -1].min(), actions[-1, -1]) == pytest.approx((0, 0.4), abs=0.01)
    wsp.export([moved], tmp_path / "task3", format="task3", allow_scripted=True)
    assert wsp.validate(next((tmp_path / "task3").glob("cup_*"))).passed


def test_a_mesh_that_was_left_behind_or_altered_is_named(moved):
    next((moved / "assets").iterdir()).write_bytes(b"other")
    done = commands.wsp("replay", moved)
    assert done.returncode == 2 and "copy the bag's whole folder again" in done.stderr


def test_bags_share_the_space_of_their_meshes_and_name_no_path_of_this_computer(lab):
    first, second = ({p.name: p.stat().st_ino for p in (bag / "assets").iterdir()} for bag in lab)
    assert len(second) > 10 and second.items() < first.items()
    assert "site-packages" not in load_take(lab[0]).info_json


def test_an_interrupted_take_goes_on_with_its_own_robot_and_judges_itself(lab, tmp_path):
    bag = shutil.copytree(lab[1], tmp_path / "bags" / lab[1].name)
    with pytest.raises(wsp.WspError, match="same --embodiment"):
        wsp.Session(bag_root=bag.parent, **SMALL).resume_take(bag)
    with wsp.Session(bag_root=bag.parent, embodiment="so101", **SMALL) as session:
        session.resume_take(bag)
        after = session.step("left", "delift").after
    assert after.outcome is False and after.objects[1].joint_positions == pytest.approx(
        (1.9,), 1e-3
    )
    assert len(list((bag / "assets").iterdir())) == len(load_take(bag).info.assets)


def test_recovery_keeps_the_meshes(moved):
    (moved / "metadata.yaml").unlink()
    recovered = commands.wsp("recover", moved, "--json").json["bag"]
    assert recovered != str(moved) and commands.wsp("replay", recovered, "--json").json["identical"]


def test_an_arm_with_no_gripper_records_and_replays(tmp_path):
    with wsp.Session(
        "stack_blocks_two", embodiment="ur5e_arm", bag_root=tmp_path, **SMALL
    ) as session:
        assert "has no gripper" in session.step("left", "close").refusal
        session.step("left", "lift")
        session.step("left", "up")
        session.undo()
        bag = session.finish()
    assert wsp.validate(bag).passed and commands.wsp("replay", bag, "--json").json["identical"]
