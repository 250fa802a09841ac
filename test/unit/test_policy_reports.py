"""Intervals, McNemar's test, and how rollouts are counted."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from wsp_core.errors import WspError
from wsp_core.policies.reports import Rollout, compare, reports_of
from wsp_core.policies.statistics import mcnemar_p, wilson_interval


def rollout(seed, success, **changes):
    facts = {"bag": f"bag{seed}", "policy": "a", "task": "t", "episode_id": f"t__{seed}"}
    facts |= {"error": "", "taken_over": False, "seconds": 9, "success_s": seed + 1}
    facts |= {"inference_s": [0.1], "samples": 10, "guarded_samples": 0, "guards": {}}
    return Rollout(**facts | {"seed": seed, "success": success, "start_xy_m": {}} | changes)


@pytest.mark.parametrize(
    ("successes", "trials", "interval"),
    [(0, 10, (0, 0.2775)), (10, 10, (0.7225, 1)), (81, 263, (0.2553, 0.3662)), (0, 0, (0, 1))],
)
def test_known_intervals(successes, trials, interval):
    assert wilson_interval(successes, trials) == pytest.approx(interval, abs=5e-5)


@given(st.integers(0, 2000), st.integers(1, 2000))
def test_both_agree_with_scipy(first, second):
    theirs = binomtest(first, first + second)
    assert mcnemar_p(first, second) == pytest.approx(theirs.pvalue)
    interval = tuple(theirs.proportion_ci(method="wilson"))
    assert wilson_interval(first, first + second) == pytest.approx(interval)


def test_errors_and_help_are_no_successes_and_unmarked_trials_are_not_counted():
    (report,) = reports_of(
        [
            rollout(0, True),
            rollout(1, False, guarded_samples=5, guards={"joint speed": 5}),
            rollout(2, True, error="gone"),
            rollout(3, True, taken_over=True),
            rollout(4, None),
            rollout(6, True),
        ]
    )
    assert (report.episodes, report.successes, report.failures, report.taken_over) == (5, 2, 2, 1)
    assert ([e.seed for e in report.errors], report.unjudged) == ([2], ("bag4",))
    assert (report.time_to_success_s.median, report.guarded_share) == (4, 0.1)


def test_two_runs_compare_on_the_scenes_that_they_share():
    first, second, apart, moved = reports_of(
        [
            *(rollout(n, n < 9) for n in range(12)),
            *(rollout(n, n in (0, 9, 10, 20), policy="b") for n in range(21)),
            rollout(99, True, policy="c"),
            rollout(0, True, policy="d", start_xy_m={"cup": (0, 0)}),
        ]
    )
    found = compare(first, second)
    assert (found.scenes, found.both, found.only_first, found.only_second) == (12, 1, 8, 2)
    assert (found.p, compare(first, first).p) == (0.109375, 1)
    for other, words in ((apart, "share no scene"), (moved, "objects elsewhere")):
        with pytest.raises(WspError, match=words):
            compare(first, other)
