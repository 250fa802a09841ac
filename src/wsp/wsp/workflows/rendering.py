"""Draws takes again from their recorded states, with no physics."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np

from wsp.jobs.runner import RunnerOptions
from wsp.settings.models import Settings
from wsp.workflows.simulated_take import SimulatedTake
from wsp.workflows.sources import Renderable, open_for
from wsp_core.clock import TASK3_FRAME_TICKS, TICK_HZ, TICK_S
from wsp_core.errors import WspError
from wsp_core.io.copies import listed
from wsp_core.io.files import claimed, staged, writable_folder
from wsp_core.io.json_text import to_json
from wsp_core.io.progress import progress
from wsp_core.looks import Randomization
from wsp_core.robot import Camera
from wsp_core.world import RgbImage
from wsp_data.media.arrays import npz_stream
from wsp_data.media.video import write_video
from wsp_data.sources.protocols import EpisodeSource
from wsp_data.sources.registry import members
from wsp_sim.rendering.states import RecordedScene, draw_states

RENDER_FORMAT_VERSION = 1


@dataclass(frozen=True)
class RenderOptions:
    """What to draw of each take."""

    settings: Settings
    cameras: Sequence[str] = ()  # If empty, the main one.
    size: str = ""  # WxH in pixels.
    every_ticks: int = TASK3_FRAME_TICKS
    crf: int = 16
    masks: bool = False
    depth: bool = False
    object_masks: bool = False
    randomization: Randomization | None = None
    runner: RunnerOptions = field(default_factory=RunnerOptions)


@dataclass(frozen=True)
class RenderedTake:
    """The folder of one take's videos."""

    folder: str
    frames: int  # In each video.
    files: list[str]


def render(paths: Sequence[Path], out: Path | None, options: RenderOptions) -> list[RenderedTake]:
    """`out` is the folder of one take's videos, or the parent of several takes' folders."""
    bags, renders = _bags_by_folder(paths, out), []
    with ExitStack() as stack:
        stacks = {folder: stack.enter_context(ExitStack()) for folder in bags}
        hidden = {folder: own.enter_context(_new_folder(folder)) for folder, own in stacks.items()}
        runner = stack.enter_context(options.runner.open(next(iter(hidden.values()))))
        names = [*options.cameras]
        groups = [[name] for name in names] if runner.is_parallel and names else [names]
        jobs = [(bag, group, hidden[folder]) for folder, bag in bags.items() for group in groups]
        results = runner.map(partial(_render_cameras, options), jobs, "video")
        for folder, own in stacks.items():
            parts = list(islice(results, len(groups)))
            described = parts[0] | {"cameras": [c for part in parts for c in part["cameras"]]}
            (hidden[folder] / "render.json").write_text(to_json(described), "utf-8")
            own.close()  # It is kept, whatever becomes of the later ones.
            files = sorted(path.name for path in folder.iterdir())
            renders.append(RenderedTake(str(folder), parts[0]["frames"], files))
        next(results, None)  # Completes the bar.
    return renders


def frame_count(scene: RecordedScene[Any], every_ticks: int) -> int:
    """With the frame at tick 0."""
    return scene.last_tick // every_ticks + 1


def frames_of(scene: RecordedScene[Any], camera: str, every_ticks: int) -> Iterator[RgbImage]:
    """`draw_states` over a whole take, with a progress bar."""
    frames = draw_states(scene.world, scene.states(every_ticks), camera)
    return progress(frames, frame_count(scene, every_ticks), "frame")


