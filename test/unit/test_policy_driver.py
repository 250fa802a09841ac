"""Who drives, and how a policy's rows become samples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsp_core.inputs.arbiter import InputArbiter
from wsp_core.inputs.intents import Intent
from wsp_core.policies.chunks import as_rows, check_units
from wsp_core.policies.driver import PolicyDriver
from wsp_core.policies.records import PolicyError, PolicyInfo
from wsp_core.records import Pose
from wsp_core.robot import Arm, Gripper, Joint, Robot
from wsp_core.safety.limits import Limits
from wsp_core.safety.own_limits import within_own_limits

JOINT = Joint(name="pan", lower_rad=-1, upper_rad=1, max_speed_rad_s=2)
GRIPPER = Gripper(joint="finger", closed_m=0, open_m=0.04)
ARM = Arm(name="left", joints=(JOINT, JOINT), gripper=GRIPPER, tool_frame="tool")
KEY = Intent("left", "keyboard", linear_m_s=(0.1, 0, 0))


def driving(fps="10", *, charged=False):
    info = PolicyInfo(
        name="test",
        layout="lerobot",
        fps=fps,
        rows=0,
        cameras=(),
        convention="measured",
        object_poses=False,
        charge_inference=charged,
    )
    driver = PolicyDriver(info, "take")
    driver.hand_to("policy")
    return driver


def played(driver, tick=0):
    """The first column of each sample's action, until it needs more."""
    values = []
    while not driver.needs_chunk(tick):
        values.append(driver.next_action()[0])
        tick += 5
    return values


def test_each_row_is_reached_one_period_after_the_last_on_a_straight_line():
    (driver := driving()).accept(np.array([[1.0], [0.5]]), [0.0], 0, 0, 0.3)
    assert played(driver) == pytest.approx([0.2, 0.4, 0.6, 0.8, 1, 0.9, 0.8, 0.7, 0.6, 0.5])


@given(st.sampled_from(["7", "10", "15", "50/3", "25", "30", "50"]), st.lists(st.integers(1, 9)))
def test_rows_keep_to_their_rate_however_they_are_cut_into_chunks(fps, chunks):
    driver, tick, rows = driving(fps), 0, 0
    for size in chunks:
        driver.accept(np.arange(rows + 1.0, rows + size + 1)[:, None], [rows], tick, tick, 0.1)
        values = played(driver, tick)
        tick, rows = tick + 5 * len(values), rows + size
        assert values[-1] == rows and 0 <= tick - rows * driver.info.row_ticks < 5


def test_charged_time_is_spent_holding():
    (driver := driving(charged=True)).accept(np.array([[1.0]]), [0.0], 0, 0, 0.05)
    assert played(driver) == pytest.approx([0, 0, 0, 0.2, 0.4, 0.6, 0.8, 1])


def test_taking_over_drops_the_actions_and_handing_back_waits_for_a_row():
    (driver := driving()).accept(np.ones((9, 1)), [0.0], 0, 0, 0.0)
    assert not driver.yields_to(Intent("left", "gamepad")) and driver.name == "policy"
    assert driver.yields_to(KEY) and (driver.name, driver.next_action()) == ("operator", None)
    driver.hand_to("policy")
    assert (driver.next_action(), driver.needs_chunk(10), driver.needs_chunk(25)) == (None, 0, 1)


def test_a_leader_arm_or_a_trigger_takes_over_only_when_it_moves():
    driver = driving()
    assert not any(driver.yields_to(Intent("left", "joints", joints_rad=(q,))) for q in (1, 1.04))
    assert driver.yields_to(Intent("left", "joints", joints_rad=(1.06,)))
    assert driver.yields_to(trigger := Intent("left", "vr_controller", gripper=0.3))
    driver.hand_to("policy")
    assert not driver.yields_to(Intent("left", "joints", joints_rad=(2.0,)))
    assert not driver.yields_to(trigger)


def test_a_person_takes_an_arm_from_a_program_that_streams_joints():
    arbiter, here = InputArbiter(Limits()), np.zeros(2)
    stream = Intent("left", "joints", joints_rad=(0.1, 0.1))
    person = Intent("left", "keyboard", human=True, linear_m_s=(0.1, 0, 0))
    assert arbiter.submit(stream, 0.0, here) and not arbiter.submit(KEY, 0.01, here)
    for now_s in np.arange(1, 51) * 0.02:
        assert arbiter.submit(person, now_s, here) and not arbiter.submit(stream, now_s, here)
        assert arbiter.goal(now_s, Pose(), 1.0, (1, 0, 0, 0)).source == "keyboard"
    assert not arbiter.submit(stream, 1.4, here) and arbiter.submit(stream, 1.6, here)


@pytest.mark.parametrize(
    ("goal", "opening", "sent", "guards"),
    [
        ((0.99, -0.04), 1.001, (0.99, -0.04, 1), []),
        ((1.5, 0.0), 0.5, (1.0, 0.0, 0.5), ["joint limit"]),
        ((0.9, 0.04), -1, (0.94, 0.02, 0), ["joint speed", "gripper travel"]),
    ],
)
def test_a_joints_own_limits(goal, opening, sent, guards):
    joints, allowed, acting = within_own_limits(ARM, np.array([0.98, 0]), np.array(goal), opening)
    assert ([*joints, allowed], acting) == (pytest.approx(sent, abs=2e-5), guards)


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ([[0, 0, np.inf]], "not all finite"),
        (np.zeros((0, 3)), r"shape \(0, 3\)"),
        (np.zeros((1, 5, 3)), "send rows x 3"),
        ([[0, 0, 0], [0]], "no array"),
        (None, "not all numbers"),
        (np.zeros((10_001, 3)), "10000 at most"),
        ([90, 0, 0], "pan to 90.*not degrees"),
        ([0, 0, 100], "gripper to 100"),
    ],
)
def test_a_bad_chunk_is_refused_whole(actions, words):
    with pytest.raises(PolicyError, match=words):
        check_units(as_rows(actions, 3), Robot(name="one", arms=(ARM,), cameras=()))
