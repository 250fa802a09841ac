"""Two Trossen WidowX AI arms side by side, with a head camera and one on each wrist."""

import math
from functools import cache
from pathlib import Path
from xml.etree import ElementTree as ET

from wsp_core.cameras import CameraSpec
from wsp_core.embodiment import Embodiment, SimulatedArm
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.io.shipped import distribution
from wsp_core.records import Pose
from wsp_core.robot import Arm, Gripper, Joint
from wsp_core.scene import TABLE_HEIGHT_M, box_on_table
from wsp_core.topics import WORLD_FRAME
from wsp_sim.meshes.lightening import USUAL_TRIANGLES, lighter
from wsp_sim.robots import mjcf
from wsp_sim.robots.urdf import add_frame

MESH_URI = "package://trossen_arm_sim/assets/"
ONE_ARM = "widowx_ai"
_PAIR = "widowx_ai_pair"

# The wrist bends 90 degrees at most. From table level it could not point straight down
# above a stack, so the arms stand on risers.
_RISER_SIZE_M, _RISER_RGB = (0.09, 0.09, 0.12), (0.35, 0.36, 0.38)
_BASE_XY_M = {"left": (-0.3, -0.42), "right": (0.3, -0.42)}
_BASE_HEADING_RAD = math.pi / 2

_FINGER_AXES = {"carriage_left": (0, 1, 0), "carriage_right": (0, -1, 0)}
_GRIPPER_JOINT = "left_carriage_joint"
_MAX_SPEED_RAD_S = 2.5
_ELBOW_UP_RAD = (0.0, 1.4, 1.2, -1.3, 0.0, 0.0)

# By the start of the file's name. The fingers fill the wrist cameras' view, and the hand's thin
# plates collapse early.
_TRIANGLES = {"gripper": 1100, "camera_mount": 1200, "link_6": 3000, "link_5": 1000}

_FOVY_DEG = {"head_camera": 46.0, "left_camera": 70.0, "right_camera": 70.0}
_HEAD_XYZ_M = (0.0, -0.68, 1.24)
_HEAD_TILT_RAD = math.radians(37)
_OPTICAL_IN_BODY_WXYZ = (0.5, -0.5, 0.5, -0.5)


@cache
def pair() -> Embodiment:
    """The built-in robot. Raises `WspError` if its model is not installed."""
    model = _pair_urdf()
    links = [link.attrib["name"] for link in model.iterfind("link")]
    arms = [
        SimulatedArm(
            arm=_arm(arm),
            links=[name for name in links if name.startswith(f"{arm}_")],
            finger_axes={f"{arm}_{link}": axis for link, axis in _FINGER_AXES.items()},
            # The fingers meet when shut, and the hand's shapes overlap the wrist's.
            overlapping_links=[f"{arm}_{link}" for link in ("link_4", "link_6", *_FINGER_AXES)],
            home_rad=_ELBOW_UP_RAD,
        )
        for arm in _BASE_XY_M
    ]
    return Embodiment(
        name=_PAIR,
        urdf=ET.tostring(model, encoding="unicode"),
        arms=arms,
        cameras=[
            CameraSpec(name=name, link=f"{name}_optical_frame", fovy_deg=fovy_deg)
            for name, fovy_deg in _FOVY_DEG.items()
        ],
        stands=[
            box_on_table(f"{arm} riser", _RISER_SIZE_M, xy_m, linear_rgb=_RISER_RGB, mass_kg=None)
            for arm, xy_m in _BASE_XY_M.items()
        ],
        gains={"revolute": (1000.0, 60.0), "prismatic": (2000.0, 100.0)},
        follows_scene=True,
    )


def _pair_urdf() -> ET.Element:
    model = _mjcf()
    robot = ET.Element("robot", name=_PAIR)
    ET.SubElement(robot, "link", name=WORLD_FRAME)
    heading = rotations.from_rotation_vector((0, 0, _BASE_HEADING_RAD))
    for arm, xy_m in _BASE_XY_M.items():
        base = Pose(xyz_m=(*xy_m, TABLE_HEIGHT_M + _RISER_SIZE_M[2]), quat_wxyz=heading)
        mjcf.ArmConverter(model, robot, f"{arm}_", MESH_URI, _MAX_SPEED_RAD_S).add(base)
        flange = f"{arm}_link_6"
        add_frame(robot, f"{arm}_tool", flange, mjcf.site_pose(model, "ee_site"))
        _add_camera(robot, f"{arm}_camera", flange, mjcf.site_pose(model, "camera_color_frame"))
    tilt = rotations.from_rotation_vector((0, _HEAD_TILT_RAD, 0))
    head = Pose(xyz_m=_HEAD_XYZ_M, quat_wxyz=rotations.multiply(heading, tilt))
    _add_camera(robot, "head_camera", WORLD_FRAME, head)
    ET.indent(robot)
    return robot


def has_meshes(link: ET.Element) -> bool:
    """Whether a link of a URDF is made of this model's meshes."""
    return any(mesh.get("filename", "").startswith(MESH_URI) for mesh in link.iter("mesh"))


def mesh_file(uri: str, *, light: bool) -> Path | None:
    """The file of one of this model's meshes, else None. A `light` one has fewer triangles."""
    inside = Path(uri.removeprefix(MESH_URI))
    if not uri.startswith(MESH_URI) or inside.is_absolute() or ".." in inside.parts:
        return None
    if not (file := assets_folder() / inside).is_file():
        return None
    counts = (count for start, count in _TRIANGLES.items() if file.name.startswith(start))
    return lighter(file, next(counts, USUAL_TRIANGLES)) if light else file


def one_arm_urdf() -> str:
    """One arm at the origin, with the names that Trossen's own description gives its parts."""
    robot = ET.Element("robot", name=ONE_ARM)
    ET.SubElement(robot, "link", name=WORLD_FRAME)
    mjcf.ArmConverter(_mjcf(), robot, "", MESH_URI, _MAX_SPEED_RAD_S).add(Pose())
    add_frame(robot, "ee_gripper_link", "link_6", mjcf.site_pose(_mjcf(), "ee_site"))
    return ET.tostring(robot, encoding="unicode")


@cache
def assets_folder() -> Path:
    """Where Trossen's package keeps the model. Raises `WspError` if it is not installed."""
    if (package := distribution("trossen-arm-sim")) is None:
        raise WspError("the robot model is missing: run pip install trossen-arm-sim==0.2.3")
    return Path(str(package.locate_file("trossen_arm_sim/assets")))


@cache
def _mjcf() -> ET.Element:
    return ET.parse(assets_folder() / "wxai_follower.xml").getroot()


def _arm(arm: str) -> Arm:
    ranges = mjcf.joint_ranges(_mjcf())
    joints = (
        Joint(name=f"{arm}_{name}", lower_rad=low, upper_rad=high, max_speed_rad_s=_MAX_SPEED_RAD_S)
        for name, (low, high) in ranges.items()
        if name.startswith("joint_")
    )
    closed_m, open_m = ranges[_GRIPPER_JOINT]
    gripper = Gripper(joint=f"{arm}_{_GRIPPER_JOINT}", closed_m=closed_m, open_m=open_m)
    return Arm(name=arm, joints=tuple(joints), gripper=gripper, tool_frame=f"{arm}_tool")


def _add_camera(robot: ET.Element, name: str, parent: str, pose: Pose) -> None:
    add_frame(robot, name, parent, pose)
    add_frame(robot, f"{name}_optical_frame", name, Pose(quat_wxyz=_OPTICAL_IN_BODY_WXYZ))
