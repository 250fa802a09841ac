"""Any URDF in SAPIEN at a table, for the mock robot."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree as ET

import sapien

from wsp_core import assets
from wsp_core.errors import Mistake, WspError
from wsp_core.geometry.transforms import TransformTree
from wsp_core.robot import Camera
from wsp_core.robot_config import RobotConfig
from wsp_core.world import RgbImage
from wsp_sim.meshes.urdf_files import import_meshes
from wsp_sim.rendering.cameras import SceneCamera
from wsp_sim.rendering.lighting import light
from wsp_sim.robots import widowx
from wsp_sim.robots.configured import optical_frame, tool_frame
from wsp_sim.robots.rods import add_rods
from wsp_sim.tasks.colours import GREEN, RED
from wsp_sim.worlds import scenery
from wsp_sim.worlds.articulations import load_urdf

_SIZE_PX = (320, 240)
_FOVY_DEG = 50.0

_GAINS = (4000.0, 120.0)  # It runs 30 ms behind its targets.
_BLOCK_M = 0.05


class MockWorld:
    """A configured robot that passes through itself, with a block under each of its tools."""

    def __init__(self, config: RobotConfig, framed_urdf: str) -> None:
        scene = self._scene = scenery.empty_scene(visible=True)
        model = self._model = load_urdf(scene, _loadable(framed_urdf), friction=1.0)
        self._joints = {joint.name: joint for joint in model.active_joints}
        self.joint_names = list(self._joints)
        self._mimics = {j.name: j.mimic for j in TransformTree(framed_urdf).joints if j.mimic}
        for joint in model.active_joints:
            joint.set_drive_properties(
                *_GAINS, force_limit=20 if joint.type == "prismatic" else 300
            )
        if unknown := set(config.simulated.home) - set(self._joints):
            raise Mistake(
                "is not in the URDF: remove it", config.simulated_key, "home", min(unknown)
            )
        home = self._with_mimics(config.simulated.home)
        model.set_qpos([home.get(name, 0.0) for name in self.joint_names])
        self.step(home)
        self._furnish(config)
        shader = light(scene)
        self._cameras = {n: SceneCamera(scene, shader, _SIZE_PX, _FOVY_DEG) for n in config.cameras}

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
    if (file := Path(uri)).is_absolute() and file.is_file():
        return file
    return assets.cached(uri) if assets.is_asset(uri) else widowx.mesh_file(uri, light=True)


def _loadable(urdf: str) -> ET.Element:
    """Without meshes that are not here. If none are left, the links are drawn as rods."""
    with suppress(WspError):  # Lighter ones, if all are here and the `meshes` extra is too.
        import_meshes(lighter := ET.fromstring(urdf), Path(), {})
        urdf = ET.tostring(lighter, encoding="unicode")
    model = ET.fromstring(urdf)
    for link in model.iterfind("link"):
        for part in list(link):
            if (mesh := part.find("geometry/mesh")) is None:
                continue
            if file := _mesh_file(mesh.attrib["filename"]):
                mesh.set("filename", str(file))
            else:
                link.remove(part)
    add_rods(model)
    return model
