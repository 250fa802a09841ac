"""A RoboTwin embodiment as a `Robot` and one URDF, from what the worker says of it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as ET

from wsp_core.cameras import CameraChoice
from wsp_core.errors import WspError, unknown_name
from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Arm, Camera, Gripper, Joint, Robot
from wsp_core.topics import WORLD_FRAME
from wsp_sim.robots.configured import optical_frame, tool_frame
from wsp_sim.robots.urdf import add_frame, add_joint, root_links

# aloha-agilex declares 10 rad each way and 1,000 rad/s, so the limits are partly our own.
_MOST_FROM_HOME_RAD = math.pi
_MAX_SPEED_RAD_S = 2.5
_WRISTS = ("left_camera", "right_camera")

Description = dict[str, Any]


def pose_of(values: Sequence[float]) -> Pose:
    """From the worker's `[x, y, z, qw, qx, qy, qz]`."""
    x, y, z, *quat_wxyz = values
    return Pose(xyz_m=(x, y, z), quat_wxyz=rotations.normalised(quat_wxyz))


def describe_robot(name: str, description: Description, choice: CameraChoice) -> Robot:
    """Raises `WspError` if the task config lacks the head camera, or another that was chosen."""
    arms, cameras = map(_arm, description["arms"]), _cameras(description["cameras"], choice)
    return Robot(name=name, arms=tuple(arms), cameras=tuple(cameras))


def _arm(arm: Description) -> Arm:
    joints = []
    for (name, lower, upper), home in zip(arm["joints"], arm["home_rad"], strict=False):
        if upper - lower > 2 * math.pi:
            lower = max(lower, home - _MOST_FROM_HOME_RAD)
            upper = min(upper, home + _MOST_FROM_HOME_RAD)
        joints.append(
            Joint(name=name, lower_rad=lower, upper_rad=upper, max_speed_rad_s=_MAX_SPEED_RAD_S)
        )
    name, *limits_m = arm["gripper"]
    closed_m, open_m = arm["gripper_scale_m"]
    least, most = sorted((limit - closed_m) / (open_m - closed_m) for limit in limits_m)
    gripper = Gripper(
        joint=name, closed_m=closed_m, open_m=open_m, stops=(max(0.0, least), min(1.0, most))
    )
    side = arm["name"]
    return Arm(name=side, joints=tuple(joints), gripper=gripper, tool_frame=tool_frame(side))


def _cameras(found: dict[str, Description], choice: CameraChoice) -> list[Camera]:
    if "head_camera" not in found:
        raise WspError("this task config has no head camera: turn collect_head_camera on")
    cameras = []
    for name in dict.fromkeys(
        ("head_camera", *(_WRISTS if choice.names is None else choice.names))
    ):
        if name not in found:
            if name in _WRISTS:
                continue  # The config has its wrist cameras off.
            raise WspError(unknown_name("camera", name, found))
        size_px = choice.size_px(name, is_head=name == "head_camera") or found[name]["size_px"]
        cameras.append(Camera.of(name, optical_frame(name), size_px, found[name]["fovy_deg"]))
    return cameras


def merged_urdf(robot: Robot, description: Description) -> str:
    """Each model where RoboTwin put it, with frames for the tools and the cameras."""
    merged = ET.Element("robot", name=robot.name)
    for source in {arm["prefix"]: arm for arm in description["arms"]}.values():
        _add_model(merged, Path(source["urdf_path"]), source["prefix"], source["root_pose"])
    ET.SubElement(merged, "link", name=WORLD_FRAME)
    for arm, source in zip(robot.arms, description["arms"], strict=True):
        add_frame(merged, arm.tool_frame, source["flange"], pose_of(source["tool_in_flange"]))
    for name, camera in description["cameras"].items():
        parent = camera["link"] or WORLD_FRAME
        add_frame(merged, optical_frame(name), parent, pose_of(camera["optical_pose"]))
    return ET.tostring(merged, encoding="unicode")


def _add_model(merged: ET.Element, path: Path, prefix: str, root_pose: Sequence[float]) -> None:
    model = ET.parse(path).getroot()
    parts = [part for part in model if part.tag in ("link", "joint", "material")]
    for part in parts:
        for element in part.iter():
            key = {"parent": "link", "child": "link", "mimic": "joint"}.get(element.tag, "name")
            if element.tag in ("link", "joint", "material", "parent", "child", "mimic"):
                name = prefix + element.get(key, "")
                element.set(key, f"model_{name}" if name == WORLD_FRAME else name)
            elif element.tag == "mesh":
                file = path.parent / element.attrib["filename"].removeprefix("package://")
                element.set("filename", file.as_uri())
    merged.extend(parts)
    root = root_links(model)[0]
    add_joint(merged, f"{root}_in_world", "fixed", WORLD_FRAME, root, pose_of(root_pose))
