"""Any URDF in SAPIEN at a table, for the mock robot."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree as ET

import numpy as np
import sapien

from wsp_core.errors import WspError
from wsp_core.geometry.transforms import TransformTree
from wsp_core.robot import Camera, Vector
from wsp_core.robot_config import RobotConfig
from wsp_core.topics import WORLD_FRAME
from wsp_core.world import RgbImage
from wsp_sim.rendering.cameras import FAST_SHADER, SceneCamera
from wsp_sim.robots import ROBOTS, find_robot
from wsp_sim.robots.configured import optical_frame, tool_frame
from wsp_sim.robots.urdf import link_of, numbers
from wsp_sim.tasks.colours import GREEN, RED
from wsp_sim.worlds import scenery

_SIZE_PX = (320, 240)
_FOVY_DEG = 50.0

_GAINS = (4000.0, 120.0)  # It runs 30 ms behind its targets.
_BLOCK_M = 0.05
_ROD_RGBA = "0.3 0.36 0.45 1"


class MockWorld:
    """A configured robot that passes through itself, with a block under each of its tools."""

    def __init__(self, config: RobotConfig, framed_urdf: str) -> None:
        scene = self._scene = scenery.empty_scene(visible=True)
        model = self._model = scenery.load_urdf(scene, _loadable(framed_urdf), friction=1.0)
        self._joints = {joint.name: joint for joint in model.active_joints}
        self.joint_names = list(self._joints)
        self._mimics = {j.name: j.mimic for j in TransformTree(framed_urdf).joints if j.mimic}
        for joint in model.active_joints:
            joint.set_drive_properties(
                *_GAINS, force_limit=20 if joint.type == "prismatic" else 300
            )
        if unknown := set(config.mock.home) - set(self._joints):
            raise WspError(f"mock.home has {min(unknown)}, which is not in the URDF: remove it")
        home = self._with_mimics(config.mock.home)
        model.set_qpos([home.get(name, 0.0) for name in self.joint_names])
        self.step(home)
        self._furnish(config)
        self._cameras = {
            name: SceneCamera(scene, FAST_SHADER, _SIZE_PX, _FOVY_DEG) for name in config.cameras
        }

    def _furnish(self, config: RobotConfig) -> None:
        top_m = config.table_height_m
        objects = [scenery.block("table", (3, 3, 0.05), (0, 0, top_m - 0.025), scenery.TABLE_RGB)]
        for name, rgb in zip(config.arms, (RED, GREEN), strict=False):
            x_m, y_m, _ = self._model.find_link_by_name(tool_frame(name)).entity_pose.p.tolist()
            under_m = (x_m, y_m + 0.06, top_m + _BLOCK_M / 2)
            objects.append(scenery.block("block", (_BLOCK_M,) * 3, under_m, rgb, 0.04))
        for item in objects:
            scenery.add_object(self._scene, item, visible=True)
        self._fallback_eye = sapien.Pose([0, -1.0, top_m + 0.8], [0.4384, -0.8988, 0, 0])

    def lens(self, name: str) -> Camera:
        """What the camera of this name reports of itself. They are all alike."""
        return Camera.of(name, name, _SIZE_PX, _FOVY_DEG)

    def _with_mimics(self, values: Mapping[str, float]) -> dict[str, float]:
        return dict(values) | {
            name: values[leader] * factor + offset
            for name, (leader, factor, offset) in self._mimics.items()
            if leader in values and name in self._joints
        }

    def step(self, positions: Mapping[str, float]) -> None:
        """Runs one tick with these joint targets. A joint that is not named keeps its target."""
        for name, position in self._with_mimics(positions).items():
            self._joints[name].set_drive_target(position)
        self._scene.step()

    def state(self) -> dict[str, tuple[float, float]]:
        """Each joint's position and velocity."""
        positions, velocities = self._model.get_qpos().tolist(), self._model.get_qvel().tolist()
        return dict(zip(self.joint_names, zip(positions, velocities, strict=True), strict=True))

    def render(self, camera: str) -> RgbImage:
        """From the camera's configured pose, or from above the table if it has none."""
        link = self._model.find_link_by_name(optical_frame(camera))
        return self._cameras[camera].capture(link.entity_pose if link else self._fallback_eye)


def _mesh_file(uri: str) -> Path | None:
    if (file := Path(uri.removeprefix("file://"))).is_absolute() and file.is_file():
        return file
    files = (find_robot(name).mesh_file(uri, light=True) for name in ROBOTS)
    return next(filter(None, files), None)


def _loadable(urdf: str) -> ET.Element:
    """Without meshes that are not here. If none are left, the links are drawn as rods."""
    model = ET.fromstring(urdf)
    for link in model.iterfind("link"):
        for part in list(link):
            if (mesh := part.find("geometry/mesh")) is None:
                continue
            if file := _mesh_file(mesh.attrib["filename"]):
                mesh.set("filename", str(file))
            else:
                link.remove(part)
    if model.find("link/visual/geometry/mesh") is not None:
        return model
    bare = {
        link.get("name"): link for link in model.iterfind("link") if link.find("visual") is None
    }
    for joint in model.iterfind("joint"):
        name, parent, origin = joint.get("name", ""), link_of(joint, "parent"), joint.find("origin")
        is_frame = parent == WORLD_FRAME or name.startswith("wsp_") or "_tcp" in name
        if parent in bare and origin is not None and not is_frame:
            _add_rod(bare[parent], np.array(origin.get("xyz", "0 0 0").split(), dtype=float))
    return model


def _add_rod(link: ET.Element, end_m: Vector) -> None:
    if (length_m := float(np.linalg.norm(end_m))) > 0.02:
        tilt_rad, heading_rad = np.arccos(end_m[2] / length_m), np.arctan2(end_m[1], end_m[0])
        visual = ET.SubElement(link, "visual")
        ET.SubElement(visual, "origin", xyz=numbers(end_m / 2), rpy=f"0 {tilt_rad} {heading_rad}")
        ET.SubElement(ET.SubElement(visual, "geometry"), "box", size=f"0.06 0.06 {length_m + 0.03}")
        ET.SubElement(ET.SubElement(visual, "material", name="rod"), "color", rgba=_ROD_RGBA)
