"""`wsp teleop` until its first live frame, over a script that loads SAPIEN and draws that frame."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as ET

import numpy as np

from wsp.bench.bare import BareLoop
from wsp.bench.teleop import teleop
from wsp.bench.timing import Comparison, of_medians, seconds
from wsp_data.media.video import psnr_db

_SCRIPT = Path(__file__).with_name("first_frame.py")


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of five starts, after one that fills the caches."""
    bare = BareLoop()
    ours = bare.world.render(bare.cameras[0])
    _describe(bare.world, folder)
    pairs = [
        (asyncio.run(_start_s(folder)), seconds(_draw, folder)) for _ in range(2 if quick else 6)
    ]
    theirs = np.fromfile(folder / "frame.rgba", np.uint8).reshape(*ours.shape[:2], 4)[..., :3]
    return of_medians(pairs[1:], 1.5, {"the frames' likeness, dB": round(psnr_db(ours, theirs))})


async def _start_s(folder: Path) -> float:
    start_s = time.perf_counter()
    async with teleop(folder) as graph:
        await graph.picture()
        return time.perf_counter() - start_s


def _draw(folder: Path) -> None:
    subprocess.run([sys.executable, "-I", _SCRIPT, folder], capture_output=True, check=True)


def _describe(world: Any, folder: Path) -> None:
    """Writes what the script needs, of a world that has drawn with one camera."""
    from sapien import render

    from wsp_sim.rendering.cameras import PLAIN_SHADER
    from wsp_sim.worlds.articulations import with_files

    def each(kind: type) -> list[Any]:
        return [c for e in world.scene.entities if (c := e.find_component_by_type(kind))]

    def matrix(component: Any) -> Any:
        return component.entity_pose.to_transformation_matrix()

    (camera,), (light,) = map(
        each, (render.RenderCameraComponent, render.RenderDirectionalLightComponent)
    )
    boxes = [
        {"half_m": shape.half_size, "rgb": shape.material.base_color[:3], "pose": matrix(body)}
        for body in each(render.RenderBodyComponent)
        for shape in body.render_shapes
        if isinstance(shape, render.RenderShapeBox)
    ]
    scene = {
        "boxes": boxes,
        "joints": world.sample().positions,
        "ambient_rgb": world.scene.ambient_light,
        "light": (matrix(light)[:3, 0], light.color),
        "shader": PLAIN_SHADER,
        "lens": (camera.width, camera.height, camera.fovy, camera.near, camera.far),
        "camera": matrix(camera),
    }
    (folder / "scene.json").write_text(json.dumps(scene, default=np.ndarray.tolist))
    ET.ElementTree(with_files(world.urdf, "fast")).write(folder / "robot.urdf")
