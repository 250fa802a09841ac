"""Faults planted in a fresh take of three cameras, through `wsp validate` and both exports."""

import pytest

from support.commands import wsp
from support.faults import Fault, Noise, SoundTake
from trials.simulated import KINDS, Studio

SEED = 100  # The checks were tuned on others.
FAULTS = {
    "camera_frozen": Fault("frozen", ("head_camera",), 1, 4),
    "camera_black": Fault("black", ("right_camera",), 1, 4),
    "camera_swapped": Fault("cameras_swapped", ("head_camera", "right_camera")),
    "camera_shifted": Fault("shifted", ("head_camera",), size=0.5),
    "joint_stuck": Fault("stuck", ("right_joint_1",), derived=True),
    "joint_flipped": Fault("flipped", ("right_joint_1",), derived=True),
    "joint_offset": Fault("offset", ("right_joint_2",), 2, 3, 0.05, derived=True),
    "joint_swapped": Fault("joints_swapped", ("right_joint_1", "right_joint_2"), derived=True),
    "gripper_dead": Fault("dead_gripper", ("right_left_carriage_joint",), derived=True),
}


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    return Studio(tmp_path_factory.mktemp("studio"))


def record(studio, *kind):
    return SoundTake(studio.record(SEED, KINDS.index(("builtin", *kind)))[1])


@pytest.fixture(scope="module")
def sound(studio):
    return record(studio, "steps", "grasp")


@pytest.mark.parametrize("check", FAULTS)
def test_each_fault_fails_validation_by_name(sound, tmp_path, check):
    done = wsp("validate", sound.plant(FAULTS[check]).write(tmp_path / "bag"), "--json")
    named = {found.get("subject") for found in done.json["failures"] if found["check"] == check}
    assert (done.returncode, named) == (1, set(FAULTS[check].subjects))


def test_a_faulty_take_gets_into_neither_export(sound, tmp_path):
    bag = sound.plant(FAULTS["camera_frozen"]).write(tmp_path / "bag")
    dataset = wsp("export", "lerobot", bag, "--out", tmp_path / "dataset", "--json")
    assert (dataset.returncode, dataset.json["episodes"]) == (1, 0)
    assert "head_camera is frozen" in dataset.json["skipped"][0]["message"]
    task3 = wsp("export", "task3", bag, "--allow-scripted", "--out", tmp_path / "task3")
    assert task3.returncode == 1 and "head_camera is frozen" in task3.stdout
    (folder,) = (tmp_path / "task3").glob("*__*")
    assert wsp("validate", folder).returncode == 1


@pytest.mark.parametrize("activity", ["still", "near_block"])
def test_a_still_scene_and_a_camera_filled_by_a_block_pass(studio, tmp_path, activity):
    take = record(studio, "continuous", activity)
    for name, noise in (("plain", None), ("noisy", Noise())):
        report = wsp("validate", take.plant(noise=noise).write(tmp_path / name), "--json").json
        assert [found for found in report["failures"] if "subject" in found] == []
        assert "right_camera" in {found["subject"] for found in report["not_checked"]}
