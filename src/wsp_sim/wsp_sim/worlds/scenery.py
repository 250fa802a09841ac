"""Builds SAPIEN scenes: the room, and a `SceneSpec`'s rigid bodies and cabinet."""

import math
from collections.abc import Mapping
from typing import Any

import sapien

from wsp_core import assets
from wsp_core.clock import TICK_S
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_core.scene import (
    TABLE_CENTRE_M,
    TABLE_HEIGHT_M,
    TABLE_SIZE_M,
    Cabinet,
    SceneObject,
    Surface,
)
from wsp_core.shapes import Box
from wsp_sim.rendering.materials import material_of, textured_box
from wsp_sim.robots.kinematics import to_sapien

TABLE_RGB = (0.62, 0.57, 0.48)
FRICTION = 0.5

_DRAWER_DRAG_N_S_M = 10.0
_ROLLING_DRAG_PER_S = 4.0  # PhysX has no rolling friction, so a ball would never come to rest.
_OTHER_WALLS = (  # Their sizes and centres.
    ((0.1, 6.0, 3.0), (-3.0, 0.0, 1.5)),
    ((0.1, 6.0, 3.0), (3.0, 0.0, 1.5)),
    ((6.0, 0.1, 3.0), (0.0, -3.0, 1.5)),
)
_X_TO_Z = sapien.Pose(q=rotations.from_rotation_vector((0, -math.pi / 2, 0)))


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


def block(
    name: str, size_m: Vec3, xyz_m: Vec3, rgb: Vec3, mass_kg: float | None = None
) -> SceneObject:
    """A box that is square to the world's axes, with its centre at `xyz_m`."""
    pose, box = Pose(xyz_m=xyz_m), Box(size_m=size_m)
    return SceneObject(role=name, name=name, pose=pose, linear_rgb=rgb, mass_kg=mass_kg, box=box)


def room(surfaces: Mapping[str, Surface]) -> list[SceneObject]:
    """The table, the floor and the wall. Those not in `surfaces` have their usual ones."""
    usual = (
        block("table", (*TABLE_SIZE_M, 0.05), (*TABLE_CENTRE_M, TABLE_HEIGHT_M - 0.025), TABLE_RGB),
        block("floor", (6.0, 6.0, 0.1), (0, 0, -0.05), (0.16, 0.17, 0.19)),
        block("wall", (6.0, 0.1, 3.0), (0, 0.75, 1.5), (0.42, 0.47, 0.53)),
    )
    return [item.model_copy(update=dict(surfaces.get(item.name, ()))) for item in usual]


def add_other_walls(scene: Any, wall: SceneObject) -> None:
    """For cameras that look aside or back. They are only drawn, so physics is as without them."""
    for size_m, xyz_m in _OTHER_WALLS:
        entity = sapien.Entity().add_component(textured_box(size_m, Surface.model_validate(wall)))
        entity.pose = sapien.Pose(xyz_m)
        scene.add_entity(entity)


def add_object(scene: Any, item: SceneObject, *, visible: bool) -> Any:
    """Returns its entity. Raises `WspError` if its shape is unknown, or PhysX cannot make it."""
    if item.shape is None:
        raise WspError(f"{item.name} has no shape that this wsp knows: give it one, or update wsp")
    builder, surface = scene.create_actor_builder(), Surface.model_validate(item)
    is_textured_box = visible and item.box and item.texture
    _add_shape(builder, item, material_of(surface) if visible and not is_textured_box else None)
    builder.set_initial_pose(to_sapien(item.pose))
    entity = builder.build_static(item.name) if item.mass_kg is None else builder.build(item.name)
    if is_textured_box:
        entity.add_component(textured_box(item.shape.size_m, surface))
    body = entity.find_component_by_type(sapien.physx.PhysxRigidBaseComponent)
    if not body.collision_shapes:  # SAPIEN only logs it, and the body would fall through the table.
        raise WspError(f"physics cannot make a solid of {item.name}: mend its mesh or its size")
    if item.mass_kg is not None:
        body.sleep_threshold = (
            0  # A sleeping body reports no contacts, and the validator needs them.
        )
        if item.box is None:
            body.angular_damping = _ROLLING_DRAG_PER_S
    return entity


def _add_shape(builder: Any, item: SceneObject, look: Any) -> None:
    """`look` is a material, or None for physics alone."""
    mass_kg, surface = item.mass_kg or 1.0, sapien.physx.PhysxMaterial(FRICTION, FRICTION, 0.0)
    if box := item.box:
        _add_box(builder, box, (0, 0, 0), mass_kg / math.prod(box.size_m), look)
    elif cylinder := item.cylinder:
        form = (_X_TO_Z, cylinder.radius_m, cylinder.height_m / 2)
        volume_m3 = math.prod(cylinder.size_m) * math.pi / 4
        builder.add_cylinder_collision(*form, surface, mass_kg / volume_m3)
        if look:
            builder.add_cylinder_visual(*form, look)
    elif sphere := item.sphere:
        volume_m3 = math.prod(sphere.size_m) * math.pi / 6
        builder.add_sphere_collision(sapien.Pose(), sphere.radius_m, surface, mass_kg / volume_m3)
        if look:
            builder.add_sphere_visual(sapien.Pose(), sphere.radius_m, look)
    elif mesh := item.mesh:
        centred = sapien.Pose(rotations.scaled(mesh.bounds.centre_m, -1))
        builder.add_multiple_convex_collisions_from_file(
            str(assets.cached(mesh.hulls)),
            centred,
            material=surface,
            density=mass_kg / mesh.volume_m3,
        )
        if look:
            file = str(assets.cached(mesh.visual))
            builder.add_visual_from_file(file, centred, material=None if mesh.coloured else look)


def _add_box(builder: Any, box: Box, centre_m: Vec3, density: float, look: Any) -> None:
    pose, half_m = sapien.Pose(centre_m), [side / 2 for side in box.size_m]
    surface = sapien.physx.PhysxMaterial(FRICTION, FRICTION, 0.0)
    builder.add_box_collision(pose, half_m, material=surface, density=density)
    if look:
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
            look = material_of(Surface(linear_rgb=panel.linear_rgb)) if visible else None
            _add_box(link, panel, panel.centre_m, density, look)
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
