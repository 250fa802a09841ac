"""`wsp export lerobot`"""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wsp.cli import common
from wsp.cli.audit import add_clean_only_flags
from wsp.cli.quality import add_flagged_flags
from wsp.cli.render import add_drawing_flags, camera_names, check_crf, checked_size
from wsp.cli.running import add_runner_flags, runner_options
from wsp_core.io.words import counted

_SOURCE_TYPES = {
    "human": "human_teleoperation",
    "scripted": "scripted",
    "policy": "policy_checkpoint",
    "mixed": "mixed",
}


def register(formats: Any) -> None:
    """Adds `lerobot` to the formats of `wsp export`."""
    summary = "A LeRobot dataset. Run again, it appends and resumes"
    parser = common.add_command(formats, "lerobot", summary, _run)
    parser.set_defaults(resumes=True)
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
    parser.add_argument("--fps", help="A whole number, or 50/3 (default: the source's)")
    parser.add_argument("--cameras", help="With commas (default: those of the first source)")
    parser.add_argument(
        "--convention", choices=("measured", "next_target"), help="What observation.state is"
    )
    parser.add_argument("--mapping", type=Path, metavar="FILE", help="The topics of a foreign bag")
    parser.add_argument(
        "--include-invalid", action="store_true", help="Takes that failed, or are labelled bad"
    )
    parser.add_argument(
        "--rewrite",
        action="store_true",
        help="Take out takes that are now bad or discarded, and replace those that have gone on",
    )
    parser.add_argument(
        "--success-only", action="store_true", help="Only takes whose task succeeded"
    )
    parser.add_argument("--source-type", choices=_SOURCE_TYPES, help="Only these (default: all)")
    parser.add_argument(
        "--no-gaze", action="store_true", help="Leave out a headset's gaze and stereo pair"
    )
    parser.add_argument(
        "--trim-idle", action="store_true", help="Cut the rows before and after all motion"
    )
    parser.add_argument(
        "--active-ranges", action="store_true", help="List the rows that are not idle, in meta/"
    )
    parser.add_argument("--depth", action="store_true", help="Add each simulated camera's depth")
    parser.add_argument("--masks", action="store_true", help="Add each one's mask of the robot")
    parser.add_argument(
        "--object-poses", action="store_true", help="Add a simulated scene's, as environment_state"
    )
    parser.add_argument(
        "--intervention", action="store_true", help="Add that column even if no take has a policy"
    )
    parser.add_argument(
        "--corrections-only", action="store_true", help="An episode for each take-over, and no more"
    )
    add_flagged_flags(parser)
    add_clean_only_flags(parser)
    add_drawing_flags(parser)
    add_runner_flags(parser)


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.settings.configuration import audit_thresholds
    from wsp.workflows.export_options import DatasetOptions, Selection
    from wsp.workflows.exporting import export_dataset
    from wsp_core.looks import Randomization
    from wsp_core.quality.records import flag_names
    from wsp_data.foreign.mapping import read_mapping
    from wsp_data.sources.episode_data import Sampling, export_rate

    cameras = arguments.cameras
    settings, out = common.settings_of(arguments, own=["cameras"]), arguments.out
    sampling = _given(
        fps=None if arguments.fps is None else export_rate(arguments.fps),
        cameras=camera_names(cameras) if cameras else None,
        convention=arguments.convention,
        gaze=False if arguments.no_gaze else None,
        size=checked_size(arguments) or None,
        render_preset=settings.render_preset if "render_preset" in arguments else None,
        randomization=Randomization.of(arguments.randomize, arguments.look_seed),
        depth=arguments.depth or None,
        masks=arguments.masks or None,
        object_poses=arguments.object_poses or None,
        intervention=arguments.intervention or arguments.corrections_only or None,
        corrections_only=arguments.corrections_only or None,
        mapping=arguments.mapping and read_mapping(arguments.mapping),
    )
    selection = Selection(
        audit_thresholds(arguments.audit_config),
        clean_only=arguments.clean_only,
        source_type=_SOURCE_TYPES.get(arguments.source_type, ""),
        success_only=arguments.success_only,
        include_invalid=arguments.include_invalid,
        skip_flagged=flag_names(arguments.skip_flagged),
        skip_copies=arguments.skip_copies,
    )
    crf = arguments.crf and check_crf(arguments.crf)
    encoding = _given(version=arguments.format, codec=arguments.codec, crf=crf)
    encoding |= {key: True for key in ("trim_idle", "active_ranges") if getattr(arguments, key)}
    options = DatasetOptions(
        settings,
        selection,
        Sampling(**sampling),
        "lerobot",
        encoding,
        runner_options(arguments),
        arguments.rewrite,
    )
    done = export_dataset(arguments.sources, out, options)
    changes = f"{done.added} added" + (f", {len(done.removed)} removed" if done.removed else "")
    text = f"{changes}: {out} has {counted(done.episodes, 'episode')} and {done.frames} frames"
    if done.outdated:
        text += f"\n{len(done.outdated)} of them should go or be replaced: run this with --rewrite"
    return common.Outcome(asdict(done), text, 2 if done.errors else int(not done.episodes))
