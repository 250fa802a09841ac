"""`wsp validate`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command, describe_report


def register(commands: Any) -> None:
    parser = add_command(commands, "validate", "Check that each command did what it asked", run)
    parser.add_argument("path", type=Path, help="A bag, a take folder or a trace")


def run(arguments: argparse.Namespace) -> Outcome:
    from wsp_data.export.task3.validation import validate_path

    report = validate_path(arguments.path)
    return Outcome(report, describe_report(report), 1 - report["summary"]["trace_contract_pass"])
