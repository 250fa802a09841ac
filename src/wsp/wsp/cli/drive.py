"""`wsp drive`"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsp import graph
from wsp.cli import common
from wsp.cli.validate import describe
from wsp.settings import parameters
from wsp.settings.models import DEFAULT_EPISODE_ID
from wsp_core.errors import WspError


def register(commands: Any) -> None:
    """Adds the command."""
    summary = "Record a scripted take, through the same graph with no browser"
    parser = common.add_command(commands, "drive", summary, _run)
    parser.add_argument("script", type=Path, help="One ARM COMMAND [SCALE] a line")
    take = parameters.named(["episode_id", "seed", "frame_id", "operator_name"])
    common.add_parameter_flags(parser, [*take, *graph.parameters_of(graph.HEADLESS_NODES)])


def _run(arguments: argparse.Namespace) -> common.Outcome:
    import asyncio

    from wsp.settings.configuration import read_robot_config, robot_choice, with_first_episode
    from wsp.supervisor import supervise
    from wsp_core.episodes import episode_id
    from wsp_core.inputs.script import parse_script
    from wsp_core.io.text import read_text
    from wsp_sim.robots import find_robot

    settings = common.settings_of(arguments)
    if "policy" in arguments:
        raise WspError("here the script drives: for a policy, use wsp eval or wsp teleop")
    settings, arms = replace(settings, policy=""), ["left", "right"]
    if settings.embodiment:
        arms = [simulated.arm.name for simulated in find_robot(settings.embodiment).arms]
    if settings.robot:
        robot = read_robot_config(robot_choice(settings.robot)[0])
        arms = list(robot.arms)
        if "episode_id" not in arguments and settings.episode_id == DEFAULT_EPISODE_ID:
            settings = replace(settings, episode_id=episode_id(next(iter(robot.tasks)), 0))
    settings = with_first_episode(settings)
    script = parse_script(read_text(arguments.script), arms, str(arguments.script))

    async def work(namespace: str) -> Path:
        from wsp.ros.driving import drive

        return await drive(namespace, script, settings)

    bag = asyncio.run(supervise(graph.HEADLESS_NODES, settings, work))
    if bag is None:
        raise KeyboardInterrupt
    return _summarise(bag)


def _summarise(bag: Path) -> common.Outcome:
    from wsp_data.bags.take import load_take
    from wsp_data.export.task3.report import typed_report, validate_take

    take = load_take(bag)
    report, tally = typed_report(validate_take(take), bag), take.tally
    data = {
        "bag": str(bag),
        "commands": tally.commands,
        "refused": tally.refused,
        "success": tally.success,
        "valid": report.passed,
        **{key: report.as_json()[key] for key in ("failures", "warnings")},
    }
    task = {True: "succeeded", False: "not done", None: "not judged"}[tally.success]
    text = f"{describe(report)}\n{tally.refused} refused, task {task}\n{bag}"
    return common.Outcome(data, text, int(not report.passed))
