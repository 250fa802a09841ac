"""Keeping a robot's steps to real time, on a clock that the test turns."""

from types import SimpleNamespace

import numpy as np
import pytest

from support.physics import Rig
from wsp.ros.hardware import live_robot, world
from wsp_core.clock import TICK_S
from wsp_core.control import step_controller


class Clock:
    def __init__(self):
        self.now_s = 100.0

    def monotonic(self):
        return self.now_s

    def sleep(self, duration_s):
        assert duration_s >= 0
        self.now_s += duration_s


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (live_robot, world, step_controller):
        monkeypatch.setattr(module, "time", clock)
    return clock


def sample_times_s(clock, works_s):
    robot, times_s = live_robot.LiveRobot(None, None).begin(None), []
    robot.restart_pace()
    for work_s in works_s:
        clock.sleep(work_s)
        robot.wait_for_sample()
        times_s.append(clock.now_s)
    return times_s


@pytest.mark.parametrize("work_s", [0.0, 0.012, 0.019])
def test_work_that_fits_in_a_period_loses_no_time(clock, work_s):
    assert np.diff(sample_times_s(clock, [work_s] * 50)) == pytest.approx(0.02)


def test_a_stall_is_not_made_up_for(clock):
    gaps_s = np.diff(sample_times_s(clock, [0, 0, 0.5, 0, 0]))
    assert gaps_s == pytest.approx([0.02, 0.5, 0.02, 0.02])


def test_a_late_sample_is_made_up_for_without_hurrying_the_robot(clock):
    sent_s, robot = [], live_robot.LiveRobot(None, None).begin(None)
    drives = SimpleNamespace(send=lambda _: sent_s.append(clock.now_s))
    stand_in = SimpleNamespace(drives=drives, _sent_s=0.0)
    robot.restart_pace()
    for work_s in [0, 0.03, *[0] * 9]:
        clock.sleep(work_s)
        world.RobotWorld.advance(stand_in, None, None)
        robot.wait_for_sample()
    assert np.diff(sent_s) == pytest.approx([0.05, *[0.015] * 6, *[0.02] * 3])


def test_a_robots_step_says_how_long_it_really_took(clock):
    rig = Rig(reference=False)
    assert rig.do("left", "lift").wall_s == 0
    timeline = rig.take.timeline
    timeline.hardware = SimpleNamespace(
        standing_targets=lambda: timeline.targets,
        restart_pace=lambda: None,
        is_catching_up=lambda: False,
        record_frames=lambda tick: None,
        wait_for_sample=lambda: clock.sleep(0.06),
    )
    result = rig.do("left", "lift")
    assert result.wall_s == pytest.approx(3 * (result.after.tick - result.before.tick) * TICK_S)
