import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsp_core.errors import WspError
from wsp_core.safety.interlock import STOPPED, Interlock


def test_hardware_must_be_armed_at_first_and_again_after_a_stop():
    interlock, blockers = Interlock(is_hardware=True), []
    assert interlock.refusal() == "the robot is disarmed: arm it first"
    for action in ("arm", "stop", "reset"):
        interlock.act(action)
        blockers.append(interlock.blocker)
    assert blockers == ["", "emergency stop", "disarmed"]
    assert interlock.refusal() == "the robot is disarmed (emergency stop): arm it first"


def test_a_latched_stop_cannot_be_armed_away():
    interlock = Interlock(is_hardware=True)
    interlock.act("stop")
    with pytest.raises(WspError, match="reset it first"):
        interlock.act("arm")
    assert not interlock.armed


def test_the_first_cause_of_disarming_is_kept_until_it_is_armed():
    interlock = Interlock(is_hardware=True)
    interlock.arm()
    interlock.disarm("stale joint states")
    interlock.disarm("tracking error")
    assert interlock.cause == "stale joint states"
    interlock.arm()
    assert interlock.cause == ""


def test_an_unknown_action_lists_the_known_ones():
    with pytest.raises(WspError, match=r"did you mean stop\?\): use one of stop, reset, arm"):
        Interlock().act("stopp")


@given(st.booleans(), st.lists(st.sampled_from(["stop", "reset", "arm", "disarm"]), max_size=8))
def test_only_a_reset_frees_a_simulator_and_only_arming_frees_hardware(is_hardware, actions):
    interlock = Interlock(is_hardware=is_hardware)
    for action in actions:
        before = interlock.blocker
        with contextlib.suppress(WspError):
            interlock.act(action)
        if action == "stop" or (before == STOPPED and action != "reset"):
            assert interlock.blocker == STOPPED
        elif is_hardware:
            assert interlock.armed == (action == "arm" or (action == "reset" and not before))
        else:
            assert interlock.blocker == ""
        assert bool(interlock.blocker) == bool(interlock.refusal())
