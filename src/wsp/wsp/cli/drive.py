"""`wsp drive`"""

import argparse
from pathlib import Path
from typing import Any

from wsp import graph, parameters
from wsp.cli import common


def register(commands: Any) -> None:
    summary = "Record a scripted take, through the same graph with no browser"
    parser = common.add_command(commands, "drive", summary, run)
    parser.add_argument("script", type=Path, help="One ARM COMMAND [SCALE] a line")
    take = [parameters.PARAMETERS[name] for name in ("episode_id", "frame_id", "operator_name")]
    common.add_parameter_flags(parser, [*take, *parameters.of_nodes(*graph.HEADLESS_NODES)])


def run(arguments: argparse.Namespace) -> common.Outcome:
    import asyncio

    from wsp.supervisor import supervise
    from wsp_core.script import parse_script
    from wsp_core.text import read_text

    values = common.parameter_values(arguments)
    script = parse_script(read_text(arguments.script), ("left", "right"), str(arguments.script))

    async def work(namespace: str) -> Path:
        from wsp.driving import drive

        return await drive(
            namespace,
            script,
            episode_id=str(values["episode_id"]),
            frame_id=int(values["frame_id"]),
            operator_name=str(values["operator_name"]),
        )

    bag = asyncio.run(supervise(graph.describe(graph.HEADLESS_NODES, values), work))
    if bag is None:
        raise KeyboardInterrupt
    return _summarise(bag)


def _summarise(bag: Path) -> common.Outcome:
    from wsp_core.validation.report import validate_trace
    from wsp_data.bags.take import load_take
    from wsp_data.task3.trace import build_trace

    take = load_take(bag)
    report, tally = validate_trace(build_trace(take)), take.tally
    valid = bool(report["summary"]["trace_contract_pass"])
    data = {
        "bag": str(bag),
        "commands": tally.commands,
        "refused": tally.refused,
        "success": tally.success,
        "valid": valid,
        "failures": report["failures"],
        "warnings": report["warnings"],
    }
    task = {True: "succeeded", False: "not done", None: "not judged"}[tally.success]
    text = f"{common.describe_report(report)}\n{tally.refused} refused, task {task}\n{bag}"
    return common.Outcome(data, text, 0 if valid else 1)
