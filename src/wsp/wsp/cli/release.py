"""`wsp release`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli import common
from wsp.cli.retime import add_gates_flag
from wsp.cli.running import add_runner_flags, open_runner
from wsp.settings.parameters import PARAMETERS
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp.releases.builder import ReleaseJob
    from wsp_data.export.releases.records import Pictures, Release

_MOST_BINS = 1000


def register(commands: Any) -> None:
    summary = "Retime demonstrations into a qualified, balanced LeRobot dataset"
    parser = common.add_command(commands, "release", summary, run)
    add = parser.add_argument
    add("--task", required=True, metavar="NAME", help="Such as put_object_cabinet")
    add("--out", required=True, type=Path, metavar="DIR", help="Run again, it resumes")
    add("--episodes", type=int, metavar="N", help="Spread evenly over the bins")
    add("--bins", type=int, metavar="K", help="Of u, from 0 to 1 (default: 10)")
    add("--quotas", metavar="N,N,...", help="Each bin's episodes, in place of those two")
    add("--seed", type=int, default=0, metavar="S", help="Of the proposals (default: 0)")
    add("--shuffle-seed", type=int, metavar="S", help="Of the order (default: the seed + 1)")
    add("--sources", nargs="+", default=[], metavar="PATH", help="Bags, episodes, or folders")
    add("--scenes", type=int, metavar="N", help="Without sources, the expert's (default: 50)")
    add("--from", dest="earlier", type=Path, metavar="DIR", help="A release to grow from")
    add("--attempts", type=int, default=10, metavar="N", help="For each episode (default: 10)")
    add("--no-video", action="store_true", help="Needs no renderer")
    add("--size", default="640x480", metavar="WxH", help="Of each camera (default: 640x480)")
    add_gates_flag(parser)
    add_runner_flags(parser)
    common.add_parameter_flags(
        parser, (PARAMETERS[n] for n in ("render_preset", "software_render"))
    )


def _quotas(arguments: argparse.Namespace) -> list[int]:
    from wsp_core.retiming.balance import even_quotas

    episodes, bins = arguments.episodes, arguments.bins
    if arguments.quotas is None:
        if episodes is None:
            raise WspError("how many episodes? Give --episodes, or --quotas")
        if not 1 <= (bins := 10 if bins is None else bins) <= _MOST_BINS:
            raise WspError(f"bins cannot be {bins}: use 1 to {_MOST_BINS}")
        return even_quotas(episodes, bins)
    words = arguments.quotas.replace(",", " ").split()
    if not all(word.isdecimal() for word in words) or not any(quotas := list(map(int, words))):
        raise WspError(f"quotas cannot be {arguments.quotas!r}: write counts, such as 18,18,22,22")
    if episodes not in (None, sum(quotas)) or bins not in (None, len(quotas)):
        raise WspError(
            f"the quotas are {sum(quotas)} episodes in {len(quotas)} bins: "
            "leave --episodes and --bins out"
        )
    return quotas


def _pictures(arguments: argparse.Namespace, preset: str) -> "Pictures | None":
    from wsp_data.export.releases.records import Pictures

    size = str(PARAMETERS["head_camera_size"].check(arguments.size)).replace("auto", "640x480")
    width, height = map(int, size.split("x"))
    if width % 2 or height % 2:
        raise WspError(f"size cannot be {size}: video needs even sides")
    pictures = Pictures(size_px=(width, height), render_preset=preset.replace("auto", "fast"))
    return None if arguments.no_video else pictures


def _order(arguments: argparse.Namespace) -> "ReleaseJob":
    from wsp.releases.builder import ReleaseJob
    from wsp.releases.demonstrations import find_demonstrations
    from wsp.releases.gates import read_gates
    from wsp_core.io.files import sha256
    from wsp_data.export.releases.folder import SUMS_FILE
    from wsp_data.export.releases.records import ReleaseRequest
    from wsp_sim.tasks.built_in import EPISODES_PER_TASK, find_task

    for name, least in (("episodes", 1), ("attempts", 1), ("seed", 0), ("shuffle_seed", 0)):
        if (value := getattr(arguments, name)) is not None and value < least:
            raise WspError(f"{name.replace('_', ' ')} cannot be {value}: use {least} or more")
    if arguments.sources and arguments.scenes is not None:
        raise WspError("--scenes is for the expert's episodes: give it or --sources")
    scenes = EPISODES_PER_TASK if arguments.scenes is None else arguments.scenes
    if not 1 <= scenes <= EPISODES_PER_TASK:
        raise WspError(f"scenes cannot be {scenes}: use 1 to {EPISODES_PER_TASK}")
    earlier, out = arguments.earlier and arguments.earlier.resolve(), arguments.out.resolve()
    if earlier and not (earlier / SUMS_FILE).is_file():
        raise WspError(f"{earlier} is not a finished release: give its folder to --from")
    if earlier and out.is_relative_to(earlier):
        raise WspError(f"{earlier} never changes: choose an --out outside it")
    task, settings = find_task(arguments.task, 0).name, common.settings_of(arguments)
    sources = find_demonstrations(arguments.sources) if arguments.sources else []
    request = ReleaseRequest(
        task=task,
        quotas=tuple(_quotas(arguments)),
        seed=arguments.seed,
        shuffle_seed=arguments.seed + 1
        if arguments.shuffle_seed is None
        else arguments.shuffle_seed,
        attempts_per_episode=arguments.attempts,
        scenes=0 if sources else scenes,
        sources=tuple(sorted(source.name for source in sources)),
        grown_from=sha256(earlier / SUMS_FILE) if earlier else "",
        gate=read_gates(arguments.gates).get(task),
        pictures=_pictures(arguments, settings.render_preset),
    )
    return ReleaseJob(request, sources, earlier, out, settings.software_render)


def run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.jobs.runner import Runner
    from wsp.releases.builder import build
    from wsp.releases.videos import prepare_renderer

    order = _order(arguments)

    def start_runner(work: Path) -> Runner:
        if order.request.pictures and not arguments.ray:
            prepare_renderer(order.software)  # Better to fail now than after all the physics.
        return open_runner(arguments, work)

    return _outcome(build(order, start_runner), order.out)


def _outcome(release: "Release", out: Path) -> common.Outcome:
    from wsp_data.export.releases.folder import REJECTIONS_FILE
    from wsp_data.export.releases.tables import acceptance

    episodes, checks = release.episodes, acceptance(release)["rejections_by_check"]
    data = {
        "folder": str(out),
        "episodes": len(episodes),
        "frames": sum(trial.qualification.frames for trial in episodes if trial.qualification),
        "bin_counts": release.count_by_bin(episodes),
        "quotas": release.quotas,
        "shortfall": release.shortfall,
        "control_hashes": [trial.control_sha256 for trial in episodes],
        "reused": sum(trial.reused for trial in episodes),
        "rejected": len(release.rejections),
        "rejections_by_check": checks,
        "unusable_sources": release.provenance.unusable_sources,
    }
    lines = [
        f"{out} has {len(episodes)} episodes ({data['reused']} reused) and {data['frames']} frames",
        f"by bin: {' '.join(map(str, release.count_by_bin(episodes)))}",
    ]
    if checks:
        counted = ", ".join(f"{check} {count}" for check, count in checks.items())
        lines.append(f"{data['rejected']} rejected ({counted}): see {REJECTIONS_FILE}")
    if short := [f"{count} in bin {n}" for n, count in enumerate(release.shortfall) if count]:
        how = "grow it with --from and" if episodes else "run it again with"
        lines.append(f"SHORT by {', '.join(short)}: {how} more --attempts, or other --sources")
    return common.Outcome(data, "\n".join(lines), int(bool(short)))
