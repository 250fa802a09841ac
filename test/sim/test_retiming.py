"""Lanes, offsets, gates and qualification."""

from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsp.releases.demonstrations import ExpertEpisode, open_demonstration
from wsp.releases.gates import read_gates
from wsp.releases.qualification import qualify
from wsp.releases.retiming import retime_in_scene
from wsp.releases.scenes import scene_of
from wsp_core.errors import WspError
from wsp_core.records import Pose
from wsp_core.retiming import balance, offsets
from wsp_core.retiming.controls import Activity, map_problems
from wsp_core.retiming.gates import GateMonitor
from wsp_core.retiming.qualification import judge, replay
from wsp_core.retiming.records import GateStops, Origin, Rejected
from wsp_core.retiming.schedule import as_recorded, require_both_arms_move, retime
from wsp_core.retiming.stops import find_stops
from wsp_core.retiming.trajectories import at_every_tick, split, trajectories_sha256
from wsp_data.export.releases.controls_file import Altered, load_controls, save_controls

GATE = read_gates(None)["put_object_cabinet"]


def toy(rows, row_ticks=15):
    """Two arms of one joint and a gripper each."""
    first, *rest = np.array(rows, float)
    arms, starts = split(at_every_tick(first, [(row, row_ticks) for row in rest]), (2, 2))
    origin = Origin(
        **dict.fromkeys(("name", "source_type", "backend", "task", "config"), "toy"),
        kind="take",
        seed=0,
        arms=("left", "right"),
        widths=(2, 2),
        gripper_unit="m",
        lane_ticks=[arm.ticks for arm in arms],
        lanes_sha256=trajectories_sha256(arms),
    )
    return as_recorded(origin, arms, starts)


IN_TURN = toy([[0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 2, 0]], row_ticks=100)


def test_only_exact_holds_at_the_ends_are_trimmed_and_a_gripper_counts():
    left = [[0, 0], [0, 0], [3, 0], [3, 0], [3, 1], [3, 1]]
    right = [[5, 0], [5 + 1e-9, 0], [6, 0], [6, 0], [6, 0], [6, 0]]
    source = toy(np.hstack([left, right]))
    assert (source.about.origin.lane_ticks, source.about.start_ticks) == ((45, 30), (15, 0))
    assert source.trajectories()[0].positions[[0, 5, 15, 30], 0] == pytest.approx([0, 1, 3, 3])
    with pytest.raises(Rejected, match="the right arm never moves"):
        require_both_arms_move(toy([[0, 0, 0, 0], [1, 0, 0, 0]]).about.origin)


@given(st.integers(1, 5000), st.integers(1, 5000), st.floats(0, 1), st.integers(1, 20))
def test_a_bin_is_that_of_the_applied_offset(t_a, t_b, u, bins):
    delta = round(offsets.delta_of(u, (t_a, t_b)))
    applied, index = Fraction(delta + t_b, t_a + t_b), offsets.bin_of(delta, (t_a, t_b), bins)
    assert -t_b <= delta <= t_a and abs(applied - u) <= 0.5001 / (t_a + t_b)
    assert index <= applied * bins < index + 1 or (applied, index) == (1, bins - 1)


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=2, max_size=6), st.floats(0, 1))
def test_each_arm_makes_its_own_motion_from_its_own_start(rows, u):
    source = toy([*rows, (9, 9, 9, 9)])
    lane_ticks = source.about.origin.lane_ticks
    delta = round(offsets.delta_of(u, lane_ticks))
    controls = retime(source, delta)
    for arm, start in enumerate((max(0, -delta), max(0, delta))):
        columns, recorded = slice(2 * arm, 2 * arm + 2), source.about.start_ticks[arm]
        ticks = (np.arange(controls.ticks + 1) - start).clip(0, lane_ticks[arm]) + recorded
        assert (controls.positions[:, columns] == source.positions[ticks, columns]).all()
    assert controls.velocities == pytest.approx(np.diff(controls.positions, axis=0) * 250)
    assert controls.ticks % 15 == 0 and (controls.activity[-125:] == Activity.FINISHED).all()
    assert list(map_problems(controls)) == [] and controls.about.source_type == "derived"


@pytest.mark.parametrize(
    ("array", "at", "value", "words"),
    [
        ("progress", (20, 0), 21, "skips or repeats"),
        ("progress", (slice(99, None), 0), 99, "commands 0 to 99 of 100"),
        ("positions", (10, 2), 0.1, "moves while it holds"),
        ("velocities", (10, 2), 0.1, "moves while it holds"),
        ("positions", (20, 0), 0.7, "not those of toy"),
        ("activity", (10, 1), Activity.GATE_WAIT, "not its start delay"),
    ],
)
def test_a_map_must_use_each_command_once(array, at, value, words):
    controls = retime(IN_TURN, 50)
    getattr(controls, array)[at] = value
    assert words in " ".join(map_problems(controls))


