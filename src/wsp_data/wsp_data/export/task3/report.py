"""The Task 3 validation report, of a trace or of a recorded take."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path

from wsp_core.control.commands import CONTINUOUS
from wsp_core.io.json_text import Json
from wsp_core.takes import status_of
from wsp_core.validation.evidence import BadEvidence, LoggedCommand, StepEvidence, numbers
from wsp_core.validation.judge import Finding, Judge, SpanFinding
from wsp_core.validation.results import logged_command
from wsp_core.validation.thresholds import Thresholds
from wsp_data.bags.take import RecordedTake
from wsp_data.export.task3.entries import planner_keys
from wsp_data.export.task3.reader import Untrusted, items, objects, read_entry, section
from wsp_data.export.task3.trace import trace_header
from wsp_data.sensors.report import SensorReport
from wsp_data.sources.protocols import ValidationReport

REPORT_FORMAT_VERSION = 1

_ACCURACY_KEYS = {
    "screen": "screen_direction_accuracy",
    "planar": "planar_direction_accuracy",
    "vertical": "vertical_direction_accuracy",
    "orientation": "orientation_direction_accuracy",
    "gripper": "gripper_accuracy",
    "inactive_arm_lock": "inactive_arm_lock_accuracy",
    "action_effect": "action_effect_accuracy",
}


def validate_trace(trace: Untrusted, other_failures: Sequence[Finding] = ()) -> Json:
    """The report of a trace. Anything malformed in it is a failure, never an exception.

    `other_failures` are what the caller found in the files around the trace.
    """
    is_ours = "format_version" in trace  # Ours always have measured joints.
    entries = objects(trace, "command_log")
    log = ((read_entry(entry, needs_measured=is_ours), entry) for entry in entries)
    return _report(trace, log, other_failures)


def validate_take(take: RecordedTake) -> Json:
    """The report that the take's trace would get, judged straight from its results."""
    log = ((logged_command(result), planner_keys(result, take.info)) for result in take.executed)
    return _report(trace_header(take), log, ())


def typed_report(report: Json, path: Path) -> ValidationReport:
    """A Task 3 report, of what lies at `path`."""
    return ValidationReport(
        [_typed(finding) for finding in report["failures"]],
        [_typed(finding) for finding in report["warnings"]],
        f"{report['order']['command_count']} commands",
        report | {"trace_path": str(path)},
        report["recording_state"],
        not_checked=[_typed(finding) for finding in report["not_checked"]],
    )


def sensors_report(sensors: SensorReport, path: Path, checked: str) -> ValidationReport:
    """With the keys of a take's report, for what has sensors and no commands."""
    empty = validate_trace({"sensor_checks": sensors.as_json()})
    failures = [found for found in empty["failures"] if found["check"] != "empty_log"]
    summary = dict.fromkeys(empty["summary"]) | {"trace_contract_pass": int(not failures)}
    own = {"mode": "sensors", "failures": failures, "summary": summary, "thresholds": {}}
    return replace(typed_report(empty | own, path), checked=checked)


def _typed(finding: Json) -> Finding:
    return SpanFinding(**finding) if "subject" in finding else Finding(**finding)


def sensor_findings(checks: Untrusted, kind: str) -> list[Finding]:
    """The `failures`, `warnings` or `not_checked` of a `SensorReport`'s JSON."""
    findings: list[Finding] = []
    for found in objects(checks, kind):
        check, message = str(found.get("check", "sensors")), str(found.get("message", ""))
        try:
            start_s, end_s = numbers([found.get("start_s"), found.get("end_s")], "span")
        except BadEvidence:
            findings.append(Finding(check, None, message))
        else:
            subject = str(found.get("subject", ""))
            findings.append(SpanFinding(check, None, message, subject, start_s, end_s))
    return findings


