"""The checks of the cameras, on recorded takes with faults planted in them."""

import numpy as np
import pytest

from support.faults import Fault, Noise, SoundTake
from support.product import ROOT
from support.recorded import CONTINUOUS, CRASHED, HUMANOID, ROBOT, STEPS
from wsp_core.robot import Camera
from wsp_data.bags.take import load_take
from wsp_data.sensors.cameras import check_cameras
from wsp_data.sensors.film import CLEAR_CHANGE, NO_CHANGE, Film, change
from wsp_data.sensors.pictures import check_pictures, check_views
from wsp_data.sensors.timing import timing_of
from wsp_data.sensors.views import Body, View, project
from wsp_humanoid.data.sensors import check_humanoid_sensors
from wsp_humanoid.data.take import load_humanoid_take

SAMPLE, HEAD = ROOT / "bags" / "sample", ("head_camera",)
NOISES = [None, Noise(), Noise(after_fault=True)]


@pytest.fixture(scope="module")
def sample():
    return SoundTake(SAMPLE)


def spans(findings):
    return [(found.check, found.subject, found.start_s, found.end_s) for found in findings]


@pytest.mark.parametrize("noise", NOISES[:2])
@pytest.mark.parametrize("bag", [STEPS, CONTINUOUS, ROBOT, SAMPLE], ids=lambda bag: bag.name)
def test_a_sound_take_of_the_first_release_passes(bag, noise):
    report = check_cameras(load_take(SoundTake(bag).plant(noise=noise).bag()))
    assert report.failures == report.warnings == ()


def test_a_crashed_take_is_checked_as_far_as_it_got():
    assert check_cameras(load_take(CRASHED)).failures == ()


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("kind", ["frozen", "black"])
def test_a_dead_camera_is_named_with_its_span(sample, kind, noise):
    planted = sample.plant(Fault(kind, HEAD, 1, 4), noise)
    found = check_cameras(load_take(planted.bag())).failures
    assert spans(found) == [(f"camera_{kind}", "head_camera", 1, 4)]


@pytest.mark.parametrize("noise", NOISES[:2])
@pytest.mark.parametrize(("size_s", "said"), [(0.5, "0.50 s late"), (-0.2, "0.20 s early")])
def test_a_shifted_camera_is_timed(sample, size_s, said, noise):
    planted = sample.plant(Fault("shifted", HEAD, size=size_s), noise)
    (found,) = check_cameras(load_take(planted.bag())).failures
    assert found.check == "camera_shifted" and said in found.message


def test_cameras_that_trade_places_are_both_named():
    planted = SoundTake(STEPS).plant(Fault("cameras_swapped", ("left_camera", *HEAD), 0.4, 0.7))
    assert spans(check_cameras(load_take(planted.bag())).failures) == [
        ("camera_swapped", name, 0.4, 0.8) for name in ("head_camera", "left_camera")
    ]


def test_the_humanoids_camera_is_checked():
    planted = SoundTake(HUMANOID).plant(Fault("black", ("follow_camera",), 0.4, 1.4))
    found = check_humanoid_sensors(load_humanoid_take(planted.bag())).failures
    assert spans(found) == [("camera_black", "follow_camera", 0.4, 1.4)]


def with_block(column):
    picture = np.tile(np.linspace(120, 200, 32), (24, 1))
    picture[10:14, column : column + 4] = 30
    return picture.astype(np.uint8)


def test_a_change_of_lighting_is_no_change_and_a_moved_block_is():
    assert change(with_block(5), (with_block(5) * 1.2).astype(np.uint8)) < NO_CHANGE
    assert change(with_block(5), with_block(6)) > CLEAR_CHANGE


def test_a_few_even_steps_do_not_time_a_camera_that_runs_free():
    """The last of four steps hardly shows, so the pictures fit best one step early."""
    times_s = np.arange(17) * 0.1
    film = Film.of("head", times_s, np.zeros((17, 24, 32), np.uint8))
    film.changes = np.outer([1, 1, 1, 0], [0.1, 1.6, 0.8, 0]).ravel()
    path = np.cumsum([0, *[0.1, 2.3, 1.7, 0] * 4])[:, None]
    assert timing_of(film, View(times_s, path, path)).lag_s is None


def test_slow_smooth_motion_that_fits_many_lags_is_no_shift():
    """The picture of an arm that circles changes most a little after its tool is fastest."""
    times_s, noise = np.arange(300) / 10, np.random.default_rng(0).normal(0, 0.04, 299)
    film = Film.of("head", times_s, [with_block(5 + n % 20) for n in range(300)])
    film.changes = 0.3 - 0.15 * np.cos(2 * (times_s[1:] - 0.15)) + noise
    path = (3 * times_s - 0.75 * np.sin(2 * times_s))[:, None]
    camera = Camera.of("head", "world", (32, 24), 60)
    poses = np.tile([0.0, 0, 0, 1, 0, 0, 0], (300, 1))
    marks = project(camera, poses, [Body(poses - [0, 0, 1, 0, 0, 0, 0], np.ones(3))])[1]
    view = View(times_s, path, path, marks, latency_s=0)
    assert timing_of(film, view).lag_s == 0.1
    report = check_views([film], {"head": view})
    assert [f for f in report.failures + report.warnings if f.check == "camera_shifted"] == []


def test_a_still_scene_is_not_checked_and_does_not_fail():
    times_s = np.arange(50) / 10
    film = Film.of("top", times_s, [with_block(5)] * 50)
    report = check_pictures([film], times_s, np.zeros((50, 6)))
    assert (report.failures, report.warnings) == ((), ())
    assert [found.message for found in report.not_checked] == [
        "top has no motion to show from 0.0 s to 4.9 s"
    ]


@pytest.mark.parametrize(("depth_m", "shows"), [(0.15, True), (0.5, False)])
def test_only_a_wrist_camera_is_sure_to_see_an_unknown_gripper_open(depth_m, shows):
    poses = np.tile([0.0, 0, 0, 1, 0, 0, 0], (2, 1))
    ahead = poses + np.array([0, 0, depth_m, 0, 0, 0, 0])
    tool = Body(ahead, np.full(3, 0.035), np.array([0.0, 1.0]), may_hide_jaw=True)
    marks = project(Camera.of("front", "world", (32, 24), 60), poses, [tool])[1]
    assert np.ptp(marks.places_px, axis=0).any() == shows
