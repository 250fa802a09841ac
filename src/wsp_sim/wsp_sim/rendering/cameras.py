"""Cameras in a SAPIEN scene. The RoboTwin worker uses this too, so it needs only SAPIEN."""

import math
import signal
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import sapien
from numpy.typing import NDArray

Preset = Literal["fast", "shadows", "rt"]

FAST_SHADER = str(Path(__file__).parent / "shaders" / "fast")
PLAIN_SHADER = str(Path(FAST_SHADER).with_name("plain"))
_LAYERS_SHADER = str(Path(FAST_SHADER).with_name("layers"))
_FAST_LIGHTS = 3
_FRAME_DEADLINE_S = 300
_KEEPER_SIZE_PX = (3, 3)

# From an optical frame to SAPIEN's camera frame, which looks along x with z up.
BODY_IN_OPTICAL = sapien.Pose(q=[0.5, 0.5, -0.5, 0.5])


@contextmanager
def _deadline() -> Iterator[None]:
    """Ends the process if the driver hangs. It would hold the GIL, so no thread could."""
    if threading.current_thread() is not threading.main_thread() or signal.getitimer(
        signal.ITIMER_REAL
    ) != (0.0, 0.0):
        yield  # The timer is someone else's.
        return
    signal.alarm(_FRAME_DEADLINE_S)
    try:
        yield
    finally:
        signal.alarm(0)


def _expose(scene: Any, cameras: Sequence[Any]) -> None:
    """Starts their pictures, which must be fetched before this is called again."""
    scene.update_render()
    with _deadline():
        for camera in cameras:
            camera.take_picture()


def _fast_shader_for(scene: Any) -> str:
    """Its plain variant, if that draws this scene the same."""
    render = sapien.render
    components = [component for entity in scene.entities for component in entity.components]
    lights = [c for c in components if isinstance(c, render.RenderDirectionalLightComponent)]
    shapes = (
        s for c in components if isinstance(c, render.RenderBodyComponent) for s in c.render_shapes
    )
    is_white = all(
        np.ptp(rgb[:3]) == 0 for rgb in (scene.ambient_light, *(c.color for c in lights))
    )
    is_textured = any(part.material.base_color_texture for shape in shapes for part in shape.parts)
    if len(lights) == 1 and is_white and not is_textured:
        return PLAIN_SHADER
    for _ in range(_FAST_LIGHTS - len(lights)):  # SAPIEN leaves absent ones undefined.
        scene.add_directional_light([0, 0, -1], [0, 0, 0])
    return FAST_SHADER


def _rgb(camera: Any) -> NDArray[np.uint8]:
    with _deadline():
        rgba = camera.get_picture("Color")
    if rgba.dtype != np.uint8:
        rgba = (rgba * 255).clip(0, 255).astype(np.uint8)
    # NumPy takes four times as long to drop the alpha as a JPEG takes to encode.
    return np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.uint8)


class SceneCamera:
    """A pinhole camera that is given the pose of its optical frame with each picture."""

    def __init__(
        self,
        scene: Any,
        shader: str,
        size_px: tuple[int, int],
        fovy_deg: float,
        near_m: float = 0.01,
        calibrated_px: tuple[float, float, float, float] | None = None,
    ) -> None:
        """`calibrated_px` is fx, fy, cx and cy, which then take the place of `fovy_deg`."""
        self._calibrated_px = calibrated_px
        self._scene = scene
        self._lens = (*size_px, math.radians(fovy_deg), near_m, 30.0)
        self._shader = shader
        self._cameras: dict[str, Any] = {}

    def _aimed(self, shader: str, optical_pose: Any) -> Any:
        if shader not in self._cameras:
            is_fast = shader == FAST_SHADER
            sapien.render.set_camera_shader_dir(
                _fast_shader_for(self._scene) if is_fast else shader
            )
            if is_fast:
                sapien.render.set_picture_format("Color", "r8g8b8a8unorm")
            self._cameras[shader] = self._scene.add_camera("wsp", *self._lens)
            if pinhole := self._calibrated_px:
                self._cameras[shader].set_perspective_parameters(*self._lens[3:], *pinhole, 0.0)
            if shader == "default" and self._lens[:2] != _KEEPER_SIZE_PX:
                _keep_default_shader_warm()
        camera = self._cameras[shader]
        camera.entity.set_pose(optical_pose * BODY_IN_OPTICAL)
        return camera

    @staticmethod
    def begin_captures(
        shots: Sequence[tuple["SceneCamera", Any]],
    ) -> list[Callable[[], NDArray[np.uint8]]]:
        """Starts a picture by each camera of a scene at its pose, and returns what fetches it."""
        cameras = [camera._aimed(camera._shader, pose) for camera, pose in shots]
        _expose(shots[0][0]._scene, cameras)
        return [partial(_rgb, camera) for camera in cameras]

    def capture(self, optical_pose: Any) -> NDArray[np.uint8]:
        """An RGB picture of shape (height, width, 3), from a `sapien.Pose` in the world."""
        return self.begin_captures([(self, optical_pose)])[0]()

    def layers(
        self, optical_pose: Any, robot_links: Collection[Any]
    ) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        """Which pixels are the robot, and depth along the optical axis in millimetres."""
        entities, depth_mm = self.entities_and_depth(optical_pose)
        return np.isin(entities, [link.entity.per_scene_id for link in robot_links]), depth_mm

    def entities_and_depth(self, optical_pose: Any) -> tuple[NDArray[np.int32], NDArray[np.uint16]]:
        """The `per_scene_id` of the entity at each pixel, and its depth as `layers` gives it."""
        _expose(self._scene, [camera := self._aimed(_LAYERS_SHADER, optical_pose)])
        with _deadline():
            picture = camera.get_picture("PositionSegmentation")
        return picture[..., 3], (-picture[..., 2]).clip(0).astype(np.uint16)


@cache
def _keep_default_shader_warm() -> SceneCamera:
    """Its BRDF table takes 10 s on a CPU, and is dropped with the last scene that used it."""
    keeper = SceneCamera(sapien.Scene(), "default", _KEEPER_SIZE_PX, 60)
    keeper.capture(sapien.Pose())
    return keeper
