"""`wsp release`"""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli import common
from wsp.cli.render import add_look_flags
from wsp.cli.retime import add_gates_flag
from wsp.cli.running import add_runner_flags, runner_options
from wsp.settings.parameters import named
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp.releases.options import ReleaseOptions
    from wsp_data.export.releases.records import Release


def register(commands: Any) -> None:
    """Adds the command and its flags to the parser's `commands`."""
    summary = "Retime demonstrations into a qualified, balanced LeRobot dataset"
    parser = common.add_command(commands, "release", summary, _run)
    add = parser.add_argument
    add("--task", required=True, metavar="NAME", help="Such as put_object_cabinet")
    add("--episodes", type=int, metavar="N", help="Spread evenly over the bins")
    add("--bins", type=int, metavar="K", help="Of u, from 0 to 1 (default: 10)")
    add("--quotas", metavar="N,N,...", help="Each bin's episodes, in place of those two")
    add("--sources", nargs="+", default=[], metavar="PATH", help="Bags, episodes, or folders")
    add("--scenes", type=int, metavar="N", help="Without sources, the expert's (default: 50)")
    add_gates_flag(parser)
    add_release_flags(parser, fps="50/3", convention="next_target", size="640x480")


def add_release_flags(
    parser: argparse.ArgumentParser, *, fps: str, convention: str, size: str
) -> None:
    """Those that every command has that makes a release, with its own defaults."""
    parser.set_defaults(resumes=True)
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="Run again, it resumes")
    add("--seed", type=int, default=0, metavar="S", help="Of the proposals (default: 0)")
    add("--shuffle-seed", type=int, metavar="S", help="Of the order (default: the seed + 1)")
    add("--from", dest="earlier", type=Path, metavar="DIR", help="A release to grow from")
    add("--attempts", type=int, default=10, metavar="N", help="For each episode (default: 10)")
    add("--no-video", action="store_true", help="Needs no renderer")
    add("--size", default=size, metavar="WxH", help=f"Of each camera, or own (default: {size})")
    add("--fps", default=fps, help=f"A whole number, or 50/3 (default: {fps})")
    add(
        "--convention",
        choices=("measured", "next_target"),
        default=convention,
        help=f"What observation.state is (default: {convention})",
    )
    add("--object-poses", action="store_true", help="Add them, as environment_state")
    add_look_flags(parser, "episode")
    add_runner_flags(parser)
    common.add_parameter_flags(parser, named(["render_preset", "software_render"]))


def _quotas(text: str | None) -> list[int]:
    if text is None:
        return []
    words = text.replace(",", " ").split()
    if not all(word.isdecimal() for word in words) or not any(quotas := list(map(int, words))):
        raise WspError(f"quotas cannot be {text!r}: write counts, such as 18,18,22,22")
    return quotas


def release_options(arguments: argparse.Namespace, **converted: Any) -> "ReleaseOptions":
    """A flag that is not `converted` goes to the option of the same name."""
    from wsp.releases.options import ReleaseOptions

    settings = common.settings_of(arguments, own=["task", "seed"])
    given: dict[str, Any] = vars(arguments) | {"settings": settings, "out": arguments.out.resolve()}
    names = {field.name for field in fields(ReleaseOptions)}
    return ReleaseOptions(**{k: v for k, v in (given | converted).items() if k in names})


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.releases.builder import build_release

    options = release_options(arguments, quotas=_quotas(arguments.quotas))
    release = build_release(options, runner_options(arguments))
    data = {"bin_counts": release.bin_counts, "quotas": release.quotas}
    return outcome_of(release, options, data, f"by bin: {' '.join(map(str, release.bin_counts))}")


def outcome_of(
    release: "Release", options: "ReleaseOptions", own_data: dict[str, Any], own_line: str
) -> common.Outcome:
    """What is said of every kind of release, with what one command adds."""
    from wsp.releases import takes
    from wsp_data.export.releases.folder import REJECTIONS_FILE

    episodes, checks = release.episodes, release.rejections_by_check
    outdated = takes.ruled_out(release, options.out, options, held_only=True)
    data = {
        "folder": str(options.out),
        "episodes": len(episodes),
        "frames": release.frames,
        **own_data,
        "shortfall": release.shortfall,
        "control_hashes": [trial.control_sha256 for trial in episodes],
        "reused": sum(trial.reused for trial in episodes),
        "rejected": len(release.rejections),
        "rejections_by_check": checks,
        "unusable_sources": release.provenance.unusable_sources,
        "outdated": [{"source": name, "message": why} for name, why in outdated.items()],
    }
    lines = [
        "{folder} has {episodes} episodes ({reused} reused) and {frames} frames".format(**data),
        own_line,
    ]
    if checks:
        counted = ", ".join(f"{check} {count}" for check, count in checks.items())
        lines.append(f"{data['rejected']} rejected ({counted}): see {REJECTIONS_FILE}")
        reasons = (reason for trial in release.rejections for reason in trial.reasons)
        usual = next(reason for reason in reasons if checks[reason.check] == max(checks.values()))
        lines.append(f"for example, {usual.message}")
    lines += [f"it holds episodes made from {name}, and {why}" for name, why in outdated.items()]
    if outdated:
        lines.append(
            "a release never changes: to make one without them, "
            f"pass --from {options.out} and choose another --out"
        )
    if short := [f"{count} in bin {n}" for n, count in enumerate(release.shortfall) if count]:
        how = "grow it with --from and" if episodes else "run it again with"
        by = release.shortfall[0] if options.augments else ", ".join(short)
        lines.append(
            f"SHORT by {by}: {how} more --attempts, or other {'--' * (not options.augments)}sources"
        )
    return common.Outcome(data, "\n".join(lines), int(bool(short)))
