"""Two Trossen WidowX AI arms side by side, with a head camera and one on each wrist."""

import math
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree as ET

from typing_extensions import override

from wsp_core.errors import WspError, unknown_name
from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Arm, Camera, CameraChoice, Gripper, Joint, Robot
from wsp_core.scene import TABLE_HEIGHT_M, box_on_table
from wsp_core.topics import WORLD_FRAME
from wsp_sim.robots import ArmModel, RobotModel, mjcf
from wsp_sim.robots.meshes import USUAL_TRIANGLES, lighter
from wsp_sim.robots.urdf import add_frame

MESH_URI = "package://trossen_arm_sim/assets/"
ONE_ARM = "widowx_ai"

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

_CAMERA_NAMES = ("head_camera", *(f"{arm}_camera" for arm in _BASE_XY_M))
_HEAD_XYZ_M = (0.0, -0.68, 1.24)
_HEAD_TILT_RAD = math.radians(37)
_HEAD_FOVY_DEG = 46.0
_WRIST_FOVY_DEG = 70.0
_OPTICAL_IN_BODY_WXYZ = (0.5, -0.5, 0.5, -0.5)


class _WidowXPair(RobotModel):
    def __init__(self) -> None:
        self.name = "widowx_ai_pair"
        self.gains = {"revolute": (1000.0, 60.0), "prismatic": (2000.0, 100.0)}
        self.stands = [
            box_on_table(f"{arm} riser", _RISER_SIZE_M, xy_m, linear_rgb=_RISER_RGB, mass_kg=None)
            for arm, xy_m in _BASE_XY_M.items()
        ]
        self.arms = {
            arm: ArmModel(
                link_prefix=f"{arm}_",
                finger_axes={f"{arm}_{link}": axis for link, axis in _FINGER_AXES.items()},
                # The fingers meet when shut, and the hand's shapes overlap the wrist's.
                overlapping_links={f"{arm}_{link}" for link in ("link_4", "link_6", *_FINGER_AXES)},
                ik_seed_rad=_ELBOW_UP_RAD,
            )
            for arm in _BASE_XY_M
        }

    @override
    def describe(self, cameras: CameraChoice) -> Robot:
        for name in cameras.names:
            if name not in _CAMERA_NAMES:
                raise WspError(unknown_name("camera", name, _CAMERA_NAMES))
        head, *wrists = _CAMERA_NAMES
        chosen = [_camera(head, cameras.head_size_px or (640, 480), _HEAD_FOVY_DEG)]
        chosen += [
            _camera(name, cameras.wrist_size_px or (320, 240), _WRIST_FOVY_DEG)
            for name in wrists
            if name in cameras.names
        ]
        return Robot(name=self.name, arms=tuple(map(_arm, self.arms)), cameras=tuple(chosen))

    @override
    def urdf(self) -> str:
        return self._urdf

    @cached_property
    def _urdf(self) -> str:
        model = _mjcf()
        robot = ET.Element("robot", name=self.name)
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
        return ET.tostring(robot, encoding="unicode")

    @override
    def mesh_file(self, uri: str, *, light: bool) -> Path | None:
        if not uri.startswith(MESH_URI):
            return None
        file = assets_folder() / uri.removeprefix(MESH_URI)
        counts = (count for start, count in _TRIANGLES.items() if file.name.startswith(start))
        return lighter(file, next(counts, USUAL_TRIANGLES)) if light else file


PAIR = _WidowXPair()


def one_arm_urdf() -> str:
    """One arm at the origin, with the names that Trossen's own description gives its parts."""
    robot = ET.Element("robot", name=ONE_ARM)
    ET.SubElement(robot, "link", name=WORLD_FRAME)
    mjcf.ArmConverter(_mjcf(), robot, "", MESH_URI, _MAX_SPEED_RAD_S).add(Pose())
    add_frame(robot, "ee_gripper_link", "link_6", mjcf.site_pose(_mjcf(), "ee_site"))
    return ET.tostring(robot, encoding="unicode")


def assets_folder() -> Path:
    """Where Trossen's package keeps the model. Raises `WspError` if it is not installed."""
    spec = find_spec("trossen_arm_sim")  # Importing it would load MuJoCo.
    if spec is None or spec.origin is None:
        raise WspError("the robot model is missing: run pip install trossen-arm-sim==0.2.3")
    return Path(spec.origin).parent / "assets"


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


def _camera(name: str, size_px: tuple[int, int], fovy_deg: float) -> Camera:
    return Camera.of(name, f"{name}_optical_frame", size_px, fovy_deg)


def _add_camera(robot: ET.Element, name: str, parent: str, pose: Pose) -> None:
    add_frame(robot, name, parent, pose)
    add_frame(robot, f"{name}_optical_frame", name, Pose(quat_wxyz=_OPTICAL_IN_BODY_WXYZ))
