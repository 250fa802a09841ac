"""Trajectories, offsets, gates and seeded draws, with no physics."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.retiming import GATE, toy
from wsp.releases.gates import read_gates
from wsp_core.errors import WspError
from wsp_core.records import Pose
from wsp_core.retiming import balance, offsets
from wsp_core.retiming.controls import Activity, map_problems
from wsp_core.retiming.gates import GateMonitor
from wsp_core.retiming.records import GateStops, Rejected
from wsp_core.retiming.schedule import require_both_arms_move, retime
from wsp_data.export.releases.controls_file import Altered, load_controls, save_controls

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
