"""`wsp export`"""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli import export_lerobot
from wsp.cli.audit import add_clean_only_flags
from wsp.cli.common import Outcome, add_command, describe_report
from wsp.cli.render import add_studio_flags, open_studio
from wsp.cli.running import add_runner_flags, open_runner
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp_data.export.task3.export import Exported


def register(commands: Any) -> None:
    export = commands.add_parser("export", help="Turn bags into another format")
    formats = export.add_subparsers(title="formats", metavar="FORMAT", required=True)
    parser = add_command(formats, "task3", "WorldSimProbe take folders and references.jsonl", run)
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG", help="Bags of takes")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="The folder to add to"
    )
    parser.add_argument(
        "--allow-scripted", action="store_true", help="Export scripted takes, labelled so"
    )
    parser.add_argument(
        "--masks", action="store_true", help="Also write robot masks, for wsp score"
    )
    add_clean_only_flags(parser)
    add_studio_flags(parser)
    add_runner_flags(parser)
    export_lerobot.register(formats)
    summary = "Exported takes as a world model's inputs, apart from their reference videos"
    parser = add_command(formats, "inputs", summary, run_inputs)
    parser.add_argument("takes", nargs="+", type=Path, metavar="TAKE", help="Or a folder of them")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="The folder to add to"
    )


def run_inputs(arguments: argparse.Namespace) -> Outcome:
    from wsp_data.export.task3.inputs import export_inputs

    names = export_inputs(arguments.takes, arguments.out)
    return Outcome({"inputs": names}, f"{len(names)} inputs in {arguments.out}", int(not names))


def _write_masks(bag: Path, folder: Path, arguments: argparse.Namespace) -> None:
    """Beside the take's folder, which never changes."""
    from wsp_data.bags.folders import latest
    from wsp_data.bags.take import load_take
    from wsp_data.scoring.submission import masks_name

    if not (path := folder.with_name(masks_name(folder.name))).exists():
        take = load_take(latest(bag))
        camera = take.info.robot.cameras[0]
        size = arguments.size or f"{camera.width_px}x{camera.height_px}"
        open_studio(take, argparse.Namespace(**vars(arguments) | {"size": size}), []).write_masks(
            path
        )


def _export(
    arguments: argparse.Namespace, options: dict[str, Any], bag: Path
) -> "Exported | WspError":
    """The error is returned, as one bad bag does not hold up the rest."""
    from wsp_data.export.task3.export import export_take

    if arguments.size or "render_preset" in arguments:
        options = options | {"film": lambda take: open_studio(take, arguments, []).footage()}
    try:
        exported = export_take(bag, arguments.out, **options)
        if arguments.masks:
            _write_masks(bag, exported.folder, arguments)
    except WspError as error:
        return error
    return exported


def run(arguments: argparse.Namespace) -> Outcome:
    from wsp.settings.configuration import audit_thresholds
    from wsp_data.export.task3.export import NotClean

    options = {
        "allow_scripted": arguments.allow_scripted,
        "clean_only": arguments.clean_only,
        "thresholds": audit_thresholds(arguments.audit_config),
    }
    with open_runner(arguments, arguments.out) as runner:
        results = list(runner.map(partial(_export, arguments, options), arguments.bags, "take"))
    takes: list[Exported] = []
    errors: list[dict[str, str]] = []
    skipped: list[dict[str, str]] = []
    lines = []
    for bag, exported in zip(arguments.bags, results, strict=True):
        if isinstance(exported, WspError):
            is_skipped = isinstance(exported, NotClean)
            print(f"wsp: {'skipped: ' * is_skipped}{exported}", file=sys.stderr)
            (skipped if is_skipped else errors).append({"bag": str(bag), "message": str(exported)})
            continue
        if any(take.folder == exported.folder for take in takes):
            continue  # A crashed bag and its recovered copy are one take.
        takes.append(exported)
        note = " (already exported, left as it is)" if exported.existed else ""
        lines.append(f"{exported.folder}{note}\n{describe_report(exported.report)}")
    invalid = [str(take.folder) for take in takes if not take.valid]
    data = {
        "takes": [str(take.folder) for take in takes],
        "invalid": invalid,
        "skipped": skipped,
        "errors": errors,
    }
    return Outcome(data, "\n".join(lines), 2 if errors else 1 if invalid or not takes else 0)