def _bags_by_folder(paths: Sequence[Path], out: Path | None) -> dict[Path, Path]:
    bags = {bag.resolve(): bag for path in paths for bag in members(path)}
    for bag in bags.values():
        open_for(bag, Renderable)  # Any refusal comes before the first folder is made.
    names = [(bag if bag.is_dir() else bag.parent).resolve().name for bag in bags.values()]
    if len(set(names)) < len(names):
        raise WspError("two of the bags have the same name: render them one by one")
    folders = [(out or Path("outputs", "renders")) / name for name in names]
    folders = [out] if out and len(bags) == 1 else folders
    return {folder.absolute(): bag for folder, bag in zip(folders, bags.values(), strict=True)}


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    """A hidden folder, which becomes `out` if the block succeeds."""
    writable_folder(out.parent, "--out")
    with claimed(out), staged(out) as hidden:
        if out.exists() and listed(out):
            raise WspError(f"{out} is not empty: choose another --out")
        hidden.mkdir()
        yield hidden


def _render_cameras(options: RenderOptions, job: tuple[Path, list[str], Path]) -> dict[str, Any]:
    """Returns their part of `render.json`."""
    bag, names, folder = job
    source = open_for(bag, Renderable, options.settings)
    scene, every_ticks = _scene(source, names, options), options.every_ticks
    count, cameras = frame_count(scene, every_ticks), {c.name: c for c in scene.cameras}
    with closing(scene.world):
        if absent := [name for name in names if name not in cameras]:
            raise WspError(f"this scene has no {absent[0]}: use one of {', '.join(cameras)}")
        if options.object_masks and not scene.objects:
            raise WspError(f"{bag} is not of wsp's own simulator: leave out --object-masks")
        extras: dict[str, Any] = {}
        if scene.look:
            extras["look"] = scene.look.model_dump(mode="json")
        if options.object_masks and scene.objects:
            extras["objects"] = scene.objects[0]
        chosen = [cameras[name] for name in names] or scene.cameras[:1]
        return {
            "format_version": RENDER_FORMAT_VERSION,
            "take_id": cast(EpisodeSource, source).summary().id,
            "renderer": scene.renderer,
            "frames": count,
            "fps": TICK_HZ / every_ticks,
            "timestamps_sec": [round(n * every_ticks * TICK_S, 3) for n in range(count)],
            **extras,
            "cameras": [_render_camera(scene, camera, folder, options) for camera in chosen],
        }


def _scene(source: Renderable, names: list[str], options: RenderOptions) -> RecordedScene[Any]:
    if options.randomization is None:
        return source.scene(names, options.size)
    if not isinstance(source, SimulatedTake):
        raise WspError("only a take of arms can be given another look: leave out --randomize")
    return source.scene(names, options.size, options.randomization)


def _render_camera(
    scene: RecordedScene[Any], camera: Camera, folder: Path, options: RenderOptions
) -> dict[str, Any]:
    name, every_ticks = camera.name, options.every_ticks
    shape = (frame_count(scene, every_ticks), camera.height_px, camera.width_px)
    poses: list[list[float]] = []
    with ExitStack() as stack:
        writers = {}  # By their layer's place in what `layers` returns.
        if options.masks:
            masks = npz_stream(folder / f"{name}_masks.npz", "masks", shape, np.bool_)
            writers[0] = stack.enter_context(masks)
        if options.depth:
            depth = npz_stream(folder / f"{name}_depth.npz", "depth_mm", shape, np.uint16)
            writers[1] = stack.enter_context(depth)
        if options.object_masks:
            objects = npz_stream(folder / f"{name}_objects.npz", "objects", shape, np.uint8)
            write_objects = stack.enter_context(objects)

        def frames() -> Iterator[RgbImage]:
            for rgb in frames_of(scene, name, every_ticks):
                for at, layer in enumerate(scene.world.layers(name) if writers else ()):
                    if at in writers:
                        writers[at](layer)
                if options.object_masks and scene.objects:
                    write_objects(scene.objects[1](name))
                poses.append(scene.optical_pose(name).as_list())
                yield rgb

        write_video(
            folder / f"{name}.mp4", frames(), Fraction(TICK_HZ, every_ticks), crf=options.crf
        )
    described = camera.model_dump(exclude_none=True)
    return {**described, "intrinsics": camera.intrinsics, "optical_poses": poses}
