"""A robot's file, which the bridge reads too, as an `Embodiment` at the simulator's table."""

import logging
import math
from collections.abc import Mapping
from itertools import combinations, starmap
from pathlib import Path
from xml.etree import ElementTree as ET

import numpy as np

from wsp_core.cameras import CameraSpec
from wsp_core.embodiment import Embodiment, SimulatedArm
from wsp_core.errors import Mistake, unknown_name
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.geometry.transforms import TransformTree
from wsp_core.io.documents import located, read_document, under
from wsp_core.robot import Arm
from wsp_core.robot_config import RobotConfig
from wsp_core.scene import TABLE_HEIGHT_M
from wsp_core.topics import WORLD_FRAME
from wsp_sim.meshes.urdf_files import import_meshes
from wsp_sim.robots import configured, widowx
from wsp_sim.robots.cameras import HEAD_CAMERA, with_cameras
from wsp_sim.robots.rods import add_rods
from wsp_sim.robots.urdf import (
    freeze,
    joints_above,
    link_of,
    links_below,
    numbers,
    only_for_physics,
)

_log = logging.getLogger(__name__)

_TOOLS_START_OVER_M = (0.0, -0.14)
_GAINS = {"revolute": (1000.0, 60.0), "prismatic": (2000.0, 100.0)}
_ROTOR_INERTIAS = {"revolute": 0.005, "prismatic": 0.1}  # Without them, light fingers chatter.
_USUAL_EFFORT = 100.0  # Newtons or newton metres, for a joint whose URDF states none.
_NUDGE = 0.01  # Of a gripper's travel.
_SLACK = 0.25  # Of its joint's range. A gripper may be sent past a limit, to squeeze.


def read_embodiment(path: Path) -> Embodiment:
    """Raises `WspError`, with the file, the line and the fix."""
    config = read_document(path, RobotConfig, "name: my_robot")
    with located(path):
        model = ET.fromstring(configured.framed_urdf(config, configured.local_urdf(config, path)))
        arms = configured.describe(config, ET.tostring(model, encoding="unicode"), ()).arms
        home = _home(config, model, arms)
        only_for_physics(model)
        freeze(model, but=config.joint_names, at=home)
        shift_m = _shift_m(config, TransformTree(ET.tostring(model, encoding="unicode")), home)
        _move(model, shift_m)
        simulated = [_simulated(arm, config, model, home) for arm in arms]
        _import_meshes(model, {link for arm in simulated for link in arm.finger_axes})
    add_rods(model)
    box: dict[str, Vec3] = {
        corner: rotations.add(getattr(config.limits, corner), shift_m)
        for corner in ("workspace_min_m", "workspace_max_m")
        if corner in config.limits.model_fields_set
    }
    embodiment = Embodiment(
        name=config.name,
        urdf=ET.tostring(model, encoding="unicode"),
        arms=simulated,
        cameras=(cameras := _cameras(config)),
        gains=_GAINS,
        rotor_inertias=_ROTOR_INERTIAS,
        limits=config.limits.model_copy(update=box),
    )
    return embodiment if cameras else with_cameras(embodiment, [HEAD_CAMERA])


def _cameras(config: RobotConfig) -> list[CameraSpec]:
    """Those whose pose is known."""
    posed = {name: camera for name, camera in config.cameras.items() if camera.optical_pose}
    return [
        camera.spec(name, configured.optical_frame(name), None) for name, camera in posed.items()
    ]


def _home(config: RobotConfig, model: ET.Element, arms: tuple[Arm, ...]) -> dict[str, float]:
    given, place = config.simulated.home, (config.simulated_key, "home")
    moving = [j.attrib["name"] for j in model.iterfind("joint") if j.get("type") != "fixed"]
    for name in given.keys() - set(moving):
        raise Mistake(f"in the URDF, {unknown_name('joint', name, moving)}", *place, name)
    if not given:
        raise Mistake(f"is missing: add where the joints start, as {{{moving[0]}: 0.5}}", *place)
    for joint in (joint for arm in arms for joint in arm.joints):
        if not joint.lower_rad <= (at := given.get(joint.name, 0.0)) <= joint.upper_rad:
            span = f"{joint.lower_rad:.3g} to {joint.upper_rad:.3g} radians"
            raise Mistake(f"is {at:g}, outside its limits: use {span}", *place, joint.name)
    return dict.fromkeys(config.joint_names, 0.0) | given


def _shift_m(config: RobotConfig, tree: TransformTree, home: Mapping[str, float]) -> Vec3:
    """From the file's frame to the simulator's."""
    tools_m = [tree.pose_of(configured.tool_frame(arm), home).xyz_m for arm in config.arms]
    if (lowest_m := min(z_m for _, _, z_m in tools_m)) < config.table_height_m:
        problem = f"it puts a tool at z = {lowest_m:.3f} m, under the table: raise the arm"
        raise Mistake(problem, config.simulated_key, "home")
    centred_m = np.subtract(_TOOLS_START_OVER_M, np.mean(tools_m, axis=0)[:2]).round(3).tolist()
    x_m, y_m = config.simulated.origin_m or centred_m
    return x_m, y_m, TABLE_HEIGHT_M - config.table_height_m


