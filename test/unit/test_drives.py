"""What the bridge sends to a robot, and when it refuses to."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.bench_robot import Bench, shipped
from wsp.settings.configuration import find_config
from wsp_core.clock import SAMPLE_S
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.hardware.drive import DriveContext
from wsp_core.hardware.twist_drive import TwistDrive
from wsp_core.records import Pose

UR5E, FRANKA = shipped("ur5e"), shipped("franka")
PAN, FINGER = "shoulder_pan_joint", "fr3_finger_joint1"
CONFIGS = sorted(path.stem for path in find_config("robots", "ur5e").parent.glob("*.yaml"))


def armed(robot=UR5E, **options):
    bench = Bench(*robot, **options)
    bench.drives.act("arm")
    return bench


def furthest_from_the_truth(bench):
    arm = bench.config.top_speeds_rad_s
    return max(abs(sent[n] - true[n]) for sent, _, true in bench.messages for n in sent if n in arm)


@pytest.mark.parametrize("offset_rad", [None, 0.03])
def test_a_second_publisher_disarms_and_refuses_arming_and_no_hold_follows_it(offset_rad):
    bench = armed()
    bench.run(0.1, bench.along(PAN, 0))
    true = list(bench.positions.values())
    bench.intruder = lambda: [0.0 if offset_rad is None else x + offset_rad for x in true]
    bench.run(0.3, bench.along(PAN, 0))
    assert "two publishers disagree on shoulder_" in bench.drives.cause
    assert furthest_from_the_truth(bench) < 1e-9
    with pytest.raises(WspError, match=r"disagree .* /joint_states"):
        bench.drives.act("arm")
    bench.intruder = None
    bench.run(2.2)
    bench.drives.act("arm")
    assert bench.drives.standing_targets().tolist() == pytest.approx(true)


def test_a_late_copy_of_the_true_state_is_no_dispute_even_after_it_leaves():
    bench, past = armed(), []
    bench.intruder = lambda: past[max(0, len(past) - 3)]
    for number in range(150):
        past.append(list(bench.positions.values()))
        bench.period(bench.along(PAN, 0.8 * np.sin(np.pi * min(1, number / 100))))
        bench.intruder = bench.intruder if number < 50 else None
    assert bench.drives.armed and bench.positions[PAN] > 0.9


def test_a_driver_that_glitches_is_not_followed():
    bench = armed()
    bench.period(bench.along(PAN, 0))
    sent = len(bench.messages)
    bench.jammed, bench.positions["elbow_joint"] = True, 0.0
    bench.period()
    assert "elbow_joint jumped from 1.75 to 0.00 rad" in bench.drives.cause
    assert len(bench.messages) == sent


@pytest.mark.parametrize(
    ("driver", "words"),
    [("silent", "last heard 0.2 s ago"), ("frozen", "have not advanced for 0.2")],
)
def test_state_that_stops_disarms_in_time(driver, words):
    bench = armed()
    bench.driver = driver
    bench.run(0.18)
    assert bench.drives.armed
    bench.run(0.04)
    assert words in bench.drives.cause and words in bench.drives.notices.get("robot", words)


def test_an_inactive_controller_disarms_and_is_refused_by_name():
    bench = armed()
    bench.period(bench.along(PAN, 0))
    bench.messages.clear()
    bench.switch(active=False)
    bench.run(0.04, bench.along(PAN, 0.5))
    bench.run(0.02)
    assert bench.messages == []
    assert "the controller /arm is inactive" in bench.drives.cause
    assert "--activate arm" in bench.drives.notices["robot"]
    with pytest.raises(WspError, match="/arm is inactive"):
        bench.drives.act("arm")


def test_a_controller_that_drops_commands_unannounced_is_never_led_by_more_than_a_period():
    bench = armed()
    bench.managed = False
    bench.switch(active=False)
    bench.run(0.3, bench.along(PAN, 0.5))
    assert max(sent[PAN] for sent, *_ in bench.messages) == pytest.approx(0.02)
    assert list(bench.drives.events) == [f"commands are held back, as {PAN} lags"]
    bench.run(1.3)
    assert f"{PAN} does not follow /forward_position_controller/commands" in bench.drives.cause
    bench.switch(active=True)
    bench.run(1)
    assert bench.positions[PAN] == 0


def test_commands_that_were_held_back_catch_up_at_the_speed_limit():
    bench = armed()
    bench.jammed = True
    bench.run(0.3, bench.along(PAN, 0.5))
    assert bench.drives.is_catching_up()
    bench.jammed = False
    bench.run(1)
    assert not bench.drives.is_catching_up()
    assert bench.drives.armed and bench.drives.notices == {}
    assert bench.positions[PAN] == pytest.approx(0.15, abs=1e-4)
    assert np.diff([sent[PAN] for sent, *_ in bench.messages]).max() <= 0.02 + 1e-6


def test_a_command_does_not_follow_a_joint_that_sags():
    bench = armed()
    bench.jammed = True
    for _ in range(30):
        bench.positions[PAN] -= 0.003
        bench.period(bench.along(PAN, 0))
    assert {sent[PAN] for sent, *_ in bench.messages} == {0.0}


def test_targets_from_before_arming_are_dropped():
    bench = Bench(*UR5E)
    old = bench.drives.standing_targets() + bench.along(PAN, 0.5)
    bench.drives.act("arm")
    bench.drives.send(old)
    assert bench.messages == []


@pytest.mark.parametrize("name", CONFIGS)
def test_a_shipped_config_reaches_its_top_speed_behind_a_slow_servo(name):
    bench = armed(shipped(name))
    limits, joint = bench.config.limits, bench.robot.joint_names[0]
    lags_rad = []
    for number in range(60):
        speed = min(limits.max_joint_speed_rad_s, limits.max_joint_accel_rad_s2 * number * SAMPLE_S)
        bench.period(bench.along(joint, speed))
        lags_rad.append(bench.drives.standing_targets()[0] - bench.positions[joint])
    assert bench.drives.armed and not bench.drives.events
    assert bench.velocities[joint] == pytest.approx(limits.max_joint_speed_rad_s, rel=0.2)
    assert max(lags_rad) < 0.055 * limits.max_joint_speed_rad_s  # The servo's 50 ms, and no more.


def close_fully(bench):
    while (finger_m := bench.drives.standing_targets()[-1]) > 0:
        bench.period(bench.along(FINGER, -min(0.08, finger_m / SAMPLE_S)))


def test_closing_on_an_object_is_one_goal_that_a_stop_and_a_reset_leave_alone():
    bench = armed(FRANKA)
    bench.least[FINGER] = 0.015
    close_fully(bench)
    bench.run(1)
    for action in ("stop", "reset", "arm"):
        bench.drives.act(action)
        bench.run(0.2, bench.along(FINGER, 0))
    assert bench.goals == [0.0] and bench.positions[FINGER] == pytest.approx(0.015, abs=1e-4)
    assert bench.drives.standing_targets()[-1] == 0


def test_a_goal_waits_for_the_last_and_an_aborted_one_is_reported():
    bench = armed(FRANKA)
    close_fully(bench)
    bench.run(0.2)
    bench.run(0.4, bench.along(FINGER, 0.08))
    assert bench.goals == [0.0]
    bench.ports[1].on_end("was aborted")
    bench.run(0.2)
    assert bench.goals == [0.0, pytest.approx(0.032)]
    said = f"the goal of 0 for {FINGER} was aborted"
    assert list(bench.drives.notices.values()) == list(bench.drives.events) == [said]
    bench.ports[1].on_end("")
    assert bench.drives.notices == {}


def test_a_stop_halts_moving_fingers_and_they_do_not_go_on_after_it():
    bench = armed(FRANKA)
    close_fully(bench)
    bench.run(0.3)
    for action in ("stop", "reset", "arm"):
        bench.drives.act(action)
        bench.run(0.3, bench.along(FINGER, 0))
    assert bench.goals == [0.0, "cancel"] and 0.01 < bench.positions[FINGER] < 0.03
    assert bench.drives.standing_targets()[-1] == pytest.approx(bench.positions[FINGER], abs=1e-4)


def test_fingers_that_were_opened_meanwhile_start_from_where_they_are():
    bench = armed(FRANKA)
    close_fully(bench)
    bench.run(1)
    bench.drives.act("disarm")
    bench.ports[1].model.forward([0.03])
    bench.run(1)
    assert bench.drives.standing_targets()[-1] == pytest.approx(0.03)


def test_a_twist_keeps_to_the_speed_limits_and_a_turn_that_lags_is_a_tracking_error():
    bench, twists = Bench(*UR5E), []
    port = type("Port", (), {"publish": staticmethod(twists.append)})
    context = DriveContext(bench.config, bench.states, print, float)

    def turning_in_place(joints):
        return Pose(quat_wxyz=rotations.from_rotation_vector((0, 0, joints[PAN])))

    drive = TwistDrive(bench.config.controllers[0], port, context, turning_in_place)
    drive.start(bench.positions)
    drive.send({PAN: 0.01})
    drive.send({PAN: 0.19})
    assert np.array(twists) == pytest.approx(np.array([[0, 0, 0, 0, 0, 0.5], [0, 0, 0, 0, 0, 2.0]]))
    assert drive.watch() == ""
    drive.send({PAN: 0.21})
    assert "is turned 0.21 rad from its target" in drive.watch()


EVENTS = st.one_of(
    st.sampled_from(["arm", "arm", "stop", "reset", "disarm"]).map(lambda name: ("act", name)),
    st.sampled_from(["alive", "alive", "frozen", "silent"]).map(lambda name: ("driver", name)),
    st.tuples(st.sampled_from(["active", "jammed"]), st.booleans()),
    st.tuples(st.just("intruder"), st.sampled_from([None, None, -1.75, 0.9, 0.03])),
    st.tuples(st.just("move"), st.sampled_from([-1.0, -0.3, 0.5, 1.0, 30.0])),
    st.tuples(st.just("grip"), st.sampled_from([-1.0, 1.0])),
    st.tuples(st.just("wait"), st.sampled_from([0.02, 0.3, 2.1])),
)


def play(bench, kind, value):
    if kind == "act":
        try:
            bench.drives.act(value)
        except WspError:
            assert bench.drives.stopped or bench.drives.problem()
    elif kind == "active":
        bench.switch(active=value)
    elif kind == "intruder":
        false = [x + (value or 0) for x in bench.positions.values()]
        bench.intruder = None if value is None else lambda: false
        bench.driver = "alive"  # A lone publisher that lies cannot be told from a true one.
        bench.run(0.12)
    elif kind == "move":
        bench.run(0.16, bench.along(bench.robot.joint_names[0], value))
    elif kind == "grip":
        gripper = bench.config.grippers[0]
        bench.run(0.1, bench.along(gripper.joint, value * gripper.travel))
    elif kind == "wait":
        bench.run(value)
    elif kind == "jammed" or bench.intruder is None:
        setattr(bench, kind, value)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([UR5E, FRANKA]), st.booleans(), st.lists(EVENTS, min_size=10, max_size=30))
def test_the_safety_rules_hold_in_any_order_of_events(robot, managed, events):
    bench = armed(robot)
    bench.managed, drives, limits = managed, bench.drives, bench.config.limits
    period_rad = limits.max_joint_speed_rad_s * SAMPLE_S + bench.config.controllers[0].slack_rad
    for kind, value in events:
        bench.messages, bench.goals, was_armed = [], [], drives.armed
        play(bench, kind, value)
        for sent, trusted, true in bench.messages:
            for name, position in sent.items():
                ahead_rad = position - trusted[name].position
                lead_rad = max(0.0, np.sign(ahead_rad) * trusted[name].velocity) * limits.lag_s
                assert abs(ahead_rad) <= period_rad + lead_rad + 1e-6
                assert abs(position - true[name]) <= period_rad + limits.lag_s + 0.03
        if not was_armed:
            assert bench.messages == bench.goals == []
        if (kind, value) == ("act", "stop"):
            assert drives.stopped and set(bench.goals) <= {"cancel"}
        assert not (drives.armed and drives.stopped)
        if drives.armed and not was_armed:
            assert drives.standing_targets()[:-1].tolist() == drives.measured()[:-1].tolist()
            bench.run(0.12, np.zeros(len(bench.positions)))
            assert set(bench.goals) <= {"cancel"}
