"""Builds the embedded scene: the room, the task's boxes and the robot."""

import math
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as ET

import sapien

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_sim.rendering.cameras import FAST_SHADER, Preset
from wsp_sim.robots import widowx
from wsp_sim.robots.kinematics import to_sapien
from wsp_sim.robots.meshes import lighter
from wsp_sim.tasks import cabinet
from wsp_sim.tasks.built_in import Box

_FRICTION = 0.5
_FINGER_FRICTION = 1.0

# Stiffness and damping. The force limits come from the URDF.
_ARM_GAINS = (1000.0, 60.0)
_FINGER_GAINS = (2000.0, 100.0)

_DRAWER_DRAG_N_S_M = 10.0


def add_box(
    scene: Any, name: str, size_m: Vec3, pose: Pose, rgb: Vec3 | None, mass_kg: float | None = None
) -> Any:
    half_m = [side / 2 for side in size_m]
    builder = scene.create_actor_builder()
    builder.add_box_collision(
        half_size=half_m,
        material=sapien.physx.PhysxMaterial(_FRICTION, _FRICTION, 0.0),
        density=(mass_kg or 1.0) / (size_m[0] * size_m[1] * size_m[2]),
    )
    if rgb is not None:
        material = sapien.render.RenderMaterial(base_color=[*rgb, 1.0], roughness=0.6)
        builder.add_box_visual(half_size=half_m, material=material)
    builder.set_initial_pose(to_sapien(pose))
    return builder.build(name) if mass_kg else builder.build_static(name)


def add_room(scene: Any, *, visible: bool) -> None:
    top_m, riser_m = widowx.TABLE_HEIGHT_M, widowx.RISER_HEIGHT_M
    parts: list[tuple[str, Vec3, Vec3, Vec3]] = [
        ("table", (1.5, 1.0, 0.05), (0, -0.1, top_m - 0.025), (0.62, 0.57, 0.48)),
        ("floor", (6.0, 6.0, 0.1), (0, 0, -0.05), (0.16, 0.17, 0.19)),
        ("wall", (6.0, 0.1, 3.0), (0, 0.75, 1.5), (0.42, 0.47, 0.53)),
    ]
    parts += [
        (f"{arm} riser", (0.09, 0.09, riser_m), (*xy_m, top_m + riser_m / 2), (0.35, 0.36, 0.38))
        for arm, xy_m in widowx.BASE_XY_M.items()
    ]
    for name, size_m, xyz_m, rgb in parts:
        add_box(scene, name, size_m, Pose(xyz_m=xyz_m), rgb if visible else None)


def light(scene: Any, preset: Preset) -> str:
    """Returns the preset's shader. The fast one has its lights built in."""
    if preset == "fast":
        return FAST_SHADER
    scene.set_ambient_light([0.4, 0.4, 0.4])
    scene.add_directional_light(
        [0.25, 0.3, -1], [1.8, 1.8, 1.8], shadow=True, shadow_scale=1.2, shadow_map_size=2048
    )
    return "rt" if preset == "rt" else "default"


def add_task_box(scene: Any, box: Box, *, visible: bool) -> Any:
    rgb = box.linear_rgb if visible else None
    entity = add_box(scene, box.name, box.size_m, box.pose, rgb, box.mass_kg)
    if box.mass_kg:
        # A sleeping body reports no contacts, and the validator needs them.
        entity.find_component_by_type(sapien.physx.PhysxRigidDynamicComponent).sleep_threshold = 0
    return entity


def add_cabinet(scene: Any, placed: cabinet.Cabinet, *, visible: bool) -> Any:
    """An articulation with two links, the cabinet and its drawer."""
    builder = scene.create_articulation_builder()
    carcass = builder.create_link_builder()
    drawer = builder.create_link_builder(carcass)
    for link, name, boards in (
        (carcass, "cabinet", cabinet.carcass_boards()),
        (drawer, "drawer", cabinet.drawer_boards()),
    ):
        link.set_name(name)
        density = cabinet.DRAWER_MASS_KG / sum(math.prod(board.size_m) for board in boards)
        for board in boards:
            pose, half_m = sapien.Pose(board.centre_m), [side / 2 for side in board.size_m]
            surface = sapien.physx.PhysxMaterial(_FRICTION, _FRICTION, 0.0)
            link.add_box_collision(pose, half_m, material=surface, density=density)
            if visible:
                look = sapien.render.RenderMaterial(
                    base_color=[*board.linear_rgb, 1.0], roughness=0.6
                )
                link.add_box_visual(pose, half_m, material=look)
    outwards_wxyz = rotations.from_rotation_vector((0, 0, -math.pi / 2))  # A joint slides along x.
    drawer.set_joint_name("drawer_slide")
    drawer.set_joint_properties(
        "prismatic",
        limits=[[0, cabinet.LONGEST_TRAVEL_M]],
        pose_in_parent=sapien.Pose(cabinet.HANDLE_M, outwards_wxyz),
        pose_in_child=sapien.Pose(q=outwards_wxyz),
        damping=_DRAWER_DRAG_N_S_M,
    )
    builder.set_initial_pose(to_sapien(placed.pose))
    articulation = builder.build(fix_root_link=True)
    articulation.sleep_threshold = 0
    return articulation


def add_robot(scene: Any, urdf: str, preset: Preset | None) -> Any:
    tree = ET.fromstring(urdf.replace(widowx.MESH_URI, ""))
    for mesh in tree.iter("mesh"):
        file = widowx.assets_folder() / mesh.attrib["filename"]
        mesh.set("filename", str(lighter(file) if preset == "fast" else file))
    if preset is None:
        for link in tree.iter("link"):
            link[:] = [child for child in link if child.tag != "visual"]

    loader = scene.create_urdf_loader()
    loader.set_material(_FRICTION, _FRICTION, 0.0)
    for arm in widowx.BASE_XY_M:
        for finger in widowx.FINGER_LINKS:
            loader.set_link_material(f"{arm}_{finger}", _FINGER_FRICTION, _FINGER_FRICTION, 0.0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "robot.urdf"
        ET.ElementTree(tree).write(path)
        builder = loader.load_file_as_articulation_builder(str(path))

    # The fingers meet when shut, and the hand's shapes overlap the wrist's.
    for bit, arm in enumerate(widowx.BASE_XY_M):
        hand = {f"{arm}_{name}" for name in ("link_4", "link_6", *widowx.FINGER_LINKS)}
        for link_builder in builder.link_builders:
            if link_builder.name in hand:
                link_builder.collision_groups[2] |= 1 << bit
    articulation = builder.build()

    articulation.sleep_threshold = 0
    for link in articulation.links:
        link.disable_gravity = True  # The real controller compensates for it.
    efforts = {j.get("name"): float(x.attrib["effort"]) for j in tree for x in j.iterfind("limit")}
    for joint in articulation.active_joints:
        gains = _FINGER_GAINS if joint.type == "prismatic" else _ARM_GAINS
        joint.set_drive_properties(*gains, force_limit=efforts[joint.name])
    return articulation
