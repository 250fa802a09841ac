"""`wsp validate`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli.common import Outcome, add_command

if TYPE_CHECKING:
    from wsp_data.sources.protocols import ValidationReport

_MOST_FINDINGS = 20
_VERDICTS = {
    "passed": "PASS",
    "failed": "FAIL",
    "interrupted": "INTERRUPTED",
    "recording": "RECORDING",
}


def register(commands: Any) -> None:
    """Adds `wsp validate`."""
    parser = add_command(commands, "validate", "Check that each command did what it asked", _run)
    parser.add_argument("path", type=Path, help="A bag, a take folder or a trace")
    parser.add_argument("--mapping", type=Path, metavar="FILE", help="The topics of a foreign bag")


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.checking import validate

    report = validate(arguments.path, arguments.mapping)
    return Outcome(report.as_json(), describe(report), int(not report.passed))


def describe(report: "ValidationReport") -> str:
    """The verdict, a line for each of the first findings, and what could not be checked."""
    lines = [
        f"{_VERDICTS[report.status]}: {report.checked}, "
        f"{len(report.failures)} failures, {len(report.warnings)} warnings"
    ]
    findings = [("failure", f) for f in report.failures] + [("warning", w) for w in report.warnings]
    for kind, finding in findings[:_MOST_FINDINGS]:
        where = f" at command {finding.index}" if finding.index else ""
        lines.append(f"  {kind}{where}, {finding.check}: {finding.message}")
    if len(findings) > _MOST_FINDINGS:
        lines.append(f"  and {len(findings) - _MOST_FINDINGS} more: see --json")
    unchecked = dict.fromkeys(finding.message for finding in report.not_checked)
    lines += [f"  not checked: {message}" for message in unchecked]
    return "\n".join(lines)
