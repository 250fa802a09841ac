"""A stop ends the running step and voids those behind it, and the take stands."""

import json
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.gantries import Gantries, take_info
from wsp_core.control.commands import COMMANDS
from wsp_core.records import Command
from wsp_core.safety.interlock import Interlock
from wsp_core.validation.judge import LiveJudge
from wsp_core.validation.thresholds import Thresholds
from wsp_data.export.task3.entries import log_entry
from wsp_data.export.task3.report import validate_trace

INFO = take_info("step")


def step(name, samples, actions, *, is_hardware=False):
    """Runs a step, with these actions after that many samples."""
    world, interlock = Gantries(), Interlock(is_hardware=is_hardware)
    interlock.arm()
    take = world.open(INFO, interlock)
    take.execute(Command(arm="left", name="close", scale=2), 0.0)
    del world.sent[:-1]

    def interrupt():
        for action in actions if len(world.sent) == samples + 1 else ():
            interlock.act(action)

    world.after_each_sample = interrupt
    return world, take, take.execute(Command(arm="left", name=name), 0.0)


def as_trace(result):
    return {"command_log": [json.loads(json.dumps(log_entry(result, INFO))) | {"index": 1}]}


@given(
    st.sampled_from(sorted(COMMANDS)),
    st.integers(1, 10),
    st.sampled_from([("stop",), ("stop", "reset", "arm"), ("disarm",), ("disarm", "arm")]),
)
def test_any_step_halts_at_once_and_is_marked_alike_live_and_in_a_trace(name, samples, actions):
    world, _, result = step(name, samples, actions, is_hardware=True)
    assert not np.ptp(world.sent[samples:], axis=0).any()
    assert len(world.sent) - 1 == -(-samples // 5) * 5  # The end of that frame.

    warning = "cut short (emergency stop)" if "stop" in actions else "cut short (disarmed)"
    verdict, report = LiveJudge(Thresholds()).verdict(result), validate_trace(as_trace(result))
    assert (verdict.status, verdict.messages) == ("warning", (warning,))
    assert report["warnings"] == [{"check": "cut_short", "index": 1, "message": warning}]
    assert report["failures"] == []


def test_without_the_mark_the_same_step_fails_and_no_stop_excuses_going_backwards():
    trace = as_trace(step("lift", 2, ["stop"])[2])
    (entry,) = trace["command_log"]
    assert entry.pop("cut_short_by") == "emergency stop"
    assert [failure["check"] for failure in validate_trace(trace)["failures"]] == ["vertical"]
    entry["cut_short_by"] = "emergency stop"
    entry["controller_eval"]["after_projection"]["tcp_pose"][2] = -0.01
    assert [failure["check"] for failure in validate_trace(trace)["failures"]] == ["vertical"]


@pytest.mark.parametrize("actions", [(), ("reset",), ("arm",)])
def test_a_reset_or_arming_that_changes_nothing_leaves_a_step_alone(actions):
    *_, result = step("lift", 2, actions, is_hardware=True)
    assert not result.travels and LiveJudge(Thresholds()).verdict(result).status == "pass"


@pytest.mark.parametrize("actions", [("stop", "reset", "arm"), ("disarm", "arm")])
def test_a_step_that_was_typed_ahead_does_not_run_after_the_robot_is_freed(actions):
    world, interlock = Gantries(), Interlock(is_hardware=True)
    interlock.arm()
    take, typed_s = world.open(INFO, interlock), time.time()
    for action in actions:
        interlock.act(action)
    lift = Command(arm="left", name="lift")
    assert "send it again" in take.execute(lift, 0.0, typed_s).refusal and len(world.sent) == 1
    assert not take.execute(lift, 0.0, time.time()).refusal
