"""`wsp export lerobot`"""

import argparse
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli import common
from wsp.cli.audit import add_clean_only_flags
from wsp.cli.render import add_studio_flags
from wsp.cli.running import add_runner_flags, open_runner
from wsp.settings.parameters import PARAMETERS
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp.workflows.sources import Source
    from wsp_data.export.lerobot.layout import DatasetPlan


_log = logging.getLogger(__name__)

_SOURCE_TYPES = {"human": "human_teleoperation", "scripted": "scripted"}


def register(formats: Any) -> None:
    summary = "A LeRobot dataset. Run again, it appends and resumes"
    parser = common.add_command(formats, "lerobot", summary, run)
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="SOURCE", help="Bags, episodes, or folders of them"
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="A new dataset, or one to extend"
    )
    parser.add_argument("--format", choices=("v3.0", "v2.1"), help="(default: v3.0)")
    parser.add_argument("--codec", choices=("h264", "av1"), help="(default: h264)")
    parser.add_argument(
        "--crf", type=int, help="Quality, lower is better (default: 21; 30 for av1)"
    )
    parser.add_argument(
        "--fps", choices=("10", "25", "30", "50", "50/3"), help="(default: the source's)"
    )
    parser.add_argument("--cameras", help="With commas (default: those of the first source)")
    parser.add_argument(
        "--convention", choices=("measured", "next_target"), help="What observation.state is"
    )
    parser.add_argument("--mapping", type=Path, metavar="FILE", help="The topics of a foreign bag")
    parser.add_argument(
        "--include-invalid", action="store_true", help="Takes that failed, or are labelled bad"
    )
    parser.add_argument(
        "--success-only", action="store_true", help="Only takes whose task succeeded"
    )
    parser.add_argument("--source-type", choices=_SOURCE_TYPES, help="Only these (default: all)")
    parser.add_argument(
        "--no-gaze", action="store_true", help="Leave out a headset's gaze and stereo pair"
    )
    add_clean_only_flags(parser)
    add_studio_flags(parser)
    add_runner_flags(parser)


def _plan(arguments: argparse.Namespace, existing: "DatasetPlan | None") -> "DatasetPlan":
    from wsp_core.io.documents import read_document
    from wsp_data.export.lerobot.layout import DatasetPlan
    from wsp_data.sources.foreign_bag import TopicMapping

    if not 0 <= (arguments.crf or 0) <= 51:
        raise WspError(f"crf cannot be {arguments.crf}: use 0 to 51")
    asked = {"version": arguments.format, "codec": arguments.codec, "crf": arguments.crf}
    cut = {
        "fps": arguments.fps,
        "cameras": arguments.cameras
        and tuple(dict.fromkeys(arguments.cameras.replace(",", " ").split())),
        "convention": arguments.convention,
        "gaze": False if arguments.no_gaze else None,
        "size": arguments.size and PARAMETERS["head_camera_size"].check(arguments.size),
        "render_preset": getattr(arguments, "render_preset", None)
        and PARAMETERS["render_preset"].check(arguments.render_preset),
    }
    asked, cut = (
        {key: value for key, value in part.items() if value is not None} for part in (asked, cut)
    )
    if existing:
        for key, value in (asked | cut).items():
            if (have := getattr(existing if key in asked else existing.cut, key)) != value:
                raise WspError(f"the dataset's {key} is {have or 'unset'}: use another --out")
    plan = existing or DatasetPlan.model_validate(
        {"crf": 30 if arguments.codec == "av1" else 21, **asked, "cut": {"gaze": True, **cut}}
    )
    if arguments.mapping:
        mapping = read_document(arguments.mapping, TopicMapping, "instruction: Pick it up.")
        plan = plan.model_copy(
            update={"cut": plan.cut.model_copy(update={"mapping": mapping.model_dump(mode="json")})}
        )
    return plan


def _reason_to_skip(
    source: "Source", audit: dict[str, Any] | None, arguments: argparse.Namespace
) -> str:
    if arguments.clean_only and (audit is None or audit["reasons"]):
        return f"it is {audit['label']}: {audit['reasons'][0]}" if audit else "it has no audit"
    if arguments.source_type and source.source_type != _SOURCE_TYPES[arguments.source_type]:
        return f"its source is {source.source_type}"
    if arguments.success_only and not (source.take and source.take.tally.success):
        return "it is not known to have succeeded"
    if not arguments.include_invalid and (source.valid is False or source.label == "bad"):
        return "it failed validation" if source.valid is False else "it is labelled bad"
    return ""


def run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.settings.configuration import audit_thresholds
    from wsp.workflows.exporting import add_sources
    from wsp.workflows.sources import expand
    from wsp_core.io.files import locked, writable_folder
    from wsp_data.export.lerobot.dataset import Dataset, existing_plan

    paths, out = expand(arguments.sources), arguments.out
    chosen = argparse.Namespace(**{k: v for k, v in vars(arguments).items() if k != "cameras"})
    settings, skip = common.settings_of(chosen), partial(_reason_to_skip, arguments=arguments)
    thresholds = audit_thresholds(arguments.audit_config)
    with locked(writable_folder(out, "--out")):
        dataset = Dataset(out, _plan(arguments, existing_plan(out)))
        before = dataset.episodes
        try:
            with open_runner(arguments, out) as runner:
                notes = add_sources(dataset, paths, skip, thresholds, settings, runner)
        finally:
            dataset.finish()
    added = dataset.episodes - before
    for kind, found in notes.items():
        for note in found:
            _log.warning(
                f"{kind.removesuffix('s')}: {Path(note['source']).name}: {note['message']}"
            )
    data = {"episodes": dataset.episodes, "frames": dataset.frames, "added": added, **notes}
    text = f"{added} added: {out} has {dataset.episodes} episodes and {dataset.frames} frames"
    return common.Outcome(data, text, 2 if notes["errors"] else int(not dataset.episodes))
