"""`wsp render`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli import common
from wsp.parameters import PARAMETERS
from wsp_core.errors import WspError

if TYPE_CHECKING:
    from wsp.rendering import Studio
    from wsp_data.bags.take import RecordedTake

FRAME_TICKS = {"10": 25, "50/3": 15, "25": 10, "50": 5}


def register(commands: Any) -> None:
    summary = "Draw any camera of a take again, at any size, with robot masks and depth"
    parser = common.add_command(commands, "render", summary, run)
    parser.add_argument("path", type=Path, metavar="BAG")
    parser.add_argument("--out", type=Path, metavar="DIR", help="(default: outputs/renders/TAKE)")
    parser.add_argument("--camera", action="append", help="Repeat for more (default: head_camera)")
    parser.add_argument("--fps", choices=FRAME_TICKS, default="10")
    parser.add_argument("--crf", type=int, default=16, help="H.264 quality, 0 (best) to 51")
    parser.add_argument("--masks", action="store_true", help="Also write the robot's pixels")
    parser.add_argument("--depth", action="store_true", help="Also write depth in millimetres")
    add_studio_flags(parser)


def add_studio_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", metavar="WxH", help="Draw the frames again at this size")
    common.add_world_flags(parser, "render_preset")


def open_studio(take: "RecordedTake", arguments: argparse.Namespace, names: list[str]) -> "Studio":
    from wsp.backends import backend_of_take, camera_choice
    from wsp.rendering import Studio

    size = PARAMETERS["head_camera_size"].check(arguments.size or "auto")
    cameras = {"cameras": ",".join(names), "head_camera_size": size, "wrist_camera_size": size}
    values = common.parameter_values(arguments) | cameras
    backend = backend_of_take(take.info, values, common.say, pictures=True)
    return Studio(take, backend, camera_choice(values))


def run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.rendering import render_take
    from wsp_data.bags.take import load_take

    if not 0 <= arguments.crf <= 51:
        raise WspError(f"crf cannot be {arguments.crf}: use 0 to 51")
    take = load_take(arguments.path)
    listed = ",".join(arguments.camera or ["head_camera"]).replace(",", " ").split()
    names = list(dict.fromkeys(listed))
    done = render_take(
        open_studio(take, arguments, names),
        names,
        (arguments.out or Path("outputs", "renders", take.bag.folder.resolve().name)).absolute(),
        every_ticks=FRAME_TICKS[arguments.fps],
        crf=arguments.crf,
        masks=arguments.masks,
        depth=arguments.depth,
    )
    return common.Outcome(done, f"{done['frames']} frames in {done['folder']}")
