"""`wsp score`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command, add_world_flags, settings_of
from wsp.cli.running import add_runner_flags, runner_options
from wsp_core.errors import WspError

_NOTE = "a local estimate: the official score uses RobotSeg masks, DPFlow and hidden references"
_WINDOW_LINE = "{start_sec:6.1f} to {end_sec:5.1f} s  {score:6.2f}"
_SOURCE_LINE = "{}: {score:.2f} over {rows} rows"


def register(commands: Any) -> None:
    """Add `wsp score` to the command line."""
    parser = add_command(
        commands, "score", "Task 3's flow score, for a take, a pair or a submission", _run
    )
    parser.add_argument(
        "bag", nargs="?", type=Path, metavar="BAG", help="A take with a world model's predictions"
    )
    parser.add_argument("--reference", type=Path, metavar="VIDEO", help="The true video")
    parser.add_argument("--candidate", type=Path, metavar="VIDEO", help="The model's video")
    parser.add_argument("--references", type=Path, metavar="JSONL", help="In place of a pair")
    parser.add_argument(
        "--submission",
        type=Path,
        metavar="JSONL",
        help="In place of a pair, a row for each candidate",
    )
    for kind in ("reference", "submission"):
        parser.add_argument(
            f"--{kind}-root", type=Path, metavar="DIR", help="(default: that file's folder)"
        )
    parser.add_argument(
        "--masks", help="FILE.npz, a folder of them, or full (default: the export's)"
    )
    parser.add_argument(
        "--flow",
        choices=("farneback", "dpflow"),
        default="farneback",
        help="Optical flow (default: farneback)",
    )
    parser.add_argument("--dpflow-checkpoint", type=Path, metavar="FILE", help="Weights for dpflow")
    parser.add_argument("--picture", type=Path, help="Where flows disagree: a PNG, or a folder")
    add_runner_flags(parser)
    add_world_flags(parser)


def _total(score: float | None) -> str:
    return "none, as the videos are too short" if score is None else f"{score:.2f}"


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.scoring import (
        ScoreOptions,
        score_predictions,
        score_submission,
        score_videos,
    )

    pair = (arguments.reference, arguments.candidate)
    lists = (arguments.references, arguments.submission)
    if all(pair) + all(lists) + bool(arguments.bag) != 1:
        raise WspError("give --reference and --candidate, --references and --submission, or a bag")
    flow, errors = arguments.flow, []
    options = ScoreOptions(arguments.masks, flow, arguments.dpflow_checkpoint, arguments.picture)
    data: dict[str, Any]
    if arguments.bag:
        scores = score_predictions(arguments.bag, settings_of(arguments), options)
        models = {name: {"score": s.score, "windows": s.windows} for name, s in scores.items()}
        lines = [f"{name}: {_total(found.score)} ({flow})" for name, found in scores.items()]
        text = "\n".join([*lines, f"This is {_NOTE}."])
        return Outcome({"models": models, "flow": flow, "note": _NOTE}, text)
    if all(pair):
        scored = score_videos(*pair, options)
        data = {"score": scored.score, "windows": scored.windows}
        lines = [_WINDOW_LINE.format(**window) for window in scored.windows]
    else:
        roots = (arguments.reference_root, arguments.submission_root)
        found = score_submission(*lists, options, runner_options(arguments), roots)
        data = vars(found)
        errors = [f"{row['sample_id']}: {row['error']}" for row in found.rows if "error" in row]
        lines = [_SOURCE_LINE.format(name, **group) for name, group in found.by_source.items()]
    total = _total(data["score"])
    text = "\n".join([*errors, *lines, f"score: {total} ({flow})", f"This is {_NOTE}."])
    return Outcome(data | {"flow": flow, "note": _NOTE}, text, 1 if errors else 0)
