"""The G1's URDF, from the example-robot-data package."""

from functools import cache
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree as ET

import numpy as np

from wsp_core import extras
from wsp_core.robot import Vector
from wsp_humanoid import g1

PACKAGE = "example-robot-data"
ROOT_LINK = "pelvis"
HAND_LINKS = tuple(f"{side}_rubber_hand" for side in g1.SIDES)
FOOT_LINKS = tuple(f"{side}_ankle_roll_link" for side in g1.SIDES)

_FOLDER = "cmeel.prefix/share/example-robot-data/robots/g1_description"


@cache
def _folder() -> Path:
    try:
        return Path(str(metadata.distribution(PACKAGE).locate_file(_FOLDER)))
    except metadata.PackageNotFoundError:
        raise extras.missing("humanoid", "the G1's model") from None


def urdf() -> str:
    """The file's text. Raises `WspError` if the package is not installed."""
    return (_folder() / "urdf" / "g1_29dof_rev_1_0.urdf").read_text("utf-8")


def mesh_file(uri: str) -> Path:
    """Where the mesh that the URDF names is installed."""
    return _folder() / "meshes" / uri.rpartition("/")[2]


def without(*tags: str) -> ET.Element:
    """The URDF's tree, less those parts of every link."""
    tree = ET.fromstring(urdf())
    for link in tree.iter("link"):
        link[:] = [child for child in link if child.tag not in tags]
    return tree


def limits_rad() -> Vector:
    """The lower and upper limit of each joint: (29, 2)."""
    found = {j.get("name"): x.attrib for j in without().iter("joint") for x in j.iterfind("limit")}
    return np.array([[float(found[n][end]) for end in ("lower", "upper")] for n in g1.JOINT_NAMES])
