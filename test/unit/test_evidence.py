"""A result and its Task 3 entry give the same judgement, and old traces keep their verdicts."""

import json
import math
from dataclasses import replace

import pytest

from support.product import shared
from support.recorded import CONTINUOUS, CRASHED, ROBOT, STEPS
from wsp.workflows.checking import validate
from wsp_core.errors import WspError
from wsp_core.records import CommandResult
from wsp_core.validation.judge import Judge, LiveJudge
from wsp_core.validation.results import logged_command
from wsp_core.validation.thresholds import Thresholds
from wsp_data.bags.take import load_take
from wsp_data.export.task3.entries import log_entry
from wsp_data.export.task3.fixed_deltas import read_fixed_deltas
from wsp_data.export.task3.reader import read_entry
from wsp_data.export.task3.report import validate_take, validate_trace
from wsp_data.export.task3.trace import build_trace


@pytest.fixture(scope="module")
def takes():
    return {bag.name: load_take(bag) for bag in (STEPS, CONTINUOUS, ROBOT, CRASHED)}


def found(report):
    return [(item["check"], item["index"]) for item in report["failures"]]


def edited(result, place, change):
    """A copy with one value changed. `place` is a path such as `after.arms.0.name`."""
    node = document = json.loads(json.dumps(result.model_dump()))
    *parents, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in parents:
        node = node[key]
    node[last] = change(node[last]) if callable(change) else change
    return CommandResult.model_validate(document)


def judged_both_ways(result, info):
    entry = json.loads(json.dumps(log_entry(result, info)))
    typed, read = (
        Judge(Thresholds(), after_index=result.index - 1).judge(command)
        for command in (logged_command(result), read_entry(entry, needs_measured=True))
    )
    assert typed == read
    return typed


def places_of_numbers(node, prefix=""):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, float):
            yield f"{prefix}{key}"
        elif isinstance(value, dict | list) and key not in ("objects", "cameras"):
            yield from places_of_numbers(value, f"{prefix}{key}.")


@pytest.mark.parametrize("name", ["steps", "continuous", "robot", "crashed"])
def test_a_bag_its_trace_and_its_live_verdicts_agree(takes, name):
    take, live = takes[name], LiveJudge(Thresholds())
    report = validate_take(take)
    assert report == validate_trace(json.loads(json.dumps(build_trace(take))))
    assert len(report["rows"]) == len(take.executed) > 0
    assert [live.verdict(result) for result in take.results] == take.verdicts


@pytest.mark.parametrize(("name", "at"), [("steps", 2), ("steps", 3), ("continuous", 1)])
def test_both_paths_agree_whichever_number_is_wrong(takes, name, at):
    result, failed = takes[name].results[at], 0
    for place in places_of_numbers(json.loads(result.model_dump_json())):
        wrong = edited(result, place, lambda value: value + 0.3)
        failed += bool(judged_both_ways(wrong, takes[name].info).failures)
    assert failed > 20


@pytest.mark.parametrize("value", [math.nan, -math.inf, 1e200])
@pytest.mark.parametrize(
    ("name", "place", "named"),
    [
        ("steps", "step", "requested_step"),
        ("steps", "before.arms.0.joint_targets_rad.1", "before_left"),
        ("steps", "after.arms.1.gripper_target", "after_right"),
        ("steps", "after.arms.0.gripper_opening", "measured.after_left"),
        ("steps", "before.arms.1.joint_positions_rad.0", "measured.before_right"),
        ("steps", "after.arms.0.tool_pose.xyz_m.2", "after_projection.tcp_pose"),
        ("steps", "before.arms.0.gripper_stops.1", "gripper_stops"),
        ("steps", "contacts.3.force_n.0", "contacts.force_n"),
        ("steps", "contacts.0.opening_force_n", "contacts.opening_force_n"),
        ("continuous", "lag_s", "the window's times"),
        ("continuous", "travels.1.peak_rad_s", "peak_speeds"),
        ("continuous", "travels.0.sent_after.quat_wxyz.0", "sent_after"),
        ("continuous", "after.arms.0.tool_pose.xyz_m.0", "measured_after"),
    ],
)
def test_a_number_that_is_not_finite_fails_on_both_paths(takes, name, place, named, value):
    take = takes[name]
    result = edited(take.results[0], place, value)
    (failure,) = judged_both_ways(result, take.info).failures
    assert (failure.check, failure.message) == ("non_finite", f"{named} is not finite")
    assert LiveJudge(Thresholds()).verdict(result).status == "fail"
    report = validate_take(replace(take, results=[result, *take.results[1:]]))
    # A tool that is 1e200 m away also disagrees with its joints.
    assert [f for f in report["failures"] if f["check"] != "tool_mismatch"] == [vars(failure)]


