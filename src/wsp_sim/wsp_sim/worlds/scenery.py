"""Builds SAPIEN scenes: the room, a `SceneSpec`'s bodies, and robots from their URDF."""

import math
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as ET

import sapien

from wsp_core.clock import TICK_S
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_core.scene import TABLE_HEIGHT_M, Box, Cabinet, SceneObject
from wsp_sim.rendering.cameras import FAST_SHADER, Preset
from wsp_sim.robots import RobotModel
from wsp_sim.robots.kinematics import to_sapien

TABLE_RGB = (0.62, 0.57, 0.48)

_FRICTION = 0.5
_FINGER_FRICTION = 1.0
_DRAWER_DRAG_N_S_M = 10.0


def empty_scene(*, visible: bool, tgs: bool = False, iterations: tuple[int, int] = (16, 2)) -> Any:
    """A scene that steps by one tick. Only a `visible` one needs Vulkan.

    `iterations` are the solver's, for position and velocity. SAPIEN's default solver, TGS, is off
    unless asked for, as it reports 1 cm/s for a stack that stands still.
    """
    sapien.physx.set_scene_config(enable_tgs=tgs)
    sapien.physx.set_body_config(
        solver_position_iterations=iterations[0], solver_velocity_iterations=iterations[1]
    )
    systems = [sapien.physx.PhysxCpuSystem()]
    scene = sapien.Scene([*systems, sapien.render.RenderSystem()] if visible else systems)
    scene.set_timestep(TICK_S)
    return scene


def light(scene: Any, preset: Preset) -> str:
    """Adds the preset's lights and returns its shader. The fast shader has its lights built in."""
    if preset == "fast":
        return FAST_SHADER
    scene.set_ambient_light([0.4, 0.4, 0.4])
    scene.add_directional_light(
        [0.25, 0.3, -1], [1.8, 1.8, 1.8], shadow=True, shadow_scale=1.2, shadow_map_size=2048
    )
    return "rt" if preset == "rt" else "default"


def block(
    name: str, size_m: Vec3, xyz_m: Vec3, rgb: Vec3, mass_kg: float | None = None
) -> SceneObject:
    """A box that is square to the world's axes, with its centre at `xyz_m`."""
    pose, box = Pose(xyz_m=xyz_m), Box(size_m=size_m)
    return SceneObject(role=name, name=name, pose=pose, linear_rgb=rgb, mass_kg=mass_kg, box=box)


ROOM = (
    block("table", (1.5, 1.0, 0.05), (0, -0.1, TABLE_HEIGHT_M - 0.025), TABLE_RGB),
    block("floor", (6.0, 6.0, 0.1), (0, 0, -0.05), (0.16, 0.17, 0.19)),
    block("wall", (6.0, 0.1, 3.0), (0, 0.75, 1.5), (0.42, 0.47, 0.53)),
)


def add_object(scene: Any, item: SceneObject, *, visible: bool) -> Any:
    """Returns its entity. Raises `WspError` if it has no shape that this version knows."""
    if item.box is None:
        raise WspError(f"{item.name} has no shape that this wsp knows: give it one, or update wsp")
    builder = scene.create_actor_builder()
    density = (item.mass_kg or 1.0) / math.prod(item.box.size_m)
    _add_box(builder, item.box, (0, 0, 0), density, item.linear_rgb if visible else None)
    builder.set_initial_pose(to_sapien(item.pose))
    if item.mass_kg is None:
        return builder.build_static(item.name)
    entity = builder.build(item.name)
    # A sleeping body reports no contacts, and the validator needs them.
    entity.find_component_by_type(sapien.physx.PhysxRigidDynamicComponent).sleep_threshold = 0
    return entity


