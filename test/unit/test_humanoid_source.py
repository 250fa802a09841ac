"""`wsp validate`, `audit` and the exports on a humanoid's bag, and on altered copies of it."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from support.bags import rewrite_bag
from support.commands import wsp
from support.humanoid import call
from support.recorded import CONTINUOUS, HUMANOID, STEPS
from wsp_core.library import ReviewChange
from wsp_data.audit.labels import AuditThresholds, judge
from wsp_data.bags.reviews import change_review
from wsp_data.sources.protocols import Summary
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.data.audit import audit_metrics
from wsp_humanoid.data.source import HumanoidSource
from wsp_humanoid.data.validation import validate_humanoid_take

TAKE_ID = "humanoid__still_20261227_050519_672536682"


@pytest.fixture(scope="module")
def take():
    return HumanoidSource(HUMANOID).take


def failures(take):
    return [(f.check, f.message) for f in validate_humanoid_take(take, HUMANOID).failures]


def with_steps(take, change):
    """With no closing message, which would disagree."""
    steps = [replace(step, **change(number)) for number, step in enumerate(take.steps)]
    return replace(take, steps=steps, end=None)


def audit(take, **conditions):
    info = take.info.model_copy(update={"conditions": Conditions(**conditions)})
    return judge(audit_metrics(replace(take, info=info), AuditThresholds()), AuditThresholds())


def test_its_summary_has_its_id_origin_and_label(tmp_path):
    assert HumanoidSource.matches(HUMANOID) and not HumanoidSource.matches(STEPS)
    change_review(bag := shutil.copytree(HUMANOID, tmp_path / "bag"), ReviewChange(label="bad"))
    expected = Summary(
        TAKE_ID, "humanoid_bag", source_type="scripted", label="bad", origin="simulator"
    )
    assert HumanoidSource(bag).summary() == expected


def test_a_whole_take_passes_with_the_keys_of_an_arms_report():
    (status, report), arms = call("validate", HUMANOID), call("validate", STEPS)[1]
    assert (status, report["failures"], report["warnings"]) == (0, [], [])
    assert report.keys() == arms.keys() and report["order"].keys() == arms["order"].keys()
    expected = dict.fromkeys(arms["summary"]) | {"trace_contract_pass": 1}
    assert {key: report["summary"][key] for key in expected} == expected
    assert wsp("validate", HUMANOID).stdout == "PASS: 89 steps, 0 failures, 0 warnings\n"


def test_a_missing_picture_fails_validation_and_is_not_drawn_again(tmp_path):
    lost = ("/follow_camera/image_raw/compressed", 4)
    bag = rewrite_bag(HUMANOID, tmp_path / "bag", lambda *at: None if at[:2] == lost else at[2])
    status, report = call("validate", bag)
    assert (status, report["summary"]["trace_contract_pass"]) == (1, 0)
    assert [failure["message"] for failure in report["failures"]] == ["it has 17 of 18 pictures"]
    status, refusal = call("render", bag, "--out", tmp_path / "frames")
    assert status == 2 and "has gaps" in refusal["error"] and not (tmp_path / "frames").exists()


def test_a_closing_message_that_the_steps_contradict_fails_validation_and_the_export(tmp_path):
    def claim_human(topic, position, message):
        if (topic, position) == ("/wsp/humanoid/take", 1):
            message.end_json = json.dumps(json.loads(message.end_json) | {"human": True})
        return message

    bag = rewrite_bag(HUMANOID, tmp_path / "bag", claim_human)
    status, report = call("validate", bag)
    message = "the closing message gives human as True, but the steps give False"
    assert (status, [failure["message"] for failure in report["failures"]]) == (1, [message])
    status, exported = call("export", "lerobot", bag, "--out", tmp_path / "set")
    assert status == 1 and "failed validation" in exported["skipped"][0]["message"]


@pytest.mark.parametrize(
    "claim", [{"fell": True}, {"joint_error_live": 0.01}, {"joint_error_received": None}]
)
def test_each_figure_in_the_closing_message_is_checked(take, claim):
    ((check, message),) = failures(replace(take, end=take.end.model_copy(update=claim)))
    assert check == "closing" and next(iter(claim)) in message


def test_a_fall_or_nothing_tracked_fails_and_a_crash_or_a_skipped_frame_does_not(take):
    fallen = with_steps(take, lambda n: {"mode": "fallen"} if n == 89 else {})
    assert failures(fallen) == [("fall", "the robot fell at 1.78 s")]
    idle = with_steps(take, lambda _: {"received_rad": None})
    assert failures(idle) == [("empty_log", "no reference reached the policy")]
    assert failures(replace(take, steps=take.steps[:40])) == [
        ("recording", "it has 40 of 90 steps")
    ]
    assert failures(replace(take, steps=take.steps[:40], end=None)) == []
    report = validate_humanoid_take(with_steps(take, lambda _: {"frames_skipped": 2}), HUMANOID)
    assert report.passed and "2 reference frames were skipped" in report.warnings[0].message


def test_the_audit_gives_no_figure_that_the_bag_lacks(tmp_path):
    status, found = call("audit", HUMANOID, STEPS, CONTINUOUS)
    ours, arms, _ = found["episodes"]
    assert (status, found["errors"], ours.keys()) == (1, [], arms.keys())
    assert (ours["id"], ours["label"], ours["interface"]) == (TAKE_ID, "clean", "script")
    assert (ours["delay_ms"], ours["dropped_frames"], ours["tracking"]) == (None, 0, None)
    assert ours["not_applicable"] == ["delay_ms", "tracking"]
    done = wsp("audit", HUMANOID)
    assert done.returncode == 0 and "(delay_ms n/a, dropped_frames 0, tracking n/a)" in done.stdout
    assert "nothing to plot" in call("audit", HUMANOID, "--plot", tmp_path / "a.png")[1]["error"]


@pytest.mark.parametrize(
    ("late_steps", "delay_ms", "reasons"),
    [(5, 100, []), (6, 120, ["delay of 120 ms is over 100"]), (90, None, ["delay_ms is missing"])],
)
def test_the_delay_is_measured_from_the_steps(take, late_steps, delay_ms, reasons):
    def references(n):
        received_rad = np.full(29, float(n - late_steps)) if n >= late_steps else None
        return {"live_rad": np.full(29, float(n)), "received_rad": received_rad}

    found = audit(with_steps(take, references), delay_s=0.05, action_delay_s=0.02)
    assert (found["delay_ms"], found["reasons"]) == (delay_ms, reasons)
    assert found["injected"] == "50 ms of delay, 20 ms of action delay"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda _: {"frames_skipped": 4}, "4 dropped frames are over 3"),
        (lambda n: {"frames_used": min(n, 10) + max(n - 69, 0)}, "no reference came for 1.2 s"),
        (lambda _: {"frames_used": 0}, "no reference frame was used"),
    ],
)
def test_a_poor_reference_is_a_risk(take, change, reason):
    found = audit(with_steps(take, change))
    assert (found["label"], found["reasons"]) == ("interface-risk", [reason])


def test_a_headset_is_tracked_while_it_has_the_head_and_each_hand_seen_so_far(take):
    def sample(head, left):
        hands = [SimpleNamespace(side="left", tracked=left)]
        return SimpleNamespace(decode=lambda: SimpleNamespace(head_tracked=head, hands=hands))

    flags = [(True, False), (True, True), (True, False), (False, True), (True, True)]
    found = audit(replace(take, headset=[sample(*pair) for pair in flags]))
    assert (found["interface"], found["reasons"]) == ("vr", ["tracking of 0.6 is under 0.95"])


def test_task3_export_says_why_it_refuses(tmp_path):
    done = wsp("export", "task3", HUMANOID, "--out", tmp_path / "out", "--allow-scripted")
    assert done.returncode == 2 and "humanoid" in done.stderr.replace(str(HUMANOID), "")
    assert "export lerobot" in done.stderr and not list(tmp_path.glob("out/[!.]*"))
