"""Reading and extending a URDF as an XML tree."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from xml.etree import ElementTree as ET

from wsp_core.geometry import rotations
from wsp_core.geometry.transforms import TransformTree
from wsp_core.records import Pose


def numbers(values: Iterable[float]) -> str:
    """As an attribute's text. The digits are part of the URDF that old bags replay with."""
    return " ".join(f"{value:.10g}" for value in values)


def add_origin(element: ET.Element, pose: Pose) -> None:
    """Places a joint, shape or inertia in its parent's frame."""
    rpy_rad = rotations.to_roll_pitch_yaw(pose.quat_wxyz)
    ET.SubElement(element, "origin", xyz=numbers(pose.xyz_m), rpy=numbers(rpy_rad))


def add_joint(
    robot: ET.Element, name: str, kind: str, parent: str, child: str, pose: Pose
) -> ET.Element:
    """Joins two links, with the child at `pose` in the parent's frame. Returns the joint."""
    joint = ET.SubElement(robot, "joint", name=name, type=kind)
    ET.SubElement(joint, "parent", link=parent)
    ET.SubElement(joint, "child", link=child)
    add_origin(joint, pose)
    return joint


def add_frame(robot: ET.Element, name: str, parent: str, pose: Pose) -> None:
    """Adds an empty link that is fixed at `pose` in the parent's frame."""
    ET.SubElement(robot, "link", name=name)
    add_joint(robot, f"{name}_mount", "fixed", parent, name, pose)


def link_of(joint: ET.Element, end: str) -> str:
    """The name of the link at a joint's `parent` or `child` end."""
    return next(joint.iterfind(end)).attrib["link"]


def root_links(robot: ET.Element) -> list[str]:
    """The links that hang from no joint. A sound URDF has exactly one."""
    children = {child.get("link") for child in robot.iterfind("joint/child")}
    links = (link.get("name", "") for link in robot.iterfind("link"))
    return [link for link in links if link not in children]


def joints_above(robot: ET.Element, link: str) -> Iterator[ET.Element]:
    """The joints from a link back to the root, fixed ones included."""
    by_child = {link_of(joint, "child"): joint for joint in robot.iterfind("joint")}
    while (joint := by_child.get(link)) is not None:
        yield joint
        link = link_of(joint, "parent")


def links_below(robot: ET.Element, link: str) -> list[str]:
    """A link and all that hang from it, each after its parent."""
    joints = [(link_of(j, "parent"), link_of(j, "child")) for j in robot.iterfind("joint")]
    links = [link]
    for name in links:
        links += [child for parent, child in joints if parent == name]
    return links


def freeze(robot: ET.Element, but: Collection[str], at: Mapping[str, float]) -> None:
    """Fixes each joint at its position, or at 0, except these and those that mimic one of them."""
    joints = TransformTree(ET.tostring(robot, encoding="unicode")).joints
    for element, joint in zip(robot.iterfind("joint"), joints, strict=True):
        leader, factor, offset = joint.mimic or (joint.name, 1.0, 0.0)
        if joint.kind != "fixed" and leader not in but:
            _, _, xyz_m, quat_wxyz = joint.at(at.get(leader, 0.0) * factor + offset)
            element[:] = [part for part in element if part.tag in ("parent", "child")]
            element.set("type", "fixed")
            add_origin(element, Pose(xyz_m=xyz_m, quat_wxyz=quat_wxyz))


def only_for_physics(robot: ET.Element) -> None:
    """Drops what is for other programs, such as transmissions, and textures, which name files."""
    for element in robot.iter():
        element.text = element.tail = None
    robot[:] = [part for part in robot if part.tag in ("link", "joint", "material")]
    for material in robot.iter("material"):
        material[:] = material.findall("color")


def moving_link_of(robot: ET.Element, link: str) -> str:
    """The link that a fixed one is part of: the nearest that a joint moves, or else the root."""
    for joint in joints_above(robot, link):
        if joint.get("type") != "fixed":
            break
        link = link_of(joint, "parent")
    return link
