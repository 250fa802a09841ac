"""Turns a mesh file into a `Mesh`, once: the result is remembered until the file changes."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from wsp_core import assets, extras
from wsp_core.errors import WspError
from wsp_core.geometry.rotations import Vec3
from wsp_core.io.copies import refuse_lfs_pointer
from wsp_core.io.files import cache_folder, locked, sha256, writable_folder, write_whole
from wsp_core.records import Record
from wsp_core.shapes import Mesh

_warn_once = cache(logging.getLogger(__name__).warning)  # A task is read again for each take.

SUFFIXES = (".obj", ".stl", ".glb", ".dae", ".ply")

# A mesh collides as its convex hull, or is split into convex parts, quickly or closely.
Collision = Literal["hull", "coarse", "fine"]

_MOST_BYTES = 100 << 20
_RECIPE = 3  # Raise it when the same file is to give other assets.


@dataclass(frozen=True)
class MeshOptions:
    """How a file is read."""

    scale: Vec3 = (1.0, 1.0, 1.0)  # From the file's units to metres.
    y_up: bool = False
    collision: Collision = "fine"
    most_triangles: int = 6000  # Of what is drawn. One with a texture keeps all of its own.
    sides_m: tuple[float, float] = (0.0, float("inf"))  # What its longest side may be.


class WrongSize(WspError):
    """A mesh's longest side is outside `MeshOptions.sides_m`."""

    def __init__(self, path: Path, longest_m: float) -> None:
        super().__init__(f"{path.name} is {longest_m:.3g} m long")
        self.longest_m = longest_m


class _Memo(Record):
    mesh: Mesh
    companions: dict[str, str]  # The SHA-256 of each material and texture, or "" if it was absent.


def import_mesh(path: Path, options: MeshOptions) -> Mesh:
    """Raises `WspError` if the file is missing, too large, or holds no solid."""
    _check_file(path)
    key = hashlib.sha256(f"{_RECIPE} {sha256(path)} {path.suffix} {options}".encode()).hexdigest()
    memo = writable_folder(cache_folder() / "meshes" / key, "XDG_CACHE_HOME") / "mesh.json"
    with locked(memo.parent):
        if (known := _remembered(memo, path.parent)) is None:
            extras.require("meshes", "trimesh", "coacd", "scipy", "collada")
            from wsp_sim.meshes.conversion import convert

            mesh, names = convert(path, options)
            companions = {name: _digest(path.parent / name) for name in names}
            write_whole(memo, (known := _Memo(mesh=mesh, companions=companions)).model_dump_json())
    for name in (name for name, digest in known.companions.items() if not digest):
        _warn_once(f"{path} names {name}, which is missing, so it is drawn without it")
    return known.mesh


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise WspError(f"there is no file {path}: check its name and its folder")
    if path.suffix.lower() not in SUFFIXES:
        raise WspError(f"{path.name} is no mesh that wsp reads: save it as {', '.join(SUFFIXES)}")
    if path.stat().st_size > _MOST_BYTES:
        raise WspError(f"{path} is over the limit of {_MOST_BYTES >> 20} MB: simplify it")
    refuse_lfs_pointer(path)


def _remembered(memo: Path, folder: Path) -> _Memo | None:
    with suppress(OSError, ValidationError):
        known = _Memo.model_validate_json(memo.read_bytes())
        same = all(_digest(folder / name) == digest for name, digest in known.companions.items())
        if same and assets.is_cached(known.mesh.visual) and assets.is_cached(known.mesh.hulls):
            return known
    return None


def _digest(path: Path) -> str:
    return sha256(path) if path.is_file() else ""
