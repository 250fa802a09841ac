"""`wsp robot init`"""

import argparse
import shlex
from pathlib import Path
from typing import Any

from wsp.cli import common
from wsp.settings import parameters


def register(commands: Any) -> None:
    """Adds the command and its subcommand."""
    actions = common.add_group(commands, "robot", "Set up a real robot", "command")
    parser = common.add_command(actions, "init", "Draft a config from the running robot", _init)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="A new YAML file")
    common.add_parameter_flags(parser, parameters.named(["discovery_range", "discovery_timeout"]))


def _init(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.settings.discovery import limit_discovery
    from wsp.settings.installation import check_ros
    from wsp.workflows.robot_draft import check_unused, write_draft

    settings, out = common.settings_of(arguments), arguments.out.expanduser()
    check_unused(out)
    check_ros()
    limit_discovery(settings)
    from wsp.ros.hardware.survey import onlooker, survey

    with onlooker("wsp_robot_init", settings) as connection:
        edits = write_draft(survey(connection), out)
    lines = [f"Wrote {out}. Edit this in it:", *(f"  {line}" for line in edits)]
    lines.append(f"Then run: wsp doctor --robot {shlex.quote(str(out))}")
    return common.Outcome({"config": str(out), "edits": edits}, "\n".join(lines))
