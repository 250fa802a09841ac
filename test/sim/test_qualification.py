"""Gates and qualification with real physics, and `wsp retime` and `wsp qualify`."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from support import datasets
from support.commands import wsp
from support.product import ROOT
from support.recorded import RELEASE, STEPS
from support.retiming import GATE, contents
from wsp.releases.demonstrations import ExpertEpisode, open_demonstration
from wsp.releases.qualification import qualify
from wsp.releases.retiming import retime_in_scene
from wsp.releases.scenes import scene_of
from wsp_core.records import Pose
from wsp_core.retiming.qualification import judge, replay
from wsp_core.retiming.records import Rejected
from wsp_core.retiming.schedule import retime
from wsp_core.retiming.stops import find_stops


@pytest.fixture(scope="module")
def source():
    return open_demonstration(ExpertEpisode("put_object_cabinet", 0))


@pytest.fixture(scope="module")
def frames(source):
    found, played = qualify(source, GATE)
    assert found.reasons == ()
    return played.frames


EARLY_TICKS = -780


def test_the_early_arm_waits_with_the_block_lifted_until_the_drawer_is_open(source, frames):
    controls = retime_in_scene(source, EARLY_TICKS, GATE, find_stops(source, frames, GATE))
    found, played = qualify(controls, GATE)
    assert found.reasons == () and found.release_travels_m[0] > 0.17

    wait = controls.about.events[0]
    during = [f for f in played.frames if wait.arrived_tick <= f.tick <= wait.passed_tick]
    assert wait.stop == "lifted" and len(during) > 50
    assert all(f.held and f.lift_m == pytest.approx(0.15, abs=0.003) for f in during)
    held = controls.positions[wait.arrived_tick : wait.passed_tick]
    assert np.ptp(held[:, 7:], axis=0).max() == 0 < np.ptp(held[:, :7], axis=0).max()
    travels_m = [f.sample.objects[1].joint_positions[0] for f in played.frames]
    opened_tick = 15 * next(n for n, travel_m in enumerate(travels_m) if travel_m >= 0.15)
    assert opened_tick - 15 < wait.passed_tick - 25 <= opened_tick


def test_without_the_gate_the_arms_collide_and_the_episode_is_rejected(source):
    found, _ = qualify(retime(source, EARLY_TICKS), GATE)
    checks = [reason.check for reason in found.reasons]
    assert checks == ["arms_collided", "drawer_not_open", "task_failed"]


@pytest.mark.parametrize(("sunk_m", "rejected"), [(0.009, False), (0.011, True)])
def test_one_tick_of_deep_penetration_rejects(source, sunk_m, rejected):
    scene = scene_of(source.about.origin)
    block, *rest = (sample := scene.sample()).objects
    pose = Pose(xyz_m=np.subtract(block.pose.xyz_m, (0, 0, sunk_m)))
    scene.arrange(replace(sample, objects=(block.model_copy(update={"pose": pose}), *rest)))
    short = replace(source, velocities=source.velocities[:15])
    found = judge(source, replay(scene, short, GATE), GATE)
    assert found.penetration_m == pytest.approx(sunk_m, abs=1e-4)
    assert set(found.penetration_between) == {"table", "red block"}
    assert (("penetration", 1) in [(r.check, r.tick) for r in found.reasons]) == rejected
    assert "no_release" in [reason.check for reason in found.reasons]


@pytest.mark.parametrize(
    ("changes", "check"),
    [({"least_travel_m": 0.19}, "drawer_never_ready"), ({"lifted_m": 0.2}, "no_lifted_rest")],
)
def test_a_source_that_cannot_pass_the_gate_is_refused(source, frames, changes, check):
    with pytest.raises(Rejected) as caught:
        find_stops(source, frames, GATE.model_copy(update=changes))
    assert caught.value.reason.check == check


def test_an_arm_that_never_stops_is_not_made_to(source, frames):
    restless = replace(source, velocities=source.velocities + np.eye(14)[7] * 7)
    with pytest.raises(Rejected, match="never rests"):
        find_stops(restless, frames, GATE)


def test_a_bin_that_cannot_be_filled_is_a_shortfall_and_its_rejections_are_kept(tmp_path):
    gates = (ROOT / "config/gates.yaml").read_text().replace("wait_s: 60", "wait_s: 0.1")
    (tmp_path / "gates.yaml").write_text(gates)
    task = ("--task", "put_object_cabinet", "--scenes", 1, "--seed", 3, "--workers", 1)
    flags = ("--quotas", "1,0,0", "--attempts", 2, "--gates", tmp_path / "gates.yaml", "--no-video")
    done = wsp("release", *task, *flags, "--out", tmp_path / "out", "--json")
    found = done.json
    assert (done.returncode, found["shortfall"], found["control_hashes"]) == (1, [1, 0, 0], [])
    kept = map(json.loads, (tmp_path / "out/meta/rejections.jsonl").read_text().splitlines())
    assert [row["reasons"][0]["check"] for row in kept] == ["waited_too_long"] * 2


def test_any_two_armed_episode_is_retimed_and_an_ordinary_take_is_qualified(tmp_path):
    sample, out = ROOT / "bags/sample", tmp_path / "a.npz"
    done = wsp("qualify", sample, "--json")
    assert (done.returncode, done.json["results"][0]["source_type"]) == (0, "scripted")
    done = wsp("retime", sample, "--u", 0.5, "--out", out, "--json")
    assert (done.returncode, done.json["reasons"][0]["check"]) == (1, "empty_lane")

    episode = datasets.write_numbered_episodes(tmp_path / "count/clean", [5]) / "data/episode0.hdf5"
    done = wsp("retime", episode, "--delta", -0.101, "--out", out, "--json")
    assert (done.returncode, done.json["delta_ticks"], done.json["u"]) == (0, -25, 35 / 120)
    assert "not from a built-in task" in wsp("qualify", out, "--json").json["errors"][0]["message"]


def test_no_export_writes_in_a_release_or_finds_a_take_in_it(tmp_path):
    root = shutil.copytree(RELEASE, tmp_path / "release")
    before = contents(root)
    assert "never changes" in wsp("export", "lerobot", STEPS, "--out", root, "--json").json["error"]
    assert wsp("export", "task3", root, "--out", tmp_path / "task3", "--json").json["takes"] == []
    assert contents(root) == before
