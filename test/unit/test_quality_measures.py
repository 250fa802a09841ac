"""The measures of quality against published and independently computed values."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsp_core.quality import measures
from wsp_core.quality.assessing import assess
from wsp_core.quality.comparison import compare
from wsp_core.quality.coverage import coverage, evenness
from wsp_core.quality.idle import active_ranges, idle_ranges
from wsp_core.quality.motion import Limb, Motion
from wsp_core.quality.records import Assessment

RATE_HZ = 50
PHASE = np.arange(50) / 50
MINIMUM_JERK = 30 * PHASE**2 * (1 - PHASE) ** 2


def gaussian(rate_hz):
    return np.exp(-5 * (np.arange(2 * rate_hz) / rate_hz - 1) ** 2)


def through(*points, rows=50):
    """A minimum-jerk move to each point in turn. The same point twice is a rest."""
    s = np.arange(1, rows + 1)[:, None] / rows
    blend, points = 10 * s**3 - 15 * s**4 + 6 * s**5, np.array(points, float)
    legs = (a + blend * (b - a) for a, b in pairwise(points))
    return np.vstack([points[:1], *legs])


def assessed(path, name="one", about=None, **more):
    """The path's columns are two joints and, if there is a third, a gripper."""
    limb = Limb("left", (0, 1), path[:, 2] if path.shape[1] > 2 else None)
    motion = Motion(RATE_HZ, path[:, :2], [limb], **more)
    return assess(motion, Assessment(id=name, **(about or {})))


def spans(episode):
    return [(flag.name, flag.start_s, flag.end_s) for flag in episode.flags]


@pytest.mark.parametrize(
    ("speed", "rate_hz", "sparc", "ldlj"),
    [
        (gaussian(100), 100, -1.41403, -5.81636),  # As Balasubramanian and others publish it.
        (MINIMUM_JERK, 50, -1.40583, -5.13086),
        (np.tile(MINIMUM_JERK, 2), 50, -2.24455, -8.00149),
        (np.tile(MINIMUM_JERK, 5), 50, -3.30176, -11.72117),
    ],
)
@pytest.mark.parametrize("scale", [1, 0.003])
def test_smoothness_has_the_known_values_at_any_scale(speed, rate_hz, sparc, ldlj, scale):
    assert measures.sparc(scale * speed, rate_hz) == pytest.approx(sparc, abs=1e-5)
    assert measures.log_dimensionless_jerk(scale * speed) == pytest.approx(ldlj, abs=1e-5)


def test_sparc_leaves_out_the_mirror_image_of_a_slow_rate():
    assert measures.sparc(gaussian(10), 10) == pytest.approx(-1.41663, abs=1e-5)


def test_an_arm_at_rest_has_no_smoothness():
    found = assessed(np.ones((100, 2))).measures
    assert [found[name] for name in ("sparc", "ldlj", "path_efficiency")] == [None] * 3
    assert measures.sparc(np.zeros(50), 50) is None
    assert measures.log_dimensionless_jerk(np.zeros(50)) is None


def test_each_movement_between_rests_is_scored_by_itself():
    once = assessed(through((0, 0), (1, 0))).measures
    thrice = assessed(through((0, 0), (1, 0), (1, 0), (1, 1), (1, 1), (0, 1))).measures
    assert once["sparc"] == pytest.approx(-1.40583, abs=0.01)
    assert thrice["sparc"] == pytest.approx(once["sparc"])
    assert (once["stops"], thrice["stops"]) == (0, 2)


def test_the_jerk_of_a_cubic_is_six():
    assert measures.rms_jerk((np.arange(100)[:, None] / 50) ** 3, 50) == pytest.approx(6)


def test_path_efficiency_has_the_known_values():
    angles = np.linspace(0, math.pi, 2000)
    half_circle = np.column_stack([np.cos(angles), np.sin(angles)])
    assert measures.path_efficiency(through((0, 0), (1, 2))) == pytest.approx(1)
    assert measures.path_efficiency(through((0, 0), (1, 0), (1, 1))) == pytest.approx(0.70711, 1e-5)
    assert measures.path_efficiency(half_circle) == pytest.approx(0.63662, abs=1e-5)
    assert measures.path_efficiency(through((0, 0), (0.009, 0))) is None


