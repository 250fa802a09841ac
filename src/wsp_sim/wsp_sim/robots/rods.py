"""Draws a robot whose URDF has no meshes, as a rod from each joint to the next."""

from xml.etree import ElementTree as ET

import numpy as np

from wsp_core.robot import Vector
from wsp_core.topics import WORLD_FRAME
from wsp_sim.robots.urdf import link_of, numbers

_RGBA = "0.3 0.36 0.45 1"


def add_rods(model: ET.Element) -> None:
    """To the links that have no look of their own, unless some link has a mesh."""
    if model.find("link/visual/geometry/mesh") is not None:
        return
    bare = {
        link.get("name"): link for link in model.iterfind("link") if link.find("visual") is None
    }
    for joint in model.iterfind("joint"):
        name, parent, origin = joint.get("name", ""), link_of(joint, "parent"), joint.find("origin")
        is_frame = parent == WORLD_FRAME or name.startswith("wsp_") or "_tcp" in name
        if parent in bare and origin is not None and not is_frame:
            _add_rod(bare[parent], np.array(origin.get("xyz", "0 0 0").split(), dtype=float))


def _add_rod(link: ET.Element, end_m: Vector) -> None:
    if (length_m := float(np.linalg.norm(end_m))) > 0.02:
        tilt_rad, heading_rad = np.arccos(end_m[2] / length_m), np.arctan2(end_m[1], end_m[0])
        visual = ET.SubElement(link, "visual")
        ET.SubElement(visual, "origin", xyz=numbers(end_m / 2), rpy=f"0 {tilt_rad} {heading_rad}")
        ET.SubElement(ET.SubElement(visual, "geometry"), "box", size=f"0.06 0.06 {length_m + 0.03}")
        ET.SubElement(ET.SubElement(visual, "material", name="rod"), "color", rgba=_RGBA)
