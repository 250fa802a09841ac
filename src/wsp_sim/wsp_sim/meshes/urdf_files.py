"""Finds the files that a URDF names, and puts assets in their place."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree as ET

from wsp_core import extras
from wsp_core.errors import WspError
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
            x, y, z = (list(map(float, element.attrib.pop("scale", "1").split())) * 3)[:3]
            options = MeshOptions(
                scale=(x, y, z),
                collision="hull"
                if element in drawn
                else collisions.get(link.attrib["name"], "hull"),
                most_triangles=_TRIANGLES_OF_A_LINK // max(1, len(drawn)),
            )
            mesh = import_mesh(find_file(element.get("filename", ""), folder), options)
            element.set("filename", mesh.visual if element in drawn else mesh.hulls)
            found[element] = mesh.bounds
    return found
