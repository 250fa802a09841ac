"""`wsp render`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli import common
from wsp.cli.running import add_runner_flags, runner_options
from wsp.settings.parameters import PARAMETERS
from wsp_core.errors import WspError

_FRAME_TICKS = {"10": 25, "50/3": 15, "25": 10, "50": 5}


def register(commands: Any) -> None:
    """Adds `wsp render`."""
    summary = "Draw any camera of a take again, at any size, with robot masks and depth"
    parser = common.add_command(commands, "render", summary, _run)
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG", help="Bags of simulated takes")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="For several bags, the parent (default: outputs/renders/TAKE)",
    )
    parser.add_argument(
        "--camera", action="append", help="Repeat for more (default: the head camera)"
    )
    parser.add_argument("--fps", choices=_FRAME_TICKS, default="10", help="(default: 10)")
    parser.add_argument("--crf", type=int, default=16, help="H.264 quality, 0 (best) to 51")
    parser.add_argument("--masks", action="store_true", help="Also write the robot's pixels")
    parser.add_argument(
        "--object-masks", action="store_true", help="Also write which object each pixel shows"
    )
    parser.add_argument("--depth", action="store_true", help="Also write depth in millimetres")
    add_drawing_flags(parser)
    add_runner_flags(parser)


def add_drawing_flags(parser: argparse.ArgumentParser) -> None:
    """For a command that can draw a take's frames again."""
    parser.add_argument("--size", metavar="WxH", help="Draw the frames again at this size")
    add_look_flags(parser, "take")
    common.add_world_flags(parser, "render_preset")


def add_look_flags(parser: argparse.ArgumentParser, each: str) -> None:
    """Adds `--randomize` and `--look-seed`."""
    parser.add_argument(
        "--randomize",
        default="",
        metavar="WHAT",
        help=f"Give each {each} a look of its own: all, or any of textures,lights,cameras",
    )
    parser.add_argument(
        "--look-seed", type=int, metavar="N", help="Seed of those looks (default: 0)"
    )


def checked_size(arguments: argparse.Namespace) -> str:
    """`--size`, or "" if it was not given."""
    return str(PARAMETERS["head_camera_size"].check(arguments.size)) if arguments.size else ""


def check_crf(crf: int) -> int:
    """Returns it, or raises `WspError` if the encoders have no such quality."""
    if not 0 <= crf <= 51:
        raise WspError(f"crf cannot be {crf}: use 0 to 51")
    return crf


def camera_names(listed: str) -> tuple[str, ...]:
    """Each of the names between commas or spaces, once."""
    return tuple(dict.fromkeys(listed.replace(",", " ").split()))


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.workflows.rendering import RenderOptions, render
    from wsp_core.looks import Randomization

    options = RenderOptions(
        common.settings_of(arguments),
        cameras=camera_names(",".join(arguments.camera or ())),
        size=checked_size(arguments),
        every_ticks=_FRAME_TICKS[arguments.fps],
        crf=check_crf(arguments.crf),
        masks=arguments.masks,
        object_masks=arguments.object_masks,
        depth=arguments.depth,
        randomization=Randomization.of(arguments.randomize, arguments.look_seed),
        runner=runner_options(arguments),
    )
    renders = [vars(take) for take in render(arguments.bags, arguments.out, options)]
    lines = [f"{take['frames']} frames in {take['folder']}" for take in renders]
    return common.Outcome(renders[0] | {"renders": renders}, "\n".join(lines))
