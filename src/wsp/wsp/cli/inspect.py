"""`wsp inspect`"""

import argparse
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command


def register(commands: Any) -> None:
    """Adds `wsp inspect`."""
    parser = add_command(
        commands, "inspect", "Summarise a bag, episode or dataset, and list its problems", _run
    )
    parser.add_argument(
        "path", type=Path, help="A rosbag2 bag, an HDF5 episode or a LeRobot dataset"
    )
    parser.add_argument(
        "--write-mapping", type=Path, metavar="FILE", help="Save a foreign bag's draft mapping"
    )


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.checking import inspect, write_mapping

    summary, out = inspect(arguments.path), arguments.write_mapping
    lines = list(_lines({key: value for key, value in summary.items() if key != "mapping"}))
    if out:
        write_mapping(summary, out)
        bag, file = (shlex.quote(str(path)) for path in (arguments.path, out))
        lines.append(f"Wrote {out}. Look it over, and then run:")
        lines.append(f"  wsp export lerobot {bag} --mapping {file} --out DIR")
    elif draft := summary.get("mapping"):
        lines.append("mapping: a draft, which --write-mapping FILE saves")
        lines += [f"  {line}" for line in draft.splitlines()]
    return Outcome(summary, "\n".join(lines), 1 if summary["problems"] else 0)


def _lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for key, value in summary.items():
        if isinstance(value, list):
            yield f"{key}: {len(value) or 'none'}"
            yield from (f"  {_words(item)}" for item in value)
        else:
            yield f"{key}: {_words(value)}"


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(str(v) if k == "name" else f"{k} {v}" for k, v in value.items())
    return str(value)
