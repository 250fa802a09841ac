"""The embedded robot: two Trossen WidowX AI arms, as a URDF and a `Robot`."""

import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree as ET

from wsp_core.errors import WspError, unknown_name
from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Arm, Camera, CameraChoice, Gripper, Joint, Robot
from wsp_core.topics import WORLD_FRAME
from wsp_sim.robots import mjcf

TABLE_HEIGHT_M = 0.74
MESH_URI = "package://trossen_arm_sim/assets/"

# The wrist bends 90 degrees at most. From table level it could not point straight down
# above a stack, so the arms stand on risers.
RISER_HEIGHT_M = 0.12
BASE_XY_M = {"left": (-0.3, -0.42), "right": (0.3, -0.42)}
_BASE_HEADING_RAD = math.pi / 2

FINGER_LINKS = ("carriage_left", "carriage_right")
_GRIPPER_JOINT = "left_carriage_joint"
_MAX_SPEED_RAD_S = 2.5

_HEAD_XYZ_M = (0.0, -0.68, 1.24)
_HEAD_TILT_RAD = math.radians(37)
_HEAD_FOVY_DEG = 46.0
_WRIST_FOVY_DEG = 70.0
_OPTICAL_IN_BODY_WXYZ = (0.5, -0.5, 0.5, -0.5)

CAMERA_NAMES = ("head_camera", *(f"{arm}_camera" for arm in BASE_XY_M))


def assets_folder() -> Path:
    # Found without importing the package, which would load MuJoCo.
    spec = find_spec("trossen_arm_sim")
    if spec is None or spec.origin is None:
        raise WspError("the robot model is missing: run pip install trossen-arm-sim==0.2.3")
    return Path(spec.origin).parent / "assets"


def _model() -> ET.Element:
    return ET.parse(assets_folder() / "wxai_follower.xml").getroot()


def describe(cameras: CameraChoice) -> Robot:
    for name in cameras.names:
        if name not in CAMERA_NAMES:
            raise WspError(unknown_name("camera", name, CAMERA_NAMES))
    ranges = mjcf.joint_ranges(_model())
    closed_m, open_m = ranges[_GRIPPER_JOINT]
    arms = [
        Arm(
            name=arm,
            joints=tuple(
                Joint(
                    name=f"{arm}_{name}",
                    lower_rad=lower,
                    upper_rad=upper,
                    max_speed_rad_s=_MAX_SPEED_RAD_S,
                )
                for name, (lower, upper) in ranges.items()
                if name.startswith("joint_")
            ),
            gripper=Gripper(joint=f"{arm}_{_GRIPPER_JOINT}", closed_m=closed_m, open_m=open_m),
            tool_frame=f"{arm}_tool",
        )
        for arm in BASE_XY_M
    ]
    head, *wrists = CAMERA_NAMES
    chosen = [_camera(head, cameras.head_size_px or (640, 480), _HEAD_FOVY_DEG)]
    chosen += [
        _camera(name, cameras.wrist_size_px or (320, 240), _WRIST_FOVY_DEG)
        for name in wrists
        if name in cameras.names
    ]
    return Robot(name="widowx_ai_pair", arms=tuple(arms), cameras=tuple(chosen))


def _camera(name: str, size_px: tuple[int, int], fovy_deg: float) -> Camera:
    return Camera(
        name=name,
        optical_frame=f"{name}_optical_frame",
        width_px=size_px[0],
        height_px=size_px[1],
        fovy_deg=fovy_deg,
    )


def urdf() -> str:
    model = _model()
    robot = ET.Element("robot", name="widowx_ai_pair")
    ET.SubElement(robot, "link", name=WORLD_FRAME)
    heading = rotations.from_rotation_vector((0, 0, _BASE_HEADING_RAD))
    for arm, (x_m, y_m) in BASE_XY_M.items():
        base = Pose(xyz_m=(x_m, y_m, TABLE_HEIGHT_M + RISER_HEIGHT_M), quat_wxyz=heading)
        mjcf.ArmConverter(model, robot, f"{arm}_", MESH_URI, _MAX_SPEED_RAD_S).add(base)
        flange = f"{arm}_link_6"
        mjcf.add_frame(robot, f"{arm}_tool", flange, mjcf.site_pose(model, "ee_site"))
        _add_camera(robot, f"{arm}_camera", flange, mjcf.site_pose(model, "camera_color_frame"))
    tilt = rotations.from_rotation_vector((0, _HEAD_TILT_RAD, 0))
    head = Pose(xyz_m=_HEAD_XYZ_M, quat_wxyz=rotations.multiply(heading, tilt))
    _add_camera(robot, "head_camera", WORLD_FRAME, head)
    ET.indent(robot)
    return ET.tostring(robot, encoding="unicode")


def _add_camera(robot: ET.Element, name: str, parent: str, pose: Pose) -> None:
    mjcf.add_frame(robot, name, parent, pose)
    mjcf.add_frame(robot, f"{name}_optical_frame", name, Pose(quat_wxyz=_OPTICAL_IN_BODY_WXYZ))


def pointing_down(xyz_m: Sequence[float], heading_rad: float) -> Pose:
    """A tool pose whose wrist camera faces `heading_rad`. The fingers close across that."""
    heading = rotations.from_rotation_vector((0, 0, heading_rad))
    down = rotations.from_rotation_vector((0, math.pi / 2, 0))
    return Pose(xyz_m=(xyz_m[0], xyz_m[1], xyz_m[2]), quat_wxyz=rotations.multiply(heading, down))
