"""`wsp humanoid`, `wsp humanoid track` and `wsp humanoid sweep`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp import graph
from wsp.cli import common, humanoid_train
from wsp.settings import parameters
from wsp.settings.models import Settings

if TYPE_CHECKING:
    from wsp_humanoid.playthrough import RunReport

_SHARED = ("policy", "skeleton", "motion_from", "motion_to", "jitter", "action_delay", "push")
_PICTURES = ("follow_camera_size", "software_render")


def register(commands: Any) -> None:
    """Adds the command and its subcommands."""
    summary = "Whole-body teleoperation of a humanoid, live in the console"
    parser = common.add_command(commands, "humanoid", summary, _live)
    common.add_parameter_flags(parser, graph.parameters_of(graph.HUMANOID_NODES))
    studies = parser.add_subparsers(title="without the graph", metavar="[COMMAND]")

    parser = common.add_command(studies, "track", "Track one motion, and report the errors", _track)
    parser.add_argument("path", type=Path, metavar="MOTION", help="A BVH file or an npz clip")
    _add_flags(parser, *_SHARED, "delay", "predict", *_PICTURES)
    parser.add_argument("--seed", type=_count(0), default=0, metavar="N", help="(default: 0)")
    parser.add_argument("--bag-root", default=argparse.SUPPRESS, metavar="DIR", help="Record a bag")
    parser.add_argument("--video", type=Path, metavar="FILE", help="Write an MP4")

    summary = "Track motions at several delays and seeds, for a table and a plot"
    parser = common.add_command(studies, "sweep", summary, _sweep)
    parser.add_argument("paths", nargs="+", type=Path, metavar="MOTION", help="Files or folders")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="For the table and the plot"
    )
    _add_flags(parser, *_SHARED)
    parser.add_argument(
        "--delays", default="0,0.25,0.5,0.7,0.9,1.2", metavar="S,S", help="(default: %(default)s)"
    )
    parser.add_argument("--seeds", type=_count(1), default=3, metavar="N", help="(default: 3)")
    parser.add_argument(
        "--predict", action="store_true", help="Make every run again with the predictor"
    )
    humanoid_train.register(studies)


def _add_flags(parser: argparse.ArgumentParser, *names: str) -> None:
    common.add_parameter_flags(parser, parameters.named(names))


def _count(least: int) -> Any:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"use a whole number from {least}, not {text!r}")
        return int(text)

    return parse


def _settings(arguments: argparse.Namespace) -> Settings:
    from wsp_core import extras

    extras.require("humanoid", "onnxruntime", "mink", "scipy", "matplotlib")
    return common.settings_of(arguments, own=["seed"])


def _live(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.supervisor import run_graph

    run_graph(graph.HUMANOID_NODES, _settings(arguments))
    return common.Outcome({"stopped": True}, "")


def _track(arguments: argparse.Namespace) -> common.Outcome:
    settings = _settings(arguments)  # First, as it names a missing extra.
    from wsp.workflows.humanoid.track import track

    record, video = "bag_root" in arguments, arguments.video
    report, bag = track(arguments.path, settings, seed=arguments.seed, record=record, video=video)
    files = {key: str(path) for key, path in (("bag", bag), ("video", video)) if path}
    text = "\n".join([*_describe(report), *files.values()])
    failed = report.fell or not report.frames_used
    return common.Outcome(report.model_dump() | files, text, int(failed))


def _describe(report: "RunReport") -> list[str]:
    verdict = "FELL at" if report.fell else "TRACKED for"
    if not report.frames_used:
        verdict = "NO PLAUSIBLE FRAME (check the units and axes), so it stood for"
    live_rad, received_rad = (
        "-" if error is None else f"{error:.3f} rad"
        for error in (report.joint_error_live, report.joint_error_received)
    )
    skipped = ", ".join(f"{count} for {reason}" for reason, count in report.skipped.items())
    lines = [
        f"{verdict} {report.duration_s:.2f} s",
        f"joint error: {live_rad} against the live reference, {received_rad} against the received",
        f"{report.frames_used} of {report.frames} frames used; skipped {skipped or 'none'}",
        f"physics and policy ran at {report.real_time_factor:.1f} times real time",
    ]
    if fit := report.retargeting:
        lines.append(
            f"retargeting: {fit.position_error_m * 1000:.1f} mm and "
            f"{fit.orientation_error_rad:.3f} rad from its targets, "
            f"in {fit.mean_ms:.1f} ms a frame (99% within {fit.p99_ms:.1f})"
        )
    return lines


def _sweep(arguments: argparse.Namespace) -> common.Outcome:
    settings, out = _settings(arguments), arguments.out.absolute()

    from wsp.workflows.humanoid.sweep import sweep
    from wsp_humanoid.sweep import table

    texts = arguments.delays.replace(",", " ").split() or [""]
    delays_s = sorted({float(parameters.PARAMETERS["delay"].check(text)) for text in texts})
    study = sweep(arguments.paths, settings, delays_s=delays_s, seeds=arguments.seeds, out=out)
    return common.Outcome(study.model_dump() | {"folder": str(out)}, f"{table(study.rows)}\n{out}")
