"""Which of a robot's joint states are believed."""

import math

import pytest

from support.bench_robot import shipped
from wsp_core.hardware.joint_states import JointReport, JointStates

CONFIG = shipped("franka")[0]
ARM, FINGER = list(CONFIG.arms["left"].joints), "fr3_finger_joint1"


class Listener:
    def __init__(self):
        self.now_s = 0.0
        self.states = JointStates(CONFIG, "{} (from /driver)".format, lambda: self.now_s)

    def hear(self, at_s, position, number, velocity=None, stamp_ns=0, finger=0.01):
        self.now_s, velocities = at_s, [] if velocity is None else [velocity] * 7
        self.states.hear(
            JointReport("/arm", ARM, [position] * 7, velocities, stamp_ns, at_s, number)
        )
        self.states.hear(JointReport("/hand", [FINGER], [finger], [0.0], 0, at_s, number))
        return self.states.problem()


def test_dropped_messages_and_a_clock_that_steps_back_are_no_fault():
    listener = Listener()
    for at_s, number, stamp_ns in [(0, 1, 900), (0.1, 101, 1000), (0.11, 102, 5), (0.12, 130, 6)]:
        assert listener.hear(at_s, at_s, number, 1.0, stamp_ns) == ""
    assert listener.states.latest[ARM[0]] == (0.12, 1.0, 0.12)


def test_where_messages_are_not_numbered_two_publishers_show_as_jumps():
    listener = Listener()
    problems = [listener.hear(0.02 * n, (1.0, 0.0)[n % 2], None) for n in range(30)]
    assert all(problems[1:]) and listener.states.latest[ARM[0]].position == 1.0
    assert problems[1].startswith("fr3_joint1 jumped from 1.00 to 0.00 rad")
    assert problems[1].endswith("on /arm (from /driver)")


def test_a_pose_that_stays_after_a_jump_is_trusted_again():
    listener = Listener()
    problems = [listener.hear(0.02 * n, 0.5 * bool(n), n) for n in range(20)]
    assert problems[1] and not problems[-1] and listener.states.latest[ARM[0]].position == 0.5


def test_velocity_is_derived_where_a_driver_gives_none_or_zero():
    listener = Listener()
    for n in range(4):
        listener.hear(0.05 * n, 0.02 * n, n, finger=0.04 - 0.0025 * n)
    latest = listener.states.latest
    assert (latest[ARM[0]].velocity, latest[FINGER].velocity) == pytest.approx((0.4, -0.05))


def test_a_position_that_is_not_a_number_goes_stale():
    listener = Listener()
    listener.hear(0, 0.1, 0)
    assert listener.hear(0.3, math.nan, 1) == "stale state: fr3_joint1 was last heard 0.3 s ago"