def test_a_move_on_the_screen_is_judged_in_pixels_on_both_paths(takes):
    result, info = edited(takes["steps"].results[1], "on_screen", True), takes["steps"].info
    start_px = result.before.arms[0].tool_uv_px

    def checks_failed(right_px, scale=1.0):
        moved = edited(result, "after.arms.0.tool_uv_px", [start_px[0] + right_px, start_px[1]])
        failures = judged_both_ways(edited(moved, "command.scale", scale), info).failures
        return [failure.check for failure in failures]

    assert checks_failed(12.1) == checks_failed(3.1, scale=0.25) == []
    assert checks_failed(11.9) == checks_failed(2.9, scale=0.25) == ["screen"]
    assert checks_failed(math.nan) == checks_failed(20, scale=math.inf) == ["non_finite"]


def test_live_verdicts_follow_refusals_undos_gaps_and_new_takes(takes):
    first, second, third, _ = takes["steps"].results
    judge = LiveJudge(Thresholds())
    assert [judge.verdict(r).status for r in (first, second, second, first)] == ["pass"] * 4
    refused = judge.verdict(edited(second, "refusal", "too far"))
    assert (refused.status, refused.number, refused.messages) == ("refused", 2, ("too far",))
    assert judge.verdict(third).messages == ("command 3 follows command 1",)
    other_take = edited(edited(first, "take_id", "other"), "number", 9)
    assert judge.verdict(other_take).status == "pass"


@pytest.mark.parametrize(("step_px", "least_px"), [(24, 12), (10, 6), (1, 1.5), (10**400, 12)])
def test_the_least_move_on_the_screen_follows_the_step(step_px, least_px):
    report = validate_trace({"screen_step_px": step_px})
    assert report["thresholds"]["min_screen_primary_px"] == least_px


def test_fixed_deltas_are_the_last_of_each_translation_at_full_scale(tmp_path):
    def entry(name, scale, delta):
        return {
            "command": name,
            "scale": scale,
            "controller_eval": {"selected": {"q_delta": delta}},
        }

    log = [entry("up", 1, [9, 9]), entry("UP", 0.5, [0.1, -0.2]), entry("roll_pos", 1, [1, 1])]
    (tmp_path / "teleoperation_trace.json").write_text(json.dumps({"command_log": log}))
    assert read_fixed_deltas(tmp_path) == {"up": (0.2, -0.4)}


def test_all_44_planted_verdicts_with_their_check_and_index():
    cases = json.loads(shared("traces/expected.json").read_text())["cases"]
    assert len(cases) == 44
    for name, case in cases.items():
        truth, report = case["truth"], validate(shared(f"traces/{name}")).as_json()
        assert report["summary"]["trace_contract_pass"] == truth["pass"], name
        assert found(report) == ([] if truth["pass"] else [(truth["check"], truth["index"])]), name


def test_a_take_that_worldsimprobe_wrote_passes_with_its_summary_though_it_has_moved():
    folder = shared("reference_take")
    theirs = json.loads((folder / "task3_trace_validation.json").read_text())
    report = validate(folder).as_json()
    assert report["summary"] == theirs["summary"]
    assert set(theirs) <= set(report)
    for ours, row in zip(report["rows"], theirs["rows"], strict=True):
        for check, details in row.items():
            assert set(details) <= set(ours[check]) if isinstance(details, dict) else check in ours


def test_an_empty_object_fails():
    assert found(validate_trace({})) == [("empty_log", None)]


def test_a_source_with_no_translation_is_refused(tmp_path):
    (tmp_path / "trace.json").write_text('{"command_log": [{"command": "open"}, 3]}')
    with pytest.raises(WspError, match="no translation"):
        read_fixed_deltas(tmp_path / "trace.json")
