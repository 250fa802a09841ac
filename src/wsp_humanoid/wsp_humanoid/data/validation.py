"""Whether a humanoid's take is fit to learn from."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsp_core.clock import TICK_S
from wsp_core.validation.judge import Finding
from wsp_data.export.task3.report import sensors_report
from wsp_data.sources.protocols import ValidationReport
from wsp_humanoid.data.sensors import check_humanoid_sensors
from wsp_humanoid.data.take import HumanoidTake


def validate_humanoid_take(take: HumanoidTake, path: Path) -> ValidationReport:
    """It fails for missing messages, a faulty sensor, a fall, no tracking or a wrong summary.

    The report has the keys of an arm's report. Those that are about commands are empty.
    """
    last, score = take.steps[-1], take.score()
    failures = [Finding("recording", None, problem) for problem in take.problems()]
    if last.mode == "fallen":
        failures.append(Finding("fall", None, f"the robot fell at {last.tick * TICK_S:.2f} s"))
    if score["joint_error_received"] is None:
        failures.append(Finding("empty_log", None, "no reference reached the policy"))
    if not take.gaps():  # With steps missing, the figures could not agree.
        failures += [Finding("closing", None, problem) for problem in _wrong_claims(take)]
    skipped = f"{last.frames_skipped} reference frames were skipped as implausible"
    warnings = [Finding("reference", None, skipped)] if last.frames_skipped else []
    report = sensors_report(check_humanoid_sensors(take), path, f"{len(take.steps) - 1} steps")
    failures, warnings = report.failures + failures, report.warnings + warnings
    summary = report.details["summary"] | {"trace_contract_pass": int(not failures)} | score
    own = {"mode": "humanoid_tracking", "source_type": take.source_type, "summary": summary}
    return replace(report, failures=failures, warnings=warnings, details=report.details | own)


def _wrong_claims(take: HumanoidTake) -> Iterator[str]:
    found: dict[str, Any] = take.score() | {"human": take.steps[-1].human}
    for name, claimed in take.end.model_dump(include=set(found)).items() if take.end else ():
        actual = found[name]
        are_floats = isinstance(claimed, float) and isinstance(actual, float)
        if not (math.isclose(claimed, actual) if are_floats else claimed == actual):
            yield f"the closing message gives {name} as {claimed}, but the steps give {actual}"