def _add_box(builder: Any, box: Box, centre_m: Vec3, density: float, rgb: Vec3 | None) -> None:
    pose, half_m = sapien.Pose(centre_m), [side / 2 for side in box.size_m]
    surface = sapien.physx.PhysxMaterial(_FRICTION, _FRICTION, 0.0)
    builder.add_box_collision(pose, half_m, material=surface, density=density)
    if rgb is not None:
        look = sapien.render.RenderMaterial(base_color=[*rgb, 1.0], roughness=0.6)
        builder.add_box_visual(pose, half_m, material=look)


def add_cabinet(scene: Any, cabinet: Cabinet, *, visible: bool) -> Any:
    """Returns an articulation with two links, the cabinet and its drawer."""
    builder = scene.create_articulation_builder()
    carcass = builder.create_link_builder()
    drawer = builder.create_link_builder(carcass)
    for link, name, panels in (
        (carcass, "cabinet", cabinet.carcass),
        (drawer, "drawer", cabinet.drawer),
    ):
        link.set_name(name)
        density = cabinet.drawer_mass_kg / sum(math.prod(panel.size_m) for panel in panels)
        for panel in panels:
            _add_box(link, panel, panel.centre_m, density, panel.linear_rgb if visible else None)
    outwards_wxyz = rotations.from_rotation_vector((0, 0, -math.pi / 2))  # A joint slides along x.
    drawer.set_joint_name("drawer_slide")
    drawer.set_joint_properties(
        "prismatic",
        limits=[[0, cabinet.travel_m]],
        pose_in_parent=sapien.Pose(cabinet.handle_m, outwards_wxyz),
        pose_in_child=sapien.Pose(q=outwards_wxyz),
        damping=_DRAWER_DRAG_N_S_M,
    )
    builder.set_initial_pose(to_sapien(cabinet.pose))
    articulation = builder.build(fix_root_link=True)
    articulation.sleep_threshold = 0
    return articulation


def load_urdf(
    scene: Any,
    urdf: ET.Element,
    friction: float,
    *,
    fixed: bool = True,
    fingers: Collection[str] = (),
    overlapping: Sequence[Collection[str]] | None = None,
) -> Any:
    """Adds a robot whose meshes are absolute paths, and returns its articulation.

    The links in each group of `overlapping` pass through each other, and by default all do.
    A `fixed` robot's links have no weight, as a real arm's controller compensates for it.
    """
    loader = scene.create_urdf_loader()
    loader.fix_root_link = fixed
    loader.set_material(friction, friction, 0.0)
    for finger in fingers:
        loader.set_link_material(finger, _FINGER_FRICTION, _FINGER_FRICTION, 0.0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "robot.urdf"
        ET.ElementTree(urdf).write(path)
        builder = loader.load_file_as_articulation_builder(str(path))
    links = builder.link_builders
    for bit, group in enumerate(overlapping or [{link.name for link in links}]):
        for link in links:
            if link.name in group:
                link.collision_groups[2] |= 1 << bit
    articulation = builder.build()
    articulation.sleep_threshold = 0
    for link in articulation.links:
        link.disable_gravity = fixed
    return articulation


def add_robot(scene: Any, model: RobotModel, urdf: str, preset: Preset | None) -> Any:
    """Returns the articulation of the model's `urdf`, with its drives set up."""
    tree = ET.fromstring(urdf)
    for mesh in tree.iter("mesh"):
        uri = mesh.attrib["filename"]
        mesh.set("filename", str(model.mesh_file(uri, light=preset == "fast") or uri))
    if preset is None:
        for link in tree.iter("link"):
            link[:] = [child for child in link if child.tag != "visual"]
    fingers = [finger for arm in model.arms.values() for finger in arm.finger_axes]
    overlapping = [arm.overlapping_links for arm in model.arms.values()]
    articulation = load_urdf(scene, tree, _FRICTION, fingers=fingers, overlapping=overlapping)
    efforts = {j.get("name"): float(x.attrib["effort"]) for j in tree for x in j.iterfind("limit")}
    for joint in articulation.active_joints:
        gains = model.gains["prismatic" if joint.type == "prismatic" else "revolute"]
        joint.set_drive_properties(*gains, force_limit=efforts[joint.name])
    return articulation
