"""`wsp inspect`"""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command
from wsp_core.errors import WspError


def register(commands: Any) -> None:
    parser = add_command(commands, "inspect", "Summarise a file, and list its problems", run)
    parser.add_argument("path", type=Path, help="A RoboTwin episode's HDF5 file")


def run(arguments: argparse.Namespace) -> Outcome:
    summary = _summarise(arguments.path)
    return Outcome(summary, "\n".join(_lines(summary)), 1 if summary["problems"] else 0)


def _summarise(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise WspError(f"{path} does not exist: check the path")
    if path.suffix.lower() in (".hdf5", ".h5"):
        from wsp_data.episodes.summary import summarise_episode

        return summarise_episode(path)
    raise WspError(f"{path} is not an episode: give a RoboTwin HDF5 file")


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
