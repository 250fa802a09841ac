"""Draws a take again from its recorded state, with no physics."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from wsp.backends import Backend
from wsp_core.clock import TASK3_FRAME_TICKS, TICK_HZ, TICK_S
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, staged, writable_folder
from wsp_core.io.json_text import to_json
from wsp_core.io.progress import progress
from wsp_core.robot import Camera, CameraChoice
from wsp_core.world import RgbImage
from wsp_data.bags.take import RecordedTake
from wsp_data.export.task3.export import Footage
from wsp_data.media.arrays import npz_stream
from wsp_data.media.video import write_video

RENDER_FORMAT_VERSION = 1


@dataclass(frozen=True)
class RenderOptions:
    every_ticks: int
    crf: int
    masks: bool
    depth: bool


class OfflineRenderer:
    """A take's scene, with the cameras that were asked for."""

    def __init__(self, take: RecordedTake, backend: Backend, cameras: CameraChoice) -> None:
        self.take, self.renderer = take, backend.renderer
        self.world = backend.build(take.info.episode, take.info.prefix_actions[0], cameras)

    def frame_count(self, every_ticks: int) -> int:
        return self.take.last_tick // every_ticks + 1

    def frames(self, camera: str, every_ticks: int) -> Iterator[RgbImage]:
        """The world stays arranged for each frame until the next is asked for."""
        samples = self.take.samples(every_ticks)
        for _, _, sample in progress(samples, self.frame_count(every_ticks), "frame"):
            self.world.arrange(sample)
            yield self.world.render(camera)

    def footage(self) -> Footage:
        """For a Task 3 export. The trace's pixel positions stay those of the recorded size."""
        new, old = self.world.robot.cameras[0], self.take.info.robot.cameras[0]
        size = f"{new.width_px}x{new.height_px}"
        keys = {"size": size, "raw_size": size, "renderer": self.renderer}
        keys["projection_size"] = f"{old.width_px}x{old.height_px}"
        return Footage(lambda: self.frames(new.name, TASK3_FRAME_TICKS), keys)

    def write_masks(self, path: Path) -> None:
        """The head camera's, for each Task 3 frame."""
        camera, count = self.world.robot.cameras[0], self.frame_count(TASK3_FRAME_TICKS)
        shape = (count, camera.height_px, camera.width_px)
        with (
            claimed(path),
            staged(path) as partial,
            npz_stream(partial, "masks", shape, np.bool_) as write,
        ):
            for _, _, sample in progress(self.take.samples(TASK3_FRAME_TICKS), count, "mask"):
                self.world.arrange(sample)
                write(self.world.layers(camera.name)[0])


@contextmanager
def render_folder(out: Path) -> Iterator[Path]:
    """A hidden folder, which becomes `out` if the block succeeds."""
    writable_folder(out.parent, "--out")
    with claimed(out), staged(out) as partial:
        if out.exists() and any(out.iterdir()):
            raise WspError(f"{out} is not empty: choose another --out")
        partial.mkdir()
        yield partial


def render_cameras(
    studio: OfflineRenderer, names: list[str], folder: Path, wanted: RenderOptions
) -> dict[str, Any]:
    """Returns their part of `render.json`."""
    every_ticks = wanted.every_ticks
    count, cameras = (
        studio.frame_count(every_ticks),
        {c.name: c for c in studio.world.robot.cameras},
    )
    if absent := [name for name in names if name not in cameras]:
        raise WspError(f"this scene has no {absent[0]}: use one of {', '.join(cameras)}")
    return {
        "format_version": RENDER_FORMAT_VERSION,
        "take_id": studio.take.info.take_id,
        "renderer": studio.renderer,
        "frames": count,
        "fps": TICK_HZ / every_ticks,
        "timestamps_sec": [round(n * every_ticks * TICK_S, 3) for n in range(count)],
        "cameras": [_render_camera(studio, cameras[name], folder, wanted) for name in names],
    }


def describe_render(folder: Path, parts: list[dict[str, Any]]) -> None:
    cameras = [camera for part in parts for camera in part["cameras"]]
    (folder / "render.json").write_text(to_json(parts[0] | {"cameras": cameras}), "utf-8")


def _render_camera(
    studio: OfflineRenderer, camera: Camera, folder: Path, wanted: RenderOptions
) -> dict[str, Any]:
    every_ticks, masks, depth = wanted.every_ticks, wanted.masks, wanted.depth
    name, world = camera.name, studio.world
    poses: list[list[float]] = []
    shape = (studio.frame_count(every_ticks), camera.height_px, camera.width_px)
    with ExitStack() as stack:
        layers = [(masks, "masks", "masks", np.bool_), (depth, "depth", "depth_mm", np.uint16)]
        writers = [
            on and stack.enter_context(npz_stream(folder / f"{name}_{kind}.npz", key, shape, dtype))
            for on, kind, key, dtype in layers
        ]

        def frames() -> Iterator[RgbImage]:
            for rgb in studio.frames(name, every_ticks):
                for write, layer in zip(
                    writers, world.layers(name) if masks or depth else (), strict=False
                ):
                    if write:
                        write(layer)
                poses.extend(
                    c.optical_pose.as_list() for c in world.survey().cameras if c.name == name
                )
                yield rgb

        write_video(
            folder / f"{name}.mp4", frames(), Fraction(TICK_HZ, every_ticks), crf=wanted.crf
        )
    return {**camera.model_dump(), "intrinsics": camera.intrinsics, "optical_poses": poses}
