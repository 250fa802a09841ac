"""What the commands that only read say of data that an earlier wsp recorded."""

import shutil

import numpy as np
import pytest

from support.commands import wsp
from support.pinned import answer, assert_unchanged, sha256
from support.recorded import CONTINUOUS, CRASHED, HUMANOID, RELEASE, ROBOT, STEPS
from wsp_core.world import tick_targets


def named(*paths):
    return pytest.mark.parametrize("path", paths, ids=[path.name for path in paths])


@named(STEPS, CONTINUOUS, ROBOT, HUMANOID, CRASHED, RELEASE)
def test_inspect(path):
    assert_unchanged(f"inspect_{path.name}", answer(wsp("inspect", path, "--json")))


@named(STEPS, CONTINUOUS, ROBOT, CRASHED)
def test_validate(path):
    assert_unchanged(f"validate_{path.name}", answer(wsp("validate", path, "--json")))


@named(STEPS, CONTINUOUS, ROBOT)
def test_audit(path):
    assert_unchanged(f"audit_{path.name}", answer(wsp("audit", path, "--json")))


def test_recover(tmp_path):
    recovered = wsp("recover", shutil.copytree(CRASHED, tmp_path / "bag"), "--json")
    found = {"recover": answer(recovered, tmp_path)}
    for command in ("inspect", "validate"):
        found[command] = answer(wsp(command, recovered.json["bag"], "--json"), tmp_path)
    assert_unchanged("recover", found)


def test_the_targets_between_two_recorded_actions():
    start, end = np.array([0.1, -1.3, 0.044]), np.array([0.7, 2.9, 0.0])
    found = {ticks: np.array(list(tick_targets(start, end, ticks))) for ticks in (1, 5, 15)}
    assert_unchanged("tick_targets", {n: sha256(rows.tobytes()) for n, rows in found.items()})
