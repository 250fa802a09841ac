"""A task's object with joints, from its URDF."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree as ET

from wsp_core.errors import Mistake, WspError, unknown_name
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.io.text import read_text
from wsp_core.records import Pose
from wsp_core.scene import ArticulatedLink, ArticulatedObject
from wsp_core.shapes import Bounds
from wsp_sim.meshes.urdf_files import import_meshes
from wsp_sim.robots.configured import parse
from wsp_sim.robots.urdf import link_of, moving_link_of, only_for_physics


def read_articulated(
    role: str, path: Path, starts: Mapping[str, tuple[float, float]]
) -> ArticulatedObject:
    """At the origin, with each joint at its lower limit. Raises `Mistake`.

    `starts` are the ranges that the task gives its joints, which are checked here.
    """
    try:
        model, root = parse(read_text(path))
        only_for_physics(model)
        for element in (*model.iter("link"), *model.iter("parent"), *model.iter("child")):
            key = "name" if element.tag == "link" else "link"
            old = element.get(key, "")
            element.set(key, role if old == root else f"{role}/{old.lower()}")
        names = [link.attrib["name"] for link in model.iterfind("link")]
        links = _links(model, role, import_meshes(model, path.parent, dict.fromkeys(names, "fine")))
    except WspError as error:
        raise Mistake(str(error), "urdf") from error
    except (KeyError, ValueError, StopIteration) as error:
        raise Mistake(f"{path.name} has a malformed shape or limit: mend it", "urdf") from error
    limits = {link.joint: link.limits for link in links[1:]}
    for joint, (low, high) in starts.items():
        if joint not in limits:
            raise Mistake(unknown_name("joint", joint, limits), "start", "joints", joint)
        if not limits[joint][0] <= low <= high <= limits[joint][1]:
            span = "{:g} to {:g}, in radians or metres".format(*limits[joint])
            raise Mistake(f"is outside the joint's limits: use {span}", "start", "joints", joint)
    return ArticulatedObject(urdf=ET.tostring(model, encoding="unicode"), pose=Pose(), links=links)


def link_poses(item: ArticulatedObject) -> dict[str, Pose]:
    """Where each of its links starts, in the world frame."""
    tree, starts = TransformTree(item.urdf), {link.joint: link.start for link in item.links[1:]}
    return {link.role: item.pose.then(tree.pose_of(link.role, starts)) for link in item.links}


def _links(
    model: ET.Element, base: str, meshes: Mapping[ET.Element, Bounds]
) -> list[ArticulatedLink]:
    fixed = TransformTree(ET.tostring(model, encoding="unicode")).fixed()
    corners_m: dict[str, list[Vec3]] = defaultdict(list)
    for link in model.iterfind("link"):
        pose = chain_to(name := link.attrib["name"], fixed)
        for collision in link.iterfind("collision"):
            bounds = _bounds(next(collision.iterfind("geometry/*")), meshes)
            corners_m[moving_link_of(model, name)] += bounds.corners(pose.then(_origin(collision)))

    def described(role: str, **joint: object) -> ArticulatedLink:
        if not corners_m[role]:
            raise WspError(f"{role} has no collision shape, so nothing can touch it: add one")
        return ArticulatedLink(role=role, bounds=Bounds.around(corners_m[role]), **joint)

    links = [described(base)]
    for joint in model.iterfind("joint"):
        if joint.get("type") == "fixed":
            continue
        name, limit = joint.attrib["name"], next(joint.iterfind("limit"), ET.Element("limit"))
        low, high = float(limit.get("lower", 0)), float(limit.get("upper", 0))
        if joint.get("type") not in ("revolute", "prismatic") or not low < high:
            raise WspError(
                f"the joint {name} has no range: make it revolute or prismatic, with limits"
            )
        links.append(described(link_of(joint, "child"), joint=name, limits=(low, high), start=low))
    if not links[1:]:
        raise WspError("it has no joint that moves: give its shape as a mesh instead")
    return links


def _numbers(text: str) -> Vec3:
    x, y, z = map(float, text.split())
    return x, y, z


def _origin(element: ET.Element) -> Pose:
    origin = next(element.iterfind("origin"), ET.Element("origin"))
    turn = rotations.from_roll_pitch_yaw(_numbers(origin.get("rpy", "0 0 0")))
    return Pose(xyz_m=_numbers(origin.get("xyz", "0 0 0")), quat_wxyz=turn)


def _bounds(shape: ET.Element, meshes: Mapping[ET.Element, Bounds]) -> Bounds:
    if shape.tag == "mesh":
        return meshes[shape]
    if shape.tag == "box":
        return Bounds(size_m=_numbers(shape.attrib["size"]))
    across_m = 2 * float(shape.attrib["radius"])
    return Bounds(size_m=(across_m, across_m, float(shape.get("length", across_m))))
