"""Traces of real physics, with faults put in."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.physics import Rig
from wsp_core.io.json_text import one_line
from wsp_data.export.task3.entries import log_entry
from wsp_data.export.task3.report import validate_trace

NAMES = ["up", "delift", "roll_pos", "close"]


def found(report, kind="failures"):
    return [(item["check"], item["index"]) for item in report[kind]]


@pytest.fixture(scope="module")
def honest():
    rig = Rig()
    log = [
        log_entry(rig.do("left", n, sender="a", sequence=i + 1), rig.info)
        for i, n in enumerate(NAMES)
    ]
    return json.loads(json.dumps({"format_version": 1, "commands": NAMES, "command_log": log}))


@pytest.fixture
def trace(honest):
    assert validate_trace(honest)["failures"] == []
    return copy.deepcopy(honest)


def jam(entry):
    """The plan and the targets stay as they were, but nothing moved."""
    entry["measured"]["after_left"] = entry["measured"]["before_left"]
    if evaluation := entry["controller_eval"]:
        evaluation["after_projection"] = evaluation["before_projection"]


@pytest.mark.parametrize(
    ("index", "check"), [(1, "planar"), (2, "vertical"), (3, "orientation"), (4, "gripper")]
)
def test_a_jammed_arm_fails_whatever_the_plan_says(trace, index, check):
    jam(trace["command_log"][index - 1])
    assert found(validate_trace(trace)) == [(check, index), ("action_effect", index)]


def contact(trace, force_n, offset_m=(0, 0, 0), **fields):
    tool_m = trace["command_log"][2]["active_tcp_pose"][:3]
    point_m = [a + b for a, b in zip(tool_m, offset_m, strict=True)]
    return [{"other": "wall", "point_m": point_m, "force_n": force_n, **fields}]


@pytest.mark.parametrize(
    ("index", "push", "excused"),
    [
        (1, {"force_n": [0, -5, 0]}, True),
        (1, {"force_n": [0, 5, 0]}, False),
        (1, {"force_n": [0, 0, 5]}, False),
        (1, {"force_n": [0, -0.1, 0]}, False),
        (1, {"force_n": [0, -5, 0], "grip": True}, False),
        (2, {"force_n": [0, 0, 5]}, True),
        # The tool points down, so a positive roll is about -z.
        (3, {"force_n": [0, 5, 0], "offset_m": (0.04, 0, 0)}, True),
        (3, {"force_n": [0, -5, 0], "offset_m": (0.04, 0, 0)}, False),
        (4, {"force_n": [5, 0, 0], "opening_force_n": 5, "grip": True, "on_finger": True}, True),
        (4, {"force_n": [-5, 0, 0], "opening_force_n": -5, "on_finger": True}, False),
        (4, {"force_n": [0, 0, 50], "on_finger": True}, True),
        (4, {"force_n": [0, 0, 50]}, False),
    ],
)
def test_a_shortfall_is_a_warning_only_against_a_contact_that_opposes_it(
    trace, index, push, excused
):
    entry = trace["command_log"][index - 1]
    jam(entry)
    entry["contacts"] = contact(trace, **push)
    report = validate_trace(trace)
    assert report["summary"]["trace_contract_pass"] == excused
    assert bool(report["warnings"]) == excused


def test_no_contact_excuses_going_backwards(trace):
    evaluation = trace["command_log"][0]["controller_eval"]
    evaluation["after_projection"]["tcp_pose"][1] -= 0.12
    trace["command_log"][0]["contacts"] = contact(trace, [0, -5, 0])
    assert found(validate_trace(trace)) == [("planar", 1)]


@pytest.mark.parametrize(
    ("step_m", "moved_m", "passes"),
    [
        (0.02, 0.0151, 1),
        (0.02, 0.0149, 0),
        (0.005, 0.0038, 1),
        (0.005, 0.0037, 0),
        (0.08, 0.0151, 1),
    ],
)
def test_thresholds_shrink_with_the_requested_step_and_never_grow(trace, step_m, moved_m, passes):
    entry = trace["command_log"][1]
    entry["requested_step"] = step_m
    poses = entry["controller_eval"]
    poses["after_projection"]["tcp_pose"][2] = poses["before_projection"]["tcp_pose"][2] - moved_m
    assert validate_trace(trace)["summary"]["trace_contract_pass"] == passes


@pytest.mark.parametrize("joint", [1, 6])
def test_an_idle_arm_that_moved_fails_though_its_targets_held(trace, joint):
    trace["command_log"][1]["measured"]["after_right"][joint] += 0.06
    assert found(validate_trace(trace)) == [("inactive_arm_lock", 2)]


def test_our_own_traces_must_have_finite_measurements(trace):
    del trace["command_log"][0]["measured"]
    trace["command_log"][3]["measured"]["after_left"][2] = float("inf")
    assert found(validate_trace(trace)) == [("missing_measurement", 1), ("non_finite", 4)]


def test_commands_that_ran_in_another_order_than_they_were_sent_fail(trace):
    trace["command_log"][1]["input_event"]["sequence"] = 9
    assert found(validate_trace(trace)) == [("order", 3)]


def test_a_command_cut_from_both_lists_fails(trace):
    del trace["command_log"][1], trace["commands"][1]
    assert found(validate_trace(trace)) == [("order", 2)]


def test_force_qpos_is_marked(trace):
    trace["runtime_execution_mode"] = "force_qpos"
    assert found(validate_trace(trace), "warnings") == [("force_qpos", None)]


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=8) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=8,
)


@given(st.data())
def test_a_trace_with_junk_anywhere_still_gets_a_report(honest, data):
    trace = copy.deepcopy(honest)
    for _ in range(6):
        node = trace["command_log"][data.draw(st.integers(0, 3))]
        while True:
            key = data.draw(
                st.sampled_from(list(node) if isinstance(node, dict) else range(len(node)))
            )
            if not (node[key] and isinstance(node[key], dict | list) and data.draw(st.booleans())):
                break
            node = node[key]
        node[key] = data.draw(junk)
    report = json.loads(one_line(validate_trace(trace)))
    assert report["summary"]["trace_contract_pass"] == (not report["failures"])
    assert len(report["rows"]) + len(report["errors"]) == 4
