"""`wsp inspect`"""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command
from wsp_core.errors import WspError


def register(commands: Any) -> None:
    parser = add_command(
        commands, "inspect", "Summarise a bag, episode or dataset, and list its problems", run
    )
    parser.add_argument(
        "path", type=Path, help="A rosbag2 bag, an HDF5 episode or a LeRobot dataset"
    )


def run(arguments: argparse.Namespace) -> Outcome:
    summary = _summarise(arguments.path)
    return Outcome(summary, "\n".join(_lines(summary)), 1 if summary["problems"] else 0)


def _summarise(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise WspError(f"{path} does not exist: check the path")
    if path.suffix.lower() in (".hdf5", ".h5"):
        from wsp_data.episodes.summary import summarise_episode

        return summarise_episode(path)
    if (path / "meta" / "info.json").is_file():
        from wsp_data.sources.lerobot_dataset import StoredDataset

        return StoredDataset(path).summary()
    from wsp.kinds import open_other_take
    from wsp_data.bags.reader import is_bag
    from wsp_data.bags.summary import summarise_bag

    if is_bag(path):
        summary = summarise_bag(path)
        if other := open_other_take(path):
            problems = summary.pop("problems")
            summary |= other.summary()
            summary["problems"] = list(dict.fromkeys([*problems, *summary["problems"]]))
        return summary
    raise WspError(f"{path} is no bag, episode or dataset: give its own folder, or an HDF5 file")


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
