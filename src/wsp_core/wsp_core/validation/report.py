"""The Task 3 validation report of a whole trace."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from wsp_core.control.commands import CONTINUOUS
from wsp_core.validation.evidence import BadEvidence, Entry, numbers
from wsp_core.validation.judge import Finding, Judge
from wsp_core.validation.thresholds import Thresholds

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


def validate_trace(trace: Entry, other_failures: Sequence[Finding] = ()) -> dict[str, Any]:
    """`other_failures` are what the caller found in the files around the trace."""
    log = [item if isinstance(item, dict) else {} for item in _list(trace, "command_log")]
    observed = [str(entry.get("command")).lower() for entry in log]
    has_commands = isinstance(trace.get("commands"), list)
    expected = [str(name).lower() for name in trace["commands"]] if has_commands else observed

    failures: list[Finding] = []
    warnings: list[Finding] = []
    if not log:
        failures.append(Finding("empty_log", None, "no commands were recorded"))
    for index, (asked, ran) in enumerate(zip_longest(expected, observed), start=1):
        if asked != ran:
            message = f"{asked or 'nothing'} was asked for, but the log has {ran or 'nothing'}"
            failures.append(Finding("order", index, message))
            break
    if trace.get("runtime_execution_mode") == "force_qpos":
        warnings.append(Finding("force_qpos", None, "joints were placed, not driven by physics"))

    limits = Thresholds()
    if isinstance(screen_step_px := trace.get("screen_step_px"), int | float):
        limits = Thresholds.for_screen_step(screen_step_px)
    # Every trace with a format version is ours, and ours always have measurements.
    judge = Judge(limits, needs_measured="format_version" in trace, locked_right=_locked(trace))
    rows, errors = [], []
    for entry, name in zip(log, observed, strict=True):
        judgement = judge.judge(entry)
        failures += judgement.failures
        warnings += judgement.warnings
        if judgement.row is None:
            cause = judgement.failures[-1]
            errors.append({"index": cause.index, "command": name, "error": cause.message})
        else:
            rows.append(judgement.row)

    failures += [Finding("recording", None, str(p)) for p in _list(trace, "recording_problems")]
    warnings += [Finding("recording", None, str(w)) for w in _list(trace, "recording_warnings")]
    failures += other_failures
    in_order = not any(failure.check == "order" for failure in failures)
    return {
        "format_version": REPORT_FORMAT_VERSION,
        "mode": "task3_control_trace_contract",
        "trace_path": None,
        "trace_type": trace.get("type"),
        **{key: trace.get(key) for key in ("task", "episode_id", "control_mode", "source_type")},
        "summary": {
            "trace_contract_pass": int(not failures),
            "command_order_accuracy": float(in_order),
            **{key: _accuracy(rows, check) for check, key in _ACCURACY_KEYS.items()},
            **(
                {"tracking_accuracy": _accuracy(rows, "tracking")} if CONTINUOUS in observed else {}
            ),
        },
        "failures": [asdict(failure) for failure in failures],
        "warnings": [asdict(warning) for warning in warnings],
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


def _list(trace: Entry, key: str) -> list[Any]:
    value = trace.get(key)
    return value if isinstance(value, list) else []


def _locked(trace: Entry) -> Sequence[float] | None:
    try:
        return numbers(trace.get("right_locked_action"), "right_locked_action")
    except BadEvidence:
        return None  # The idle arm is still compared before and after each command.


def _accuracy(rows: list[dict[str, Any]], check: str) -> float | None:
    passes = [row[check]["pass"] for row in rows if row.get(check) and row[check]["applicable"]]
    return sum(passes) / len(passes) if passes else None
