"""Finds the files that a URDF names, and puts assets in their place."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree as ET

from wsp_core import extras
from wsp_core.errors import WspError
from wsp_core.geometry.rotations import Vec3
from wsp_core.io.shipped import ament_prefixes
from wsp_core.shapes import Bounds
from wsp_sim.meshes.importing import Collision, MeshOptions, import_mesh

_PACKAGE = "package://"
_ARM_MODELS = "example-robot-data"
_TRIANGLES_OF_A_LINK = 3000


def find_file(uri: str, folder: Path) -> Path:
    """A path from `folder`, or a `file://` or `package://` address. Raises `WspError` if absent.

    A package is sought in the folders above, in sourced ROS workspaces, and among pip's packages.
    """
    if not uri.startswith(_PACKAGE):
        return folder / Path(uri.removeprefix("file://")).expanduser()
    package, _, inside = uri.removeprefix(_PACKAGE).partition("/")
    above = [folder.absolute(), *folder.absolute().parents]
    shares = [
        *(prefix / "share" for prefix in ament_prefixes()),
        *map(Path, filter(None, os.environ.get("ROS_PACKAGE_PATH", "").split(":"))),
        *(Path(site, "cmeel.prefix", "share") for site in sys.path),
    ]
    # A clone's folder often has another name than its package.
    for root in (*(parent / package for parent in (*above, *shares)), *above[:3]):
        if (root / inside).is_file():
            return root / inside
    if package == _ARM_MODELS:
        raise extras.missing("arms", "the robot's model")
    raise WspError(f"{uri} cannot be found: source its workspace, or put {package} beside the URDF")


def import_meshes(
    model: ET.Element, folder: Path, collisions: Mapping[str, Collision]
) -> dict[ET.Element, Bounds]:
    """Names an asset in each `mesh` element, and returns each one's bounds.

    `collisions` is by link. Any other link collides as the hull of each of its meshes.
    """
    found = {}
    for link in model.iterfind("link"):
        drawn = link.findall("visual/geometry/mesh")
        for element in (*drawn, *link.iterfind("collision/geometry/mesh")):
            options = MeshOptions(
                scale=_pop_scale(element),
                collision="hull"
                if element in drawn
                else collisions.get(link.attrib["name"], "hull"),
                most_triangles=_TRIANGLES_OF_A_LINK // max(1, len(drawn)),
            )
            mesh = import_mesh(find_file(element.get("filename", ""), folder), options)
            element.set("filename", mesh.visual if element in drawn else mesh.hulls)
            found[element] = mesh.bounds
    return found


def _pop_scale(mesh: ET.Element) -> Vec3:
    """One number stands for three."""
    text = mesh.attrib.pop("scale", "1")
    try:
        x, y, z = map(float, words * 3 if len(words := text.split()) == 1 else words)
    except ValueError as error:
        name = Path(mesh.get("filename", "")).name
        raise WspError(f"the scale of {name} is {text!r}: give three numbers") from error
    return x, y, z