def _report(
    header: Untrusted,
    log: Iterable[tuple[LoggedCommand, Untrusted]],
    other_failures: Sequence[Finding],
) -> Json:
    """`log` pairs each command with what its planner noted, which its row repeats unjudged."""
    limits = Thresholds()
    if isinstance(screen_step_px := header.get("screen_step_px"), int | float):
        limits = Thresholds.for_screen_step(screen_step_px)
    failures: list[Finding] = []
    warnings: list[Finding] = []
    if header.get("runtime_execution_mode") == "force_qpos":
        warnings.append(Finding("force_qpos", None, "joints were placed, not driven by physics"))

    judge, observed, rows, errors = Judge(limits, _locked_right(header)), [], [], []
    for index, (command, notes) in enumerate(log, start=1):
        judgement, evidence = judge.judge(command), command.evidence
        observed.append(command.name)
        failures += judgement.failures
        warnings += judgement.warnings
        row: Json = {"index": index, "command": command.name}
        if isinstance(evidence, BadEvidence):
            errors.append(row | {"error": str(evidence)})
        else:
            row["arm"] = evidence.arm if isinstance(evidence, StepEvidence) else None
            for key in ("planner", "path_steps", "plan_error"):
                row[key] = notes.get(key)
            rows.append(row | judgement.outcomes)

    has_commands = isinstance(header.get("commands"), list)
    expected = [str(name).lower() for name in header["commands"]] if has_commands else observed
    failures = _log_failures(expected, observed) + failures
    warnings += [Finding("recording", None, str(w)) for w in items(header, "recording_warnings")]
    failures += other_failures
    # A faulty recording and a faulty sensor come first, as they cause whatever else fails.
    recording = [Finding("recording", None, str(p)) for p in items(header, "recording_problems")]
    sensors = section(header, "sensor_checks")
    failures = recording + sensor_findings(sensors, "failures") + failures
    warnings = sensor_findings(sensors, "warnings") + warnings
    accuracy_keys = _ACCURACY_KEYS | (
        {"tracking": "tracking_accuracy"} if CONTINUOUS in observed else {}
    )
    state = str(header.get("recording_state") or "finished")
    return {
        "format_version": REPORT_FORMAT_VERSION,
        "mode": "task3_control_trace_contract",
        "recording_state": state,
        "status": status_of(state, valid=not failures),
        "trace_path": None,
        "trace_type": header.get("type"),
        **{key: header.get(key) for key in ("task", "episode_id", "control_mode", "source_type")},
        "summary": {
            "trace_contract_pass": int(not failures),
            "command_order_accuracy": float(all(found.check != "order" for found in failures)),
            **{key: _accuracy(rows, check) for check, key in accuracy_keys.items()},
        },
        "failures": [asdict(failure) for failure in failures],
        "warnings": [asdict(warning) for warning in warnings],
        "not_checked": [asdict(found) for found in sensor_findings(sensors, "not_checked")],
        "order": {
            "expected_commands": expected,
            "observed_commands": observed,
            "command_count": len(observed),
            "expected_command_count": len(expected),
            "command_order_exact": int(expected == observed),
            "command_order_prefix": int(expected[: len(observed)] == observed),
        },
        "thresholds": asdict(limits),
        "video": None,
        "candidate_video": None,
        "video_alignment": None,
        "errors": errors,
        "rows": rows,
    }


def _log_failures(expected: list[str], observed: list[str]) -> list[Finding]:
    failures = [] if observed else [Finding("empty_log", None, "no commands were recorded")]
    for index, (asked, ran) in enumerate(zip_longest(expected, observed), start=1):
        if asked != ran:
            message = f"{asked or 'nothing'} was asked for, but the log has {ran or 'nothing'}"
            return [*failures, Finding("order", index, message)]
    return failures


def _locked_right(header: Untrusted) -> Sequence[float] | None:
    try:
        return numbers(header.get("right_locked_action"), "right_locked_action")
    except BadEvidence:
        return None  # The idle arm is still compared before and after each command.


def _accuracy(rows: list[Json], check: str) -> float | None:
    passes = [row[check]["pass"] for row in rows if row.get(check) and row[check]["applicable"]]
    return sum(passes) / len(passes) if passes else None