def test_a_file_keeps_its_controls_and_shows_any_change(tmp_path):
    controls, path = retime(IN_TURN, 50), tmp_path / "a.npz"
    save_controls(controls, path)
    assert load_controls(path).sha256() == controls.sha256() != retime(IN_TURN, 51).sha256()
    stored = dict(np.load(path))
    stored["positions"][7, 0] += 1e-12
    np.savez(path, **stored)
    with pytest.raises(Altered):
        load_controls(path)
    np.savez(path, **stored | {"progress": stored["progress"][1:]})
    with pytest.raises(WspError, match="do not fit"):
        load_controls(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(WspError, match="no whole controls"):
        load_controls(path)


class Drawer:
    """A scene whose drawer is open at the given ticks."""

    def __init__(self, is_open, slip_m):
        self.tick, self.is_open, self.slip_m = 0, is_open, slip_m

    def drive(self, positions, velocities):
        self.tick += 1

    def travel_m(self):
        return 0.15 if self.is_open(self.tick) else 0.149

    def sample(self):
        pose = Pose(xyz_m=(0, 0, -self.tick * self.slip_m))
        return SimpleNamespace(objects=[SimpleNamespace(role="object", pose=pose)])

    def survey(self):
        return SimpleNamespace(tool_poses={"right": Pose()})


def gated(is_open, slip_m=0.0, **changes):
    gate, stops = GATE.model_copy(update=changes), GateStops(lifted=10, descent=20, release=40)
    return retime(IN_TURN, 0, GateMonitor(gate, stops, Drawer(is_open, slip_m)))


def test_a_dip_restarts_the_count_and_the_drawer_is_checked_again_before_the_descent():
    controls = gated(lambda tick: tick >= 5 and tick not in (20, 50))
    assert [(e.stop, e.arrived_tick, e.passed_tick) for e in controls.about.events] == [
        ("lifted", 10, 46),
        ("descent", 56, 76),
        ("release", 96, 96),
    ]
    assert controls.progress[76].tolist() == [76, 20] and list(map_problems(controls)) == []


@pytest.mark.parametrize(
    ("is_open", "changes", "check", "tick"),
    [
        (lambda tick: False, {}, "drawer_never_ready", 100),
        (lambda tick: False, {"longest_wait_s": 0.2}, "waited_too_long", 60),
        (lambda tick: 0 < tick < 45, {}, "drawer_slid_back", 45),
        (lambda tick: tick > 50, {"slip_m": 1e-4}, "object_slipped", 76),
    ],
)
def test_the_gate_gives_up(is_open, changes, check, tick):
    with pytest.raises(Rejected) as caught:
        gated(is_open, **changes)
    assert (caught.value.reason.check, caught.value.reason.tick) == (check, tick)


@pytest.fixture(scope="module")
def source():
    return open_demonstration(ExpertEpisode("put_object_cabinet", 0))


@pytest.fixture(scope="module")
def frames(source):
    found, played = qualify(source, GATE)
    assert found.reasons == ()
    return played


EARLY_TICKS = -780


def test_the_early_arm_waits_with_the_block_lifted_until_the_drawer_is_open(source, frames):
    controls = retime_in_scene(source, EARLY_TICKS, GATE, find_stops(source, frames, GATE))
    found, played = qualify(controls, GATE)
    assert found.reasons == () and found.release_travels_m[0] > 0.17

    wait = controls.about.events[0]
    during = [f for f in played if wait.arrived_tick <= f.tick <= wait.passed_tick]
    assert wait.stop == "lifted" and len(during) > 50
    assert all(f.held and f.lift_m == pytest.approx(0.15, abs=0.003) for f in during)
    held = controls.positions[wait.arrived_tick : wait.passed_tick]
    assert np.ptp(held[:, 7:], axis=0).max() == 0 < np.ptp(held[:, :7], axis=0).max()
    travels_m = [f.sample.objects[1].joint_positions[0] for f in played]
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


def test_proposals_are_numpys_pcg64_and_uniform():
    stream = np.random.Generator(np.random.PCG64(np.random.SeedSequence(7, spawn_key=(0, 3, 2))))
    pick, within = stream.random(2)
    assert balance.propose(7, 3, 2, 10, 50) == (int(pick * 50), (3 + within) / 10)
    picks, us = zip(*(balance.propose(7, 3, n, 10, 4) for n in range(2000)), strict=True)
    assert np.bincount(picks) == pytest.approx([500] * 4, rel=0.15)
    assert np.histogram(us, 4, (0.3, 0.4))[0] == pytest.approx([500] * 4, rel=0.15)
    assert sorted(order := balance.shuffled(range(9), 1)) == list(range(9)) != order
    assert balance.even_quotas(25, 10) == [2, 3] * 5


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("stable_s", "stabel_s", "did you mean stable_s"),
        ("arm: right", "arm: rihgt", "did you mean right"),
        ("0.15", "-1", "least_travel_m"),
        ("put_object_cabinet", "handover_block", "task with a drawer"),
    ],
)
def test_a_mistake_in_a_gate_is_named(tmp_path, old, new, words):
    text = "arm: right, carries: object, lifted_m: 0.1, least_travel_m: 0.15, stable_s: 0.3"
    (path := tmp_path / "gates.yaml").write_text(text := f"put_object_cabinet: {{{text}}}")
    assert read_gates(path)["put_object_cabinet"].stable_s == 0.3
    path.write_text(text.replace(old, new))
    with pytest.raises(WspError, match=words):
        read_gates(path)
