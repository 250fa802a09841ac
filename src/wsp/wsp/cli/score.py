"""`wsp score`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli.common import Outcome, add_command
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp_data.scoring.flow import Flow
    from wsp_data.scoring.pair import Scored

NOTE = "a local estimate: the official score uses RobotSeg masks, DPFlow and hidden references"


def register(commands: Any) -> None:
    parser = add_command(commands, "score", "Task 3's flow score, for a pair or a submission", run)
    parser.add_argument("--reference", type=Path, metavar="VIDEO")
    parser.add_argument("--candidate", type=Path, metavar="VIDEO")
    parser.add_argument("--references", type=Path, metavar="JSONL", help="In place of a pair")
    parser.add_argument("--submission", type=Path, metavar="JSONL")
    for kind in ("reference", "submission"):
        parser.add_argument(
            f"--{kind}-root", type=Path, metavar="DIR", help="(default: that file's folder)"
        )
    parser.add_argument(
        "--masks", help="FILE.npz, a folder of them, or full (default: the export's)"
    )
    parser.add_argument("--flow", choices=("farneback", "dpflow"), default="farneback")
    parser.add_argument("--dpflow-checkpoint", type=Path, metavar="FILE")
    parser.add_argument("--picture", type=Path, help="Where flows disagree: a PNG, or a folder")


def run(arguments: argparse.Namespace) -> Outcome:
    from wsp_data.scoring.flow import dpflow, farneback

    is_pair = arguments.reference and arguments.candidate
    if bool(is_pair) == bool(arguments.references and arguments.submission):
        raise WspError("give --reference and --candidate, or --references and --submission")
    flow = dpflow(arguments.dpflow_checkpoint) if arguments.flow == "dpflow" else farneback
    found, lines = (_pair if is_pair else _submission)(arguments, flow)
    total = (
        "none, as the videos are too short" if found["score"] is None else f"{found['score']:.2f}"
    )
    lines += [f"score: {total} ({arguments.flow})", f"This is {NOTE}."]
    failed = any("error" in row for row in found.get("rows", ()))
    return Outcome(found | {"flow": arguments.flow, "note": NOTE}, "\n".join(lines), int(failed))


def _save(scored: "Scored", path: Path) -> None:
    if scored.picture:
        path.parent.mkdir(parents=True, exist_ok=True)
        scored.picture.save(path, "PNG")


def _pair(arguments: argparse.Namespace, flow: "Flow") -> tuple[dict[str, Any], list[str]]:
    from wsp_data.scoring.pair import score_pair
    from wsp_data.scoring.submission import masks_name

    folder = arguments.reference.resolve().parent
    masks = Path(arguments.masks or folder.with_name(masks_name(folder.name)))
    if not arguments.masks and not masks.is_file():
        raise WspError("this reference has no masks: pass --masks FILE.npz, or --masks full")
    scored = score_pair(
        arguments.reference, arguments.candidate, None if arguments.masks == "full" else masks, flow
    )
    if arguments.picture:
        _save(scored, arguments.picture)
    lines = [
        f"{w['start_sec']:6.1f} to {w['end_sec']:5.1f} s  {w['score']:6.2f}" for w in scored.windows
    ]
    return {"score": scored.score, "windows": scored.windows}, lines


def _submission(arguments: argparse.Namespace, flow: "Flow") -> tuple[dict[str, Any], list[str]]:
    from wsp.progress import progress
    from wsp_data.scoring.submission import plan_jobs, score_jobs

    def keep(name: str, scored: "Scored") -> None:
        if arguments.picture:
            _save(scored, arguments.picture / f"{name.replace('/', '_')}.png")

    roots = (
        arguments.reference_root or arguments.references.parent,
        arguments.submission_root or arguments.submission.parent,
    )
    jobs = plan_jobs(arguments.references, arguments.submission, roots, arguments.masks)
    found = score_jobs(progress(jobs, len(jobs), "row"), flow, keep)
    lines = [f"{row['sample_id']}: {row['error']}" for row in found["rows"] if "error" in row]
    lines += [
        f"{name}: {g['score']:.2f} over {g['rows']} rows" for name, g in found["by_source"].items()
    ]
    return found, lines
