"""A robot's config, from its running stack and from what is usual."""

import math
import re
from collections.abc import Collection, Sequence
from xml.etree import ElementTree as ET

from pydantic import ValidationError

from wsp.workflows.robot_draft.arms import ArmFinder
from wsp.workflows.robot_draft.stack import FoundController, Stack
from wsp_core.errors import WspError
from wsp_core.robot_config import (
    GRIPPER_ACTIONS,
    ArmConfig,
    ControllerConfig,
    PartConfig,
    RobotConfig,
)
from wsp_core.safety.limits import Limits
from wsp_core.sections import Mount
from wsp_sim.robots import configured

_SIDES = ("left", "right")
_APART_M = 0.5
_FACING_AWAY = Mount(rpy_rad=(0, 0, 1.5708))
_USUAL_CAMERA = "/camera/camera/color/image_raw"
_SLOW = {
    "max_joint_speed_rad_s": 0.5,
    "max_joint_accel_rad_s2": 2.0,
    "max_tool_speed_m_s": 0.1,
    "max_tool_turn_rad_s": 0.5,
    "table_clearance_m": 0.02,
    "lag_s": 0.2,
}


def guess_config(stack: Stack, mock_urdf: str) -> tuple[RobotConfig, str]:
    """The config, and the robot's whole URDF. Raises `WspError` if there is no arm to command."""
    controllers = _usable(stack.controllers)
    commanded = [name for found in controllers for name in found.state.joints]
    by_action = [found.state.joints[0] for found in controllers if found.type in GRIPPER_ACTIONS]
    parts = _parts(stack, commanded)
    name, urdf = _name(parts[0][1]), parts[0][1]
    if len(parts) > 1:
        urdf = configured.joined_urdf(name, parts)
    finder = ArmFinder(urdf, commanded, by_action)
    if not (arms := sorted(finder.arms(), key=lambda arm: "left" not in arm.joints[0])[:2]):
        raise WspError(
            f"the active controllers command {', '.join(commanded)}, which make no whole arm in "
            "the URDF: activate a position controller for each joint from its root to the tool"
        )
    joints = [name for arm in arms for name in _joints_of(arm)]
    topics = _state_topics(stack, joints)
    positions = {n: x for topic in topics for n, x in stack.states[topic].positions.items()}
    reach_m = math.ceil(10 * max(map(finder.reach_m, arms))) / 10
    box = {"workspace_min_m": (-reach_m, -reach_m, 0.0), "workspace_max_m": (reach_m,) * 3}
    described = {"parts": [part for part, _ in parts]}
    fields = {
        "name": name,
        **(described if len(parts) > 1 else {"description_topic": parts[0][0].description_topic}),
        "joint_state_topics": topics,
        "base": _FACING_AWAY,
        "table_height_m": 0.0,
        "arms": dict(zip(_SIDES, arms, strict=False)),
        "controllers": [_controller(c) for c in controllers if {*c.state.joints} & {*joints}],
        "cameras": _cameras(stack.cameras or [_USUAL_CAMERA]),
        "limits": Limits.model_validate(_SLOW | box),
        "mock": {"urdf": mock_urdf, "home": {n: round(positions[n], 3) for n in joints}},
    }
    try:
        return RobotConfig.model_validate(fields), urdf
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise WspError(f"no config fits this robot, so write one by hand ({cause})") from error


def _usable(controllers: Sequence[FoundController]) -> list[FoundController]:
    """The active ones that take positions, with one for each joint."""
    able = [c for c in controllers if c.state.joints and c.state.interface == "position"]
    usable: list[FoundController] = []
    for found in sorted(able, key=lambda c: (c.type in GRIPPER_ACTIONS, c.topic)):
        is_taken = any({*found.state.joints} & {*other.state.joints} for other in usable)
        if not (found.state.inactivity() or is_taken):
            usable.append(found)
    if any(found.type not in GRIPPER_ACTIONS for found in usable):
        return usable
    raise WspError(
        next(
            filter(None, (c.state.inactivity() for c in able if c.type not in GRIPPER_ACTIONS)), ""
        )
        or "no controller takes joint positions: start a trajectory or forward position controller"
    )


def _parts(stack: Stack, commanded: Collection[str]) -> list[tuple[PartConfig, str]]:
    """The URDFs that have a commanded joint. Several are placed side by side."""
    wanted, found = set(commanded), []
    for topic, urdf in sorted(stack.descriptions.items(), key=lambda item: (len(item[0]), item[0])):
        joints = {joint.get("name") for joint in configured.parse(urdf)[0].iterfind("joint")}
        if wanted & joints:
            wanted -= joints
            found.append((topic, urdf))
    if not found:
        raise WspError(f"no published URDF has {min(commanded)}: start its robot_state_publisher")
    left_m = _APART_M * (len(found) - 1) / 2
    return [
        (PartConfig(description_topic=topic, base=Mount(xyz_m=(0, left_m - n * _APART_M, 0))), urdf)
        for n, (topic, urdf) in enumerate(found)
    ]


def _name(urdf: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", ET.fromstring(urdf.strip()).get("name", "")).strip("_")
    return name if name[:1].isalpha() else f"robot_{name}".rstrip("_")


def _joints_of(arm: ArmConfig) -> list[str]:
    return [*arm.joints, *([arm.gripper.joint] if arm.gripper else ())]


def _state_topics(stack: Stack, joints: Sequence[str]) -> list[str]:
    """For each joint, its driver's own topic, or else the fastest."""
    ranked = sorted(stack.states.items(), key=lambda t: (t[1].is_republished, -t[1].rate_hz))
    chosen = []
    for joint in joints:
        if not (topic := next((t for t, state in ranked if joint in state.positions), "")):
            raise WspError(f"no topic gives the state of {joint}: start a joint state broadcaster")
        chosen.append(topic)
    return list(dict.fromkeys(chosen))


def _controller(found: FoundController) -> ControllerConfig:
    fields = {"type": found.type, "topic": found.topic, "joints": found.state.joints}
    # Under a controller manager, a gripper's new goal replaces the last.
    preempts = found.type in GRIPPER_ACTIONS and bool(found.state.manager)
    return ControllerConfig.model_validate(fields | ({"preempts": True} if preempts else {}))


def _cameras(topics: Sequence[str]) -> dict[str, dict[str, str]]:
    names = ["head_camera", *(f"camera_{number}" for number in range(2, len(topics) + 1))]
    return {name: {"topic": topic} for name, topic in zip(names, topics, strict=True)}
