"""How much real time a robot's take may lose."""

from types import SimpleNamespace

import pytest

from wsp_data.bags.pace import Pace


def pace_of(walls_s):
    """Of windows of 0.5 s, which really took this long."""
    ticks = {"before": SimpleNamespace(tick=0), "after": SimpleNamespace(tick=125)}
    return Pace.of([SimpleNamespace(**ticks, wall_s=wall_s) for wall_s in walls_s])


@pytest.mark.parametrize(
    ("walls_s", "warns", "fails"),
    [
        ([], False, False),
        ([0.0] * 4, False, False),
        ([0.52] * 200, False, False),
        ([0.54] * 200, True, False),
        ([0.56] * 200, True, True),
        ([0.7] * 4, True, False),
        ([0.8] * 4, True, True),
        ([0.5] * 200 + [0.7], True, False),
        ([0.5] * 200 + [1.6], True, True),
    ],
)
def test_a_take_is_judged_by_its_whole_loss_and_its_longest_stall(walls_s, warns, fails):
    pace = pace_of(walls_s)
    assert (pace.is_behind, pace.is_too_far_behind) == (warns, fails)


def test_it_gives_both_durations():
    assert "7.2 s of the robot's motion play in 2.0 s" in pace_of([1.8] * 4).describe()