def _move(model: ET.Element, shift_m: Vec3) -> None:
    """Shifts all that hangs from the world."""
    for joint in model.iterfind("joint"):
        if link_of(joint, "parent") == WORLD_FRAME:
            if (origin := joint.find("origin")) is None:
                origin = ET.SubElement(joint, "origin")
            xyz_m = [float(value) for value in origin.get("xyz", "0 0 0").split()]
            origin.set("xyz", numbers(rotations.add(xyz_m, shift_m)))


def _simulated(
    arm: Arm, config: RobotConfig, model: ET.Element, home: Mapping[str, float]
) -> SimulatedArm:
    """It also sets the efforts of the arm's joints."""
    joints = {joint.attrib["name"]: joint for joint in model.iterfind("joint")}
    for joint in arm.joints:
        _limit_effort(joints[joint.name], math.inf)
    first = joints[arm.joints[0].name]
    links = links_below(model, link_of(first, "child"))
    axes = {}
    if arm.gripper.present:
        _check_travel(arm, joints[arm.gripper.joint])
        axes = _fingers(arm, model, home, config.simulated.grip_force_n)
    return SimulatedArm(
        arm=arm,
        links=links,
        finger_axes=axes,
        # A URDF's hulls are too coarse to say when an arm hits itself or its base.
        overlapping_links=[*(link_of(j, "parent") for j in joints_above(model, links[0])), *links],
        home_rad=tuple(home[joint.name] for joint in arm.joints),
    )


def _check_travel(arm: Arm, joint: ET.Element) -> None:
    """A range in millimetres or degrees would leave the fingers at their limit."""
    limit = next((element.attrib for element in joint.iterfind("limit")), {})
    lower, upper = (float(limit.get(key, 0)) for key in ("lower", "upper"))
    slack = _SLACK * (upper - lower)
    unit = "metres" if joint.get("type") == "prismatic" else "radians"
    for key, at in (("closed", arm.gripper.closed_m), ("open", arm.gripper.open_m)):
        if slack > 0 and not lower - slack <= at <= upper + slack:
            problem = (
                f"is {at:g}, outside its joint's limits: use {lower:.3g} to {upper:.3g} {unit}"
            )
            raise Mistake(problem, "arms", arm.name, "gripper", key)


def _fingers(
    arm: Arm, model: ET.Element, home: Mapping[str, float], force_n: float
) -> dict[str, Vec3]:
    """The way that each finger opens at the tool. It also limits their joints to this force."""
    gripper, tree = arm.gripper, TransformTree(ET.tostring(model, encoding="unicode"))
    shut, ajar = ({**home, gripper.joint: gripper.position_m(share)} for share in (0, _NUDGE))
    tool = tree.pose_of(arm.tool_frame, shut)
    driven = [j for j in tree.joints if gripper.joint in (j.name, j.mimic and j.mimic[0])]
    shifts_m = {}
    for link in (link for joint in driven for link in links_below(model, joint.origin[1])):
        held_m = tree.pose_of(link, shut).to_local(tool.xyz_m)
        if any(shift_m := tool.to_local(tree.pose_of(link, ajar).to_world(held_m))):
            shifts_m[link] = shift_m
    furthest_m = max((math.hypot(*shift_m) for shift_m in shifts_m.values()), default=0.0)
    if furthest_m < 1e-6:
        place = ("arms", arm.name, "gripper", "joint")
        raise Mistake("it moves no finger at the tool: check it and the arm's tool", *place)
    lever = furthest_m / abs(ajar[gripper.joint] - shut[gripper.joint])
    for joint in model.iterfind("joint"):
        if joint.attrib["name"] in (j.name for j in driven):
            _limit_effort(joint, force_n * lever)
    axes = {link: rotations.scaled(m, 1 / math.hypot(*m)) for link, m in shifts_m.items()}
    if _span_m(tree, [*axes], ajar) < _span_m(tree, [*axes], shut) - 1e-9:
        _log.warning(
            f"the {arm.name} arm's fingers seem to close as it opens: swap closed and open"
        )
    if len(driven) == 1:  # One jaw closes against a finger that is part of the hand.
        hand, jaw, *_ = driven[0].origin
        axes[hand] = rotations.scaled(axes[jaw], -1)
    if not any(
        link.findall("collision") for link in model.iterfind("link") if link.get("name") in axes
    ):
        _log.warning(f"the {arm.name} arm's fingers have no collision shapes, so it cannot grasp")
    return axes


def _span_m(tree: TransformTree, links: list[str], positions: Mapping[str, float]) -> float:
    """The sum of the distances between these links' origins."""
    origins_m = [tree.pose_of(link, positions).xyz_m for link in links]
    return sum(starmap(math.dist, combinations(origins_m, 2)))


def _limit_effort(joint: ET.Element, most: float) -> None:
    if (limit := joint.find("limit")) is None:
        limit = ET.SubElement(joint, "limit", velocity="10")
    limit.set("effort", numbers([min(float(limit.get("effort", 0)) or _USUAL_EFFORT, most)]))


def _import_meshes(model: ET.Element, fingers: set[str]) -> None:
    """Each file's path is absolute by now. The WidowX's meshes come with wsp, and stay."""
    own = ET.Element("robot")
    own.extend(link for link in model.iterfind("link") if not widowx.has_meshes(link))
    with under("urdf"):
        import_meshes(own, Path(), dict.fromkeys(fingers, "coarse"))
