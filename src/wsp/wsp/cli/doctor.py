"""`wsp doctor`"""

import argparse
from typing import Any

from wsp.cli.common import Outcome, add_command, add_parameter_flags, settings_of
from wsp.settings.parameters import PARAMETERS

_FLAGS = (
    "host port bag_root output_root software_render render_timeout "
    "robotwin_root robotwin_python task_config annotation_root episode_id frame_id"
)


def register(commands: Any) -> None:
    """Adds the command and its flags."""
    parser = add_command(commands, "doctor", "Check this machine, and say how to mend it", run)
    add_parameter_flags(parser, (PARAMETERS[name] for name in _FLAGS.split()))


def run(arguments: argparse.Namespace) -> Outcome:
    """Prints a line for each check. The exit status is 1 if any failed."""
    from wsp.workflows.doctor import check_all

    checks = check_all(settings_of(arguments))
    problems = [check.detail for check in checks if not check.ok]
    lines = [f"{'ok  ' if c.ok else 'FAIL'}  {c.name:<11} {c.detail}" for c in checks]
    data = {"checks": [vars(check) for check in checks], "problems": problems}
    return Outcome(data, "\n".join(lines), 1 if problems else 0)
