"""A `Surface` as a material of SAPIEN's."""

from functools import lru_cache
from typing import Any

import numpy as np
import sapien

from wsp_core import assets
from wsp_core.geometry.rotations import Vec3
from wsp_core.scene import Surface
from wsp_sim.meshes.textures import OBJECT_PATTERN_M, ROOM_PATTERN_M, pattern

_MIPMAP_LEVELS = 6
_FACES = (  # Which ways are right and up in the picture on each face of a box.
    ((1, 0, 0), (0, 1, 0)),
    ((1, 0, 0), (0, -1, 0)),
    ((1, 0, 0), (0, 0, 1)),
    ((0, 1, 0), (0, 0, 1)),
    ((-1, 0, 0), (0, 0, 1)),
    ((0, -1, 0), (0, 0, 1)),
)


def material_of(surface: Surface) -> Any:
    """A new one. Raises `WspError` if its picture is not in the cache."""
    material = sapien.render.RenderMaterial(base_color=[*surface.linear_rgb, 1.0], roughness=0.6)
    if surface.texture and assets.is_asset(surface.texture):
        file = str(assets.cached(surface.texture))
        material.base_color_texture = sapien.render.RenderTexture2D(file, _MIPMAP_LEVELS)
    elif surface.texture:
        material.base_color_texture = sapien.render.RenderTexture2D(
            _pixels(surface), "R8G8B8A8Unorm", _MIPMAP_LEVELS, srgb=True
        )
    return material


def textured_box(size_m: Vec3, surface: Surface) -> Any:
    """A render component. A picture fills each face, and a pattern repeats at its own size.

    SAPIEN's own box wraps one picture round all six faces.
    """
    repeat_m = ROOM_PATTERN_M if max(size_m) > ROOM_PATTERN_M else OBJECT_PATTERN_M
    points, normals, uvs = [], [], []
    for right, up in np.array(_FACES):
        normal, sides_m = np.cross(right, up), np.abs([right, up]) @ size_m
        spans = (1, 1) if assets.is_asset(surface.texture or "") else sides_m / repeat_m
        for across, down in ((0, 1), (1, 1), (1, 0), (0, 0)):
            points.append((normal / 2 + right * (across - 0.5) + up * (0.5 - down)) * size_m)
            normals.append(normal)
            uvs.append(np.multiply((across, down), spans))
    triangles = [
        np.add(corners, 4 * face) for face in range(6) for corners in ((0, 1, 2), (0, 2, 3))
    ]
    shape = sapien.render.RenderShapeTriangleMesh(
        points, triangles, normals, uvs, material_of(surface)
    )
    return sapien.render.RenderBodyComponent().attach(shape)


@lru_cache(maxsize=8)
def _pixels(surface: Surface) -> Any:
    rgb = (pattern(str(surface.texture))[..., None] * surface.linear_rgb).clip(0, 1) ** (1 / 2.2)
    return (np.dstack([rgb, np.ones(rgb.shape[:2])]) * 255).round().astype(np.uint8)
