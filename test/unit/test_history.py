"""What a take remembers: its targets and checkpoints, and each window's travel."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsp_core.control.history import Checkpoint, History
from wsp_core.control.windows import TravelLog
from wsp_core.records import Contact, Pose, Telemetry
from wsp_core.world import Sample

ZERO = (0.0, 0.0, 0.0)


def telemetry(tick):
    return Telemetry(tick=tick, arms=(), objects=(), cameras=(), success_known=True, success=False)


def checkpoint(tick):
    return Checkpoint.of(3, 2, Sample(["a", "b"], [0.1, 1 / 3], [0, 0], ()), telemetry(tick))


def test_a_checkpoint_gives_its_state_back_exactly():
    kept = checkpoint(25)
    assert (kept.number, kept.index, kept.tick) == (3, 2, 25)
    assert kept.telemetry == telemetry(25) and kept.sample.positions == [0.1, 1 / 3]


@given(st.lists(st.integers(0, 4), max_size=10))
def test_any_mix_of_commands_and_undos_leaves_the_targets_that_stand(lengths):
    """A length of 0 stands for an undo."""
    history, commands = History(np.zeros(2)), []
    for number, length in enumerate(lengths, start=1):
        if length:
            history.checkpoints.append(checkpoint(5 * sum(map(len, commands))))
            commands.append([[number, row] for row in range(length)])
            for targets in commands[-1]:
                history.add(np.array(targets, float))
        elif commands:
            commands.pop()
            assert history.take_back().tick == 5 * sum(map(len, commands))
    rows = [[0, 0], *(targets for command in commands for targets in command)]
    assert [history.targets_at(5 * n).tolist() for n in range(len(rows) + 1)] == [*rows, []]


def at_x(x_m):
    return Pose(xyz_m=(x_m, 0, 0))


def test_a_window_sums_requests_and_paths_there_and_back():
    log = TravelLog("left", at_x(0), 0.5)
    for x_m, guards in ((0.002, ["b"]), (0.006, ["a", "b"]), (0.005, [])):
        log.add_measured(at_x(x_m / 2))
        log.add((0.01, 0, 0), (0, 0, 0.1), at_x(x_m), 0.52, guards)
    travel = log.close()
    assert travel.requested_shift_m == pytest.approx((0.03, 0, 0))
    assert travel.requested_turn_rad == pytest.approx((0, 0, 0.3))
    assert (travel.sent_before, travel.sent_after) == (at_x(0), at_x(0.005))
    assert (travel.sent_path_m, travel.measured_path_m) == pytest.approx((0.007, 0.0025))
    assert (travel.peak_m_s, travel.peak_gripper_per_s) == pytest.approx((0.2, 1))
    assert travel.guards == ("b", "a")


def test_a_peak_speed_counts_in_the_next_window_and_no_further():
    log = TravelLog("left", Pose(), 0.0)
    log.add(ZERO, ZERO, turned := Pose(quat_wxyz=(math.cos(0.01), 0, 0, math.sin(0.01))), 0.0, [])
    travels = [log.close() for _ in range(3)]
    assert [travel.peak_rad_s for travel in travels] == pytest.approx([1, 1, 0])
    assert travels[1].sent_before == turned


def test_a_window_keeps_the_hardest_contact_and_hands_on_the_latest():
    def push(other, force_n):
        return Contact(body="finger", other=other, point_m=ZERO, force_n=(0, 0, force_n))

    log = TravelLog("left", Pose(), 0.0)
    for contacts in ((push("table", 1), push("cup", 2)), (push("table", -9),), (push("table", 3),)):
        log.add_contacts(contacts)
    assert log.close().contacts == (push("table", -9), push("cup", 2))
    assert log.close().contacts == (push("table", 3),)
