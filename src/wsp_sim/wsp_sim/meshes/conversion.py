"""Reads a mesh with trimesh, and makes one file of it to draw and one to collide."""

import io
import logging
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import fast_simplification
import numpy as np
import trimesh

from wsp_core import assets
from wsp_core.errors import WspError
from wsp_core.io.text import read_text
from wsp_core.io.words import error_words
from wsp_core.shapes import Bounds, Mesh
from wsp_sim.meshes.importing import Collision, MeshOptions, WrongSize
from wsp_sim.meshes.textures import LARGEST_PX, OBJECT_PATTERN_M

_log = logging.getLogger(__name__)

_SPLIT_TRIANGLES = 3000  # More only make the split slower.
_CREASE_RAD = math.radians(35)
_THINNEST_M = 1e-4
_CELLS = 100
_FULL_SHARE = 0.8  # Of its hull. A robot's part that fills this much is not worth splitting.
_SLANTED_VIEW = np.array([[0.7, -0.4], [0.7, 0.4], [0.0, 0.8]])  # No upright face is edge-on.


class _Companions(trimesh.resolvers.FilePathResolver):  # type: ignore[misc]
    """Notes which materials and textures a mesh asks for."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.names: list[str] = []

    def get(self, name: str) -> Any:
        self.names.append(name := name.strip().replace("\\", "/"))
        return super().get(name)


def convert(path: Path, options: MeshOptions) -> tuple[Mesh, list[str]]:
    """The mesh, and the other files that it names. Raises `WspError` if it holds no solid."""
    companions = _Companions(path)
    try:
        with np.errstate(all="ignore"):
            return _convert(_read(path, companions), path, options), companions.names
    except (WspError, OSError):
        raise
    except Exception as error:  # trimesh's parsers and Qhull each fail in their own ways.
        cause = error_words(error)
        raise WspError(f"{path} cannot be read ({cause:.80}): export it again") from error


def _convert(parts: list[Any], path: Path, options: MeshOptions) -> Mesh:
    turn = trimesh.transformations.rotation_matrix(math.pi / 2 * options.y_up, (1, 0, 0))
    for part in parts:
        unit_m = trimesh.units.unit_conversion(part.units or "meters", "meters")  # A DAE has one.
        part.apply_transform(turn @ np.diag([*np.multiply(options.scale, unit_m), 1]))
    whole = trimesh.util.concatenate([trimesh.Trimesh(p.vertices, p.faces) for p in parts])
    whole.merge_vertices()
    if not options.sides_m[0] <= (longest_m := float(whole.extents.max())) <= options.sides_m[1]:
        raise WrongSize(path, longest_m)
    if whole.extents.min() < _THINNEST_M and options.collision == "fine":
        raise WspError(f"{path.name} is flat: give it a thickness")
    hulls = _hulls(whole, path.name, options.collision)
    share = options.most_triangles / len(whole.faces)
    visual = trimesh.Scene([_drawn(part, share) for part in parts])
    # As text: SAPIEN crashes on a binary PLY whose first number begins with a newline's byte.
    collided = trimesh.util.concatenate(hulls).export(file_type="ply", encoding="ascii")
    return Mesh(
        visual=assets.keep(visual.export(file_type="glb", include_normals=True), "glb"),
        hulls=assets.keep(collided, "ply"),
        hull_count=len(hulls),
        volume_m3=max(sum(abs(hull.volume) for hull in hulls), _THINNEST_M**3),
        bounds=Bounds.around(np.vstack([hull.bounds for hull in hulls]).round(9).tolist()),
        coloured=any(_own_material(part) for part in parts),
    )


def _read(path: Path, companions: _Companions) -> list[Any]:
    kind = path.suffix.lower()[1:]
    size = path.stat().st_size
    data = read_text(path, size, legacy="cp1252").encode() if kind == "obj" else path.read_bytes()
    loaded = trimesh.load_scene(io.BytesIO(data), kind, companions, process=False).dump()
    parts = [part for part in loaded if len(getattr(part, "faces", ()))]
    if not parts:
        raise WspError(f"{path} has no triangles: export it again, as a solid")
    if not all(np.isfinite(p.vertices).all() and p.faces.max() < len(p.vertices) for p in parts):
        raise WspError(f"{path} has corners that are missing or not finite: export it again")
    return parts


def _hulls(whole: Any, name: str, collision: Collision) -> list[Any]:
    """Convex parts that together have its shape."""
    is_full = collision == "coarse" and whole.volume > _FULL_SHARE * whole.convex_hull.volume
    if collision == "hull" or is_full or whole.is_convex:
        return [whole.convex_hull]
    _log.info(f"splitting {name} into convex parts, which is done once")
    if not whole.is_winding_consistent or whole.volume < 0:
        whole.fix_normals()
    given = _simplified(whole, _SPLIT_TRIANGLES)
    np.savez(asked := io.BytesIO(), vertices=given.vertices, faces=given.faces)
    line = [
        sys.executable,
        "-m",
        "wsp_sim.meshes.decomposition",
        "30" if collision == "coarse" else "50",
    ]
    done = subprocess.run(line, input=asked.getvalue(), capture_output=True, check=False)
    if done.returncode:
        raise WspError(f"{name} cannot be split into convex parts: mend it, or set convex: true")
    # Mending a mesh that has holes makes it a little larger, and it would then hover.
    parts = (points.clip(*whole.bounds) for points in np.load(io.BytesIO(done.stdout)).values())
    solid = (points for points in parts if _thickness_m(points) > _THINNEST_M)
    return [trimesh.convex.convex_hull(points) for points in solid] or [whole.convex_hull]


def _thickness_m(points_m: Any) -> float:
    least_axis = np.linalg.svd(points_m - points_m.mean(axis=0), full_matrices=False)[2][-1]
    return float(np.ptp(points_m @ least_axis))


def _simplified(mesh: Any, most: int) -> Any:
    merged = trimesh.Trimesh(mesh.vertices, mesh.faces)
    if len(merged.faces) <= most:
        return merged
    cell_m = float(merged.extents.max()) / _CELLS  # The simplifier's thresholds are absolute.
    points, faces = merged.vertices / cell_m, merged.faces
    fewer = fast_simplification.simplify(points, faces, target_count=most)
    if len(fewer[1]) > 1.5 * most:  # It stalls on CAD's slivers, which a grid first merges away.
        _, kept, cells = np.unique(points.round(), axis=0, return_index=True, return_inverse=True)
        faces = cells.ravel()[faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        fewer = fast_simplification.simplify(
            points[kept], faces, target_count=min(most, len(faces))
        )
    return trimesh.Trimesh(fewer[0] * cell_m, fewer[1])


def _own_material(part: Any) -> Any:
    """None if the file gives the part no colour."""
    if part.visual.kind in ("vertex", "face"):
        return trimesh.visual.material.PBRMaterial(baseColorFactor=part.visual.main_color)
    material = getattr(part.visual, "material", None)
    if isinstance(material, trimesh.visual.material.SimpleMaterial):
        if not material.kwargs:  # trimesh's own stand-in, for texture coordinates alone.
            return None
        material = material.to_pbr()
    return material


def _drawn(part: Any, share: float) -> Any:
    """With this share of its triangles, smooth normals, and a plain colour or one texture."""
    material, uv = _own_material(part), getattr(part.visual, "uv", None)
    colour = getattr(material, "baseColorFactor", None)
    picture = None if uv is None else getattr(material, "baseColorTexture", None)
    if picture is not None:
        colour = None
        (picture := picture.convert("RGB")).thumbnail((LARGEST_PX, LARGEST_PX))
    elif uv is None or share < 1:
        part = _simplified(part, max(60, round(len(part.faces) * share)))
        part = trimesh.graph.smooth_shade(part, _CREASE_RAD, facet_minarea=None)
        uv = part.vertices @ _SLANTED_VIEW / OBJECT_PATTERN_M  # For a task that gives it a pattern.
    plain = trimesh.visual.material.PBRMaterial(
        baseColorFactor=colour, baseColorTexture=picture, metallicFactor=0, roughnessFactor=0.6
    )
    part.visual, part.metadata = trimesh.visual.TextureVisuals(uv, plain), {}
    return part