def test_a_path_is_judged_between_gripper_events():
    there_and_back = through((0, 0, 1), (1, 0, 1), (1, 0, 0), (0, 0, 0))
    assert assessed(there_and_back).measures["path_efficiency"] == pytest.approx(1)
    assert assessed(there_and_back[:, :2]).measures["path_efficiency"] == 0


@pytest.mark.parametrize(("rows", "names"), [(10, []), (30, ["saturation"])])
def test_saturation_is_the_share_of_rows_at_a_limit(rows, names):
    joints = np.column_stack([np.linspace(0, 0.5, 100), np.full(100, -1.0)])  # One is parked.
    joints[-rows:, 0] = 0.985
    episode = assessed(joints, limits=np.array([[-1, -1], [1, 1], [100, 100]]))
    assert episode.measures["saturation"] == rows / 100
    assert [flag.name for flag in episode.flags] == names


def test_top_speed_and_guards_count_as_saturation():
    joints = np.zeros((100, 2))
    joints[:, 0] = np.cumsum(np.where(np.arange(100) < 95, 0.5, 0.99)) / RATE_HZ
    limits = np.array([[-np.inf] * 2, [np.inf] * 2, [1, 1]])
    assert assessed(joints, limits=limits).measures["saturation"] == 0.05
    guarded = np.arange(100) < 20
    assert assessed(joints, limits=limits, guarded=guarded).measures["saturation"] == 0.25


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(-8, 8), st.integers(0, 1000))
def test_a_delayed_copy_lags_by_its_delay(rows, seed):
    walk = np.random.default_rng(seed).normal(size=(140, 3)).cumsum(axis=0)
    assert measures.tracking_lag_rows(walk[20:120], walk[20 - rows : 120 - rows], 10) == rows


def test_readings_that_have_nothing_to_do_with_the_targets_have_no_lag():
    one, other = np.random.default_rng(0).normal(size=(2, 200, 3)).cumsum(axis=1)
    assert measures.tracking_lag_rows(one, other, 10) is None


@pytest.mark.parametrize(("rows", "names"), [(3, []), (25, ["lag"])])
def test_only_a_long_lag_is_flagged(rows, names):
    path = through((0, 0), (0, 0), (1, 0), (1, 2), (0, 1), (0, 1))
    episode = assessed(path, measured=path[np.maximum(np.arange(len(path)) - rows, 0)])
    assert episode.measures["tracking_lag_s"] == rows / RATE_HZ
    assert [flag.name for flag in episode.flags] == names


def test_a_rest_is_idle_but_steady_motion_and_a_working_gripper_are_not():
    slope = np.r_[np.zeros(151), np.arange(1, 101), np.full(50, 100)] * 0.02
    episode = assessed(np.column_stack([slope, slope]))
    assert spans(episode) == [("idle", 0, 3)]
    found = episode.measures
    assert (found["idle_start_s"], found["idle_end_s"]) == (3, 1)
    assert found["idle_share"] == pytest.approx(4 / 6, abs=1e-5)
    assert idle_ranges(np.arange(200)[:, None] * 0.011 / RATE_HZ, RATE_HZ) == []
    assert idle_ranges(np.arange(200)[:, None] * 0.009 / RATE_HZ, RATE_HZ) == [(0, 200)]
    assert assessed(np.column_stack([0 * slope, 0 * slope, slope / 2])).measures == found | {
        **dict.fromkeys(("sparc", "ldlj", "reversal_share", "path_efficiency")),
        **dict.fromkeys(("joint_path_rad", "grasp_attempts", "retries"), 0),
    }


def test_active_ranges_keep_a_lead_and_the_settling():
    steps = np.r_[np.zeros(20), np.ones(10), np.zeros(30), np.ones(10), np.zeros(20)]
    assert active_ranges(steps.cumsum()[:, None], 10) == [(18, 34), (58, 74)]


