"""`wsp render`"""

import argparse
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli import common
from wsp.cli.running import add_runner_flags, open_runner
from wsp.settings.parameters import PARAMETERS
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp.workflows.rendering import OfflineRenderer
    from wsp_data.bags.take import RecordedTake

FRAME_TICKS = {"10": 25, "50/3": 15, "25": 10, "50": 5}


def register(commands: Any) -> None:
    summary = "Draw any camera of a take again, at any size, with robot masks and depth"
    parser = common.add_command(commands, "render", summary, run)
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG", help="Bags of simulated takes")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="For several bags, the parent (default: outputs/renders/TAKE)",
    )
    parser.add_argument("--camera", action="append", help="Repeat for more (default: head_camera)")
    parser.add_argument("--fps", choices=FRAME_TICKS, default="10", help="(default: 10)")
    parser.add_argument("--crf", type=int, default=16, help="H.264 quality, 0 (best) to 51")
    parser.add_argument("--masks", action="store_true", help="Also write the robot's pixels")
    parser.add_argument("--depth", action="store_true", help="Also write depth in millimetres")
    add_studio_flags(parser)
    add_runner_flags(parser)


def add_studio_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", metavar="WxH", help="Draw the frames again at this size")
    common.add_world_flags(parser, "render_preset")


def open_studio(
    take: "RecordedTake", arguments: argparse.Namespace, names: list[str]
) -> "OfflineRenderer":
    from wsp.backends import backend_of_take, camera_choice
    from wsp.workflows.rendering import OfflineRenderer

    size = PARAMETERS["head_camera_size"].check(arguments.size or "auto")
    cameras = {"cameras": ",".join(names), "head_camera_size": size, "wrist_camera_size": size}
    settings = replace(common.settings_of(arguments), **cameras)
    backend = backend_of_take(take.info, settings, pictures=True)
    return OfflineRenderer(take, backend, camera_choice(settings))


def _render(arguments: argparse.Namespace, job: tuple[Path, list[str], Path]) -> dict[str, Any]:
    from wsp.workflows.rendering import RenderOptions, render_cameras
    from wsp_data.bags.take import load_take

    bag, names, folder = job
    studio = open_studio(load_take(bag), arguments, names)
    wanted = RenderOptions(
        FRAME_TICKS[arguments.fps], arguments.crf, arguments.masks, arguments.depth
    )
    with closing(studio.world):
        return render_cameras(studio, names, folder, wanted)


def _bags_by_out(arguments: argparse.Namespace) -> dict[Path, Path]:
    from wsp_data.bags.reader import Bag

    bags = {path.resolve(): path for path in arguments.bags}
    names = [Bag(path).folder.resolve().name for path in bags.values()]
    if len(set(names)) < len(names):
        raise WspError("two of the bags have the same name: render them one by one")
    outs = [(arguments.out or Path("outputs", "renders")) / name for name in names]
    outs = [arguments.out] if arguments.out and len(bags) == 1 else outs
    return {out.absolute(): bag for out, bag in zip(outs, bags.values(), strict=True)}


def run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.workflows.rendering import describe_render, render_folder

    if not 0 <= arguments.crf <= 51:
        raise WspError(f"crf cannot be {arguments.crf}: use 0 to 51")
    listed = ",".join(arguments.camera or ["head_camera"]).replace(",", " ").split()
    names, bags = list(dict.fromkeys(listed)), _bags_by_out(arguments)
    renders = []
    with ExitStack() as stack:
        stages = {out: stack.enter_context(ExitStack()) for out in bags}
        folders = {out: stage.enter_context(render_folder(out)) for out, stage in stages.items()}
        runner = stack.enter_context(open_runner(arguments, next(iter(folders.values()))))
        groups = [[name] for name in names] if runner.is_parallel and names else [names]
        jobs = [(bag, group, folders[out]) for out, bag in bags.items() for group in groups]
        results = runner.map(partial(_render, arguments), jobs, "video")
        for out, stage in stages.items():
            describe_render(folders[out], parts := list(islice(results, len(groups))))
            stage.close()  # It is kept, whatever becomes of the later ones.
            files = sorted(path.name for path in out.iterdir())
            renders.append({"folder": str(out), "frames": parts[0]["frames"], "files": files})
        next(results, None)  # Completes the bar.
    lines = [f"{done['frames']} frames in {done['folder']}" for done in renders]
    return common.Outcome(renders[0] | {"renders": renders}, "\n".join(lines))
