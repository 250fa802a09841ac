"""Turns the WidowX's MuJoCo model (MJCF) into URDF. It covers only what that one file uses."""

from dataclasses import dataclass
from xml.etree import ElementTree as ET

from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.topics import WORLD_FRAME
from wsp_sim.robots.urdf import add_joint, add_origin, numbers

_BODY_RGBA = "0.045 0.047 0.055 1"
_FINGER_RGBA = "0.3 0.31 0.33 1"
_ARM_EFFORT_NM = 27.0
_FINGER_EFFORT_N = 20.0
_FINGER_SPEED_M_S = 0.25


def _floats(element: ET.Element, key: str, default: str = "") -> list[float]:
    return [float(word) for word in element.get(key, default).split()]


def _pose(element: ET.Element) -> Pose:
    x, y, z = _floats(element, "pos", "0 0 0")
    return Pose(
        xyz_m=(x, y, z), quat_wxyz=rotations.normalised(_floats(element, "quat", "1 0 0 0"))
    )


def _named(model: ET.Element, tag: str, name: str) -> ET.Element:
    return next(element for element in model.iter(tag) if element.get("name") == name)


def site_pose(model: ET.Element, name: str) -> Pose:
    """A named site's pose in the frame of its body."""
    return _pose(_named(model, "site", name))


def joint_ranges(model: ET.Element) -> dict[str, list[float]]:
    """Each joint's lower and upper limit, in radians or metres, in the model's order."""
    return {j.attrib["name"]: _floats(j, "range") for j in model.iterfind("worldbody//joint")}


@dataclass(frozen=True)
class ArmConverter:
    """Copies the arm in the MJCF `model` into the URDF `robot`, with `prefix` before each name."""

    model: ET.Element
    robot: ET.Element
    prefix: str
    mesh_uri: str
    max_speed_rad_s: float

    def add(self, base: Pose) -> None:
        """Fixes the arm's base at this world pose."""
        (body,) = self.model.findall("worldbody/body")
        name = self._add_link(body)
        add_joint(self.robot, f"{name}_mount", "fixed", WORLD_FRAME, name, base)

    def _add_link(self, body: ET.Element) -> str:
        name = self.prefix + body.attrib["name"]
        link = ET.SubElement(self.robot, "link", name=name)
        for source in body.findall("inertial"):
            inertial = ET.SubElement(link, "inertial")
            add_origin(inertial, _pose(source))
            ET.SubElement(inertial, "mass", value=source.attrib["mass"])
            xx, yy, zz = source.attrib["diaginertia"].split()
            ET.SubElement(inertial, "inertia", ixx=xx, iyy=yy, izz=zz, ixy="0", ixz="0", iyz="0")
        for geom in body.findall("geom"):
            self._add_geom(link, geom)
        for child in body.findall("body"):
            self._add_moving_joint(child, name, self._add_link(child))
        return name

    def _add_geom(self, link: ET.Element, geom: ET.Element) -> None:
        element = ET.SubElement(link, geom.attrib["class"])
        add_origin(element, _pose(geom))
        geometry = ET.SubElement(element, "geometry")
        size_m = _floats(geom, "size")
        if mesh_name := geom.get("mesh", ""):
            mesh = _named(self.model, "mesh", mesh_name)
            ET.SubElement(geometry, "mesh", filename=self.mesh_uri + mesh.attrib["file"])
        elif geom.get("type") == "box":
            ET.SubElement(geometry, "box", size=numbers(2 * half for half in size_m))
        else:
            # URDF has no capsule: a cylinder takes half of each cap.
            length_m = 2 * size_m[1] + (size_m[0] if geom.get("type") == "capsule" else 0)
            ET.SubElement(geometry, "cylinder", radius=str(size_m[0]), length=numbers([length_m]))
        if element.tag == "visual":
            is_finger = mesh_name.startswith("gripper")
            material = ET.SubElement(element, "material", name="finger" if is_finger else "body")
            ET.SubElement(material, "color", rgba=_FINGER_RGBA if is_finger else _BODY_RGBA)

    def _add_moving_joint(self, body: ET.Element, parent: str, child: str) -> None:
        (source,) = body.findall("joint")
        name, slides = source.attrib["name"], source.get("type") == "slide"
        kind = "prismatic" if slides else "revolute"
        joint = add_joint(self.robot, self.prefix + name, kind, parent, child, _pose(body))
        ET.SubElement(joint, "axis", xyz=source.attrib["axis"])
        lower, upper = source.attrib["range"].split()
        effort = _FINGER_EFFORT_N if slides else _ARM_EFFORT_NM
        speed = _FINGER_SPEED_M_S if slides else self.max_speed_rad_s
        ET.SubElement(
            joint, "limit", lower=lower, upper=upper, effort=str(effort), velocity=str(speed)
        )
        for coupling in self.model.iterfind(f"equality/joint[@joint1='{name}']"):
            ET.SubElement(joint, "mimic", joint=self.prefix + coupling.attrib["joint2"])
