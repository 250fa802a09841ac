"""Loads URDFs into a SAPIEN scene: robots, and a task's articulated objects."""

import sys
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as ET

from wsp_core import assets
from wsp_core.embodiment import Embodiment
from wsp_core.errors import WspError
from wsp_core.scene import ArticulatedObject
from wsp_sim.rendering.cameras import Preset
from wsp_sim.robots import widowx
from wsp_sim.robots.kinematics import to_sapien
from wsp_sim.robots.urdf import moving_link_of, only_for_physics
from wsp_sim.worlds.scenery import FRICTION

_FINGER_FRICTION = 1.0


def _urdf_loader(scene: Any) -> Any:
    """SAPIEN's parser imports trimesh if it can, which takes a second, and then never uses it."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("trimesh", None)
    try:
        return scene.create_urdf_loader()
    finally:
        if modules["trimesh"] is None:
            del modules["trimesh"]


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
    loader = _urdf_loader(scene)
    loader.fix_root_link = fixed
    loader.set_material(friction, friction, 0.0)
    for finger in fingers:
        loader.set_link_material(finger, _FINGER_FRICTION, _FINGER_FRICTION, 0.0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "robot.urdf"
        ET.ElementTree(urdf).write(path)
        try:
            builder = loader.load_file_as_articulation_builder(str(path))
        except Exception as error:  # SAPIEN's parser asserts, and raises plain exceptions.
            raise WspError(
                f"SAPIEN refuses the URDF of {urdf.get('name')} ({error}): mend it"
            ) from error
    links = builder.link_builders
    for record in (record for link in links for record in link.collision_records):
        if record.filename.endswith(".ply"):  # An asset, whose parts are convex already.
            record.type = "multiple_convex_meshes"
    for bit, group in enumerate(overlapping or [{link.name for link in links}]):
        for link in links:
            if link.name in group:
                link.collision_groups[2] |= 1 << bit
    articulation = builder.build()
    articulation.sleep_threshold = 0
    for link in articulation.links:
        link.disable_gravity = fixed
    return articulation


def add_robot(scene: Any, embodiment: Embodiment, preset: Preset | None) -> Any:
    """Returns its articulation, with the drives set up."""
    tree = with_files(embodiment.urdf, preset)
    fingers = [finger for arm in embodiment.arms for finger in arm.finger_axes]
    overlapping = [arm.overlapping_links for arm in embodiment.arms]
    articulation = load_urdf(scene, tree, FRICTION, fingers=fingers, overlapping=overlapping)
    efforts = {j.get("name"): x.get("effort") for j in tree for x in j.iterfind("limit")}
    for joint in articulation.active_joints:
        kind = "prismatic" if joint.type == "prismatic" else "revolute"
        joint.set_drive_properties(*embodiment.gains[kind], float(efforts[joint.name] or 0))
        if inertia := embodiment.rotor_inertias.get(kind):
            joint.set_armature([inertia])
    return articulation


class ArticulatedBody:
    """An articulated object in a scene. `entities` has one for each of its `links`."""

    def __init__(self, scene: Any, item: ArticulatedObject, preset: Preset | None) -> None:
        tree = with_files(item.urdf, preset)
        self.links = item.links
        self._articulation = articulation = load_urdf(scene, tree, FRICTION, overlapping=[()])
        self.entities = [articulation.find_link_by_name(link.role).entity for link in item.links]
        names = [joint.name for joint in articulation.active_joints]
        self._columns = [names.index(link.joint) for link in item.links[1:]]
        for link in articulation.links:
            link.disable_gravity = False
            link.entity.name = moving_link_of(tree, link.name)  # Contacts are known by this name.
        articulation.root_pose = to_sapien(item.pose)
        self.joint_positions = tuple(link.start for link in item.links[1:])

    @property
    def joint_positions(self) -> tuple[float, ...]:
        """In the order of the links that they move."""
        return tuple(self._articulation.get_qpos()[self._columns].tolist())

    @joint_positions.setter
    def joint_positions(self, values: tuple[float, ...]) -> None:
        positions = self._articulation.get_qpos()
        positions[self._columns] = values
        self._articulation.set_qpos(positions)


def with_files(urdf: str, preset: Preset | None) -> ET.Element:
    """With each mesh's path. A bag may have given the URDF, so it can name only wsp's own."""
    tree = ET.fromstring(urdf)
    only_for_physics(tree)
    if preset is None:
        for link in tree.iter("link"):
            link[:] = [child for child in link if child.tag != "visual"]
    for mesh in tree.iter("mesh"):
        uri = mesh.attrib["filename"]
        file = (
            assets.cached(uri)
            if assets.is_asset(uri)
            else widowx.mesh_file(uri, light=preset == "fast")
        )
        if file is None:
            raise WspError(f"{uri} is no mesh that this wsp knows: update wsp")
        mesh.set("filename", str(file))
    return tree
