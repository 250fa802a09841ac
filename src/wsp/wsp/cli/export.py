"""`wsp export`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli import export_lerobot
from wsp.cli.audit import add_clean_only_flags
from wsp.cli.common import Outcome, add_command, add_group, add_parameter_flags, settings_of
from wsp.cli.quality import add_flagged_flags
from wsp.cli.render import add_drawing_flags, checked_size
from wsp.cli.running import add_runner_flags, runner_options
from wsp.cli.validate import describe
from wsp.settings.parameters import named


def register(commands: Any) -> None:
    """Adds `wsp export`, with a subcommand for each format."""
    formats = add_group(commands, "export", "Turn bags into another format", "format")
    parser = add_command(
        formats, "task3", "WorldSimProbe take folders and references.jsonl", _run_task3
    )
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
    add_flagged_flags(parser)
    add_clean_only_flags(parser)
    add_drawing_flags(parser)
    add_runner_flags(parser)
    export_lerobot.register(formats)
    summary = "Exported takes as a world model's inputs, apart from their reference videos"
    parser = add_command(formats, "inputs", summary, _run_inputs)
    add_parameter_flags(parser, named(["bag_root"]))
    parser.add_argument("takes", nargs="+", type=Path, metavar="TAKE", help="Or a folder of them")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="The folder to add to"
    )


def _run_inputs(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.exporting import ExportNote, log_notes
    from wsp_data.export.task3.inputs import export_inputs

    done = export_inputs(arguments.takes, arguments.out, [Path(settings_of(arguments).bag_root)])
    data: dict[str, Any] = {"inputs": done.names}
    for key in ("skipped", "removed", "warnings"):
        data[key] = [{"take": name, "message": message} for name, message in getattr(done, key)]
        log_notes(**{key.removesuffix("s"): [ExportNote(*note) for note in getattr(done, key)]})
    return Outcome(data, f"{len(done.names)} inputs in {arguments.out}", int(not done.names))


def _run_task3(arguments: argparse.Namespace) -> Outcome:
    from wsp.settings.configuration import audit_thresholds
    from wsp.workflows.task3_export import TASK3_ASPECTS, Task3Options, export_task3
    from wsp_core.looks import Randomization
    from wsp_core.quality.records import flag_names
    from wsp_data.export.task3.report import typed_report

    options = Task3Options(
        settings_of(arguments),
        audit_thresholds(arguments.audit_config),
        allow_scripted=arguments.allow_scripted,
        clean_only=arguments.clean_only,
        masks=arguments.masks,
        draw_again="render_preset" in arguments,
        size=checked_size(arguments),
        randomization=Randomization.of(arguments.randomize, arguments.look_seed, TASK3_ASPECTS),
        runner=runner_options(arguments),
        skip_flagged=flag_names(arguments.skip_flagged),
        skip_copies=arguments.skip_copies,
    )
    result, lines = export_task3(arguments.bags, arguments.out, options), []
    for take in result.takes:
        note = " (already exported, left as it is)" if take.existed else ""
        lines += [f"{take.folder}{note}", describe(typed_report(take.report, take.folder))]
    data = {
        "takes": [str(take.folder) for take in result.takes],
        "invalid": [str(take.folder) for take in result.takes if not take.valid],
        "skipped": [{"bag": note.source, "message": note.message} for note in result.skipped],
        "errors": [{"bag": note.source, "message": note.message} for note in result.errors],
        "warnings": [{"take": note.source, "message": note.message} for note in result.warnings],
        "removed": [{"take": note.source, "message": note.message} for note in result.removed],
    }
    status = 2 if result.errors else 1 if data["invalid"] or not result.takes else 0
    return Outcome(data, "\n".join(lines), status)
