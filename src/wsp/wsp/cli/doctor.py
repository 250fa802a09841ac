"""`wsp doctor`"""

import argparse
from typing import Any

from wsp.cli.common import Outcome, add_command, add_parameter_flags, settings_of
from wsp.settings.parameters import PARAMETERS

_FLAGS = (
    "host port bag_root output_root software_render render_timeout "
    "robotwin_root robotwin_python task_config annotation_root episode_id frame_id "
    "robot discovery_range discovery_timeout"
)


def register(commands: Any) -> None:
    """Adds the command and its flags."""
    summary = "Check this machine and a running robot, and say how to mend them"
    parser = add_command(commands, "doctor", summary, run)
    add_parameter_flags(parser, (PARAMETERS[name] for name in _FLAGS.split()))


def run(arguments: argparse.Namespace) -> Outcome:
    """Prints a line for each check. The exit status is 1 if any failed."""
    from wsp.workflows.doctor import check_all

    checks = check_all(settings := settings_of(arguments))
    if settings.robot and checks[0].ok:  # The first says whether ROS works.
        from wsp.ros.hardware.doctor import check_robot

        checks += check_robot(settings)
    problems = [check.detail for check in checks if not check.ok]
    lines = [f"{'ok  ' if c.ok else 'FAIL'}  {c.name:<11} {c.detail}" for c in checks]
    data = {"checks": [vars(check) for check in checks], "problems": problems}
    return Outcome(data, "\n".join(lines), 1 if problems else 0)
