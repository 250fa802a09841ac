"""`wsp quality`, and the flags by which an export uses it."""

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli.common import Outcome, add_command, table
from wsp_core.errors import WspError
from wsp_core.io.words import counted

if TYPE_CHECKING:
    from wsp.workflows.assessing import QualityReport

_QUANTILES = ("min", "q25", "median", "q75", "max")


def register(commands: Any) -> None:
    """Adds the command and its flags to the parser's `commands`."""
    summary = "Say which takes or episodes are poor to learn from, and why"
    parser = add_command(commands, "quality", summary, _run)
    kinds = "Bags, episodes, LeRobot datasets, or folders of them"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=kinds)
    parser.add_argument("--mapping", type=Path, metavar="FILE", help="The topics of a foreign bag")
    parser.add_argument(
        "--write-queue",
        type=Path,
        metavar="FILE",
        help="Write the scenes to record next, for wsp teleop --queue",
    )


def add_flagged_flags(parser: argparse.ArgumentParser) -> None:
    """For an export."""
    parser.add_argument(
        "--skip-flagged",
        nargs="?",
        const="all",
        default="",
        metavar="FLAGS",
        help="Leave out what wsp quality flags, or only for these flags, with commas",
    )
    parser.add_argument(
        "--skip-copies", action="store_true", help="Leave out a take that it has under another id"
    )


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.api import quality
    from wsp_core.io.files import write_whole
    from wsp_core.quality.summary import queue_text

    if (queue := arguments.write_queue) and (queue.is_dir() or not queue.parent.is_dir()):
        raise WspError(f"cannot write the queue to {queue}: name a file in a folder that exists")
    report = quality(arguments.paths, mapping=arguments.mapping)
    lines = list(_lines(report))
    if scenes := sum(len(task["next"]) for task in report.summary["coverage"]):
        advice = "pass --write-queue FILE"
        if queue:
            advice = f"wsp teleop --queue {shlex.quote(str(queue))}"
        lines.append(f"To record the {counted(scenes, 'scene')} that would fill them: {advice}")
    elif queue:
        lines.append(f"No scene is known to be missing, so {queue} names none")
    if queue:
        write_whole(queue, queue_text(report.summary))
    text = "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return Outcome(report.as_json(), text)


def _lines(report: "QualityReport") -> Iterator[str]:
    summary, unknown = report.summary, dict[str, int]()
    for episode in report.episodes:
        for text in episode.not_checked:
            unknown[text] = unknown.get(text, 0) + 1
        if episode.flags or episode.valid is False:
            yield episode.id + " (it fails wsp validate)" * (episode.valid is False)
            yield from (f"  {flag.name}: {flag.message}" for flag in episode.flags)
    counts = ", ".join(f"{count} {name}" for name, count in summary["flags"].items())
    yield f"{summary['flagged']} of {summary['episodes']} flagged" + (counts and f": {counts}")
    if report.errors:
        yield f"{len(report.errors)} more could not be read"
    yield ""
    rows = (
        (name, spread["episodes"], *(f"{spread[key]:.3g}" for key in _QUANTILES))
        for name, spread in summary["measures"].items()
    )
    yield from table([("measure", "episodes", *_QUANTILES), *rows]).split("\n")
    commonest = sorted(unknown.items(), key=lambda item: -item[1])
    yield from (
        ("", *(f"not checked in {n}: {text}" for text, n in commonest[:5])) if unknown else ()
    )
    if commonest[5:]:
        yield f"--json has {len(commonest[5:])} more that were not checked"
    yield from ("",) if summary["coverage"] else ()
    for task in summary["coverage"]:
        evenness = (
            "" if task["evenness"] is None else f", with an evenness of {task['evenness']:.2f}"
        )
        usable, total = task["episodes"], task["episodes"] + task["uncounted"]
        yield (
            f"{task['task']}: its {usable} usable of {total} episodes"
            f" fill {task['filled']} of {task['bins']} bins of start poses{evenness}"
        )