def test_a_second_grasp_in_one_place_is_a_retry_and_one_elsewhere_is_not():
    reach = ((0, 0, 1), (1, 0, 1), (1, 0, 0))
    missed = assessed(through(*reach, (1, 0.1, 0), (1, 0.1, 1), (1, 0, 1), (1, 0, 0)))
    carried = assessed(through(*reach, (1, 1, 0), (1, 1, 1), (1, 0, 1), (1, 0, 0)))
    assert [(e.measures["grasp_attempts"], e.measures["retries"]) for e in (missed, carried)] == [
        (2, 1),
        (2, 0),
    ]
    assert spans(missed) == [("retries", 1.36, 5.36)]


def test_a_shaking_hand_is_jerky():
    path = through((0, 0), (1, 1), rows=200)
    assert assessed(path).flags == ()
    shaken = path + np.random.default_rng(0).normal(0, 0.02, path.shape)
    assert spans(assessed(shaken)) == [("jerky", None, None)]


def test_the_modified_z_score_has_the_known_value():
    values = np.array([10, 11, 12, 13, 14, 40.0])
    assert measures.modified_z_scores(values, values)[-1] == pytest.approx(12.36583, abs=1e-5)


def outliers(*durations_s, tasks="a" * 20, bad=()):
    episodes = [
        Assessment(id=str(n), task=tasks[n], measures={"duration_s": duration_s})
        for n, duration_s in enumerate(durations_s)
    ]
    return [n for n, flags in enumerate(compare(episodes, bad)) if flags]


def test_an_outlier_needs_eight_of_its_task_and_some_spread():
    usual = (10, 11, 12, 13, 14, 11, 12)
    assert outliers(*usual, 40) == outliers(*usual, 2) == [7]
    assert outliers(*usual[1:], 40) == []
    assert outliers(*usual, 40, tasks="aaaaaaab") == []
    assert outliers(*[10] * 7, 40) == []


def test_takes_labelled_bad_set_no_standard():
    durations_s = (10, 11, 12, 13, 14, 11, 12, 13, *range(40, 49))
    assert outliers(*durations_s, bad=range(8, 17)) == [*range(8, 17)]


def test_the_later_of_two_equal_paths_is_a_duplicate_at_any_speed():
    corners = ((0, 0), (1, 0), (1, 1))
    episodes = [
        assessed(through(*corners, rows=120), "slower", {"started_unix_s": 2}),
        assessed(through(*corners, rows=100), "first", {"started_unix_s": 1}),
        assessed(through(*corners, rows=100) + 0.002, "beside it", {"started_unix_s": 3}),
    ]
    messages = [[flag.message for flag in flags] for flags in compare(episodes)]
    assert messages == [["it moves just as first does"], [], []]


def test_the_same_motion_in_another_scene_is_no_duplicate():
    path = through((0, 0), (1, 0))
    scenes = ({"starts": {"cup": (x_m, 0, 0)}} for x_m in (0.1, 0.2))
    assert compare([assessed(path, about=scene) for scene in scenes]) == [(), ()]


def test_evenness_has_the_known_values():
    assert [evenness(c) for c in ([5, 5, 0, 0], [3, 3, 3], [7, 0], [0, 0])] == pytest.approx(
        [0.5, 1, 0, None]
    )


def test_coverage_counts_only_the_bins_that_the_task_can_produce():
    corners = {"a": (0, 0), "b": (0, 0.3), "c": (0.3, 0), "d": (0.3, 0.3), "e": (0.29, 0.29)}
    scenes = {name: {"cup": (*xy, 0), "plate": (1, 1, 0)} for name, xy in corners.items()}
    found = coverage([scenes["a"], scenes["b"]] * 5, [scenes["c"]], scenes)
    assert (found["bins"], found["share"], found["evenness"]) == (4, 0.5, 0.5)
    assert found["next"] == ["c", "d"]
    assert [item["role"] for item in found["objects"]] == ["cup"]


def test_yaws_on_both_sides_of_a_half_turn_are_neighbours():
    poses = [{"cup": (0, 0, yaw)} for yaw in (2.9, math.pi, -2.9)]
    assert coverage(poses, [], {})["share"] == 1
