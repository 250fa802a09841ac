"""Cameras in a SAPIEN scene."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
import sapien

from wsp_core.robot import Camera
from wsp_core.world import RgbImage

Preset = Literal["fast", "shadows"]

_FAST_SHADER = Path(__file__).parent / "shaders" / "fast"
_FRAME_DEADLINE_S = 120

# From an optical frame to SAPIEN's camera frame, which looks along x with z up.
_BODY_IN_OPTICAL = sapien.Pose(q=[0.5, 0.5, -0.5, 0.5])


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


def light(scene: Any, preset: Preset) -> None:
    """Chooses the shader for cameras made from now on. The fast one has its lights built in."""
    sapien.render.set_picture_format("Color", "r8g8b8a8unorm")
    sapien.render.set_camera_shader_dir(str(_FAST_SHADER) if preset == "fast" else "default")
    if preset == "shadows":
        scene.set_ambient_light([0.4, 0.4, 0.4])
        scene.add_directional_light(
            [0.25, 0.3, -1], [1.8, 1.8, 1.8], shadow=True, shadow_scale=1.2, shadow_map_size=2048
        )


class MountedCamera:
    def __init__(self, camera: Camera, optical_link: Any) -> None:
        self._component = sapien.render.RenderCameraComponent(camera.width_px, camera.height_px)
        self._component.set_perspective_parameters(
            0.01,
            10.0,
            camera.focal_px,
            camera.focal_px,
            camera.width_px / 2,
            camera.height_px / 2,
            0,
        )
        self._component.local_pose = _BODY_IN_OPTICAL
        optical_link.entity.add_component(self._component)

    def capture(self) -> RgbImage:
        with _deadline():
            self._component.take_picture()
            rgba = self._component.get_picture("Color")
        return np.asarray(rgba, dtype=np.uint8)[..., :3]
