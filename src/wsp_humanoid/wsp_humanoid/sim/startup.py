"""Starts the humanoid's simulator. SAPIEN loads only here, after its Vulkan driver is chosen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wsp_core.errors import WspError
from wsp_core.robot import Camera, Vector
from wsp_sim.rendering import vulkan

if TYPE_CHECKING:
    from wsp_humanoid.sim.world import HumanoidWorld


def prepare_renderer(*, software: bool = False, deadline_s: float = vulkan.PROBE_DEADLINE_S) -> str:
    """Chooses the Vulkan device, and names it with the shader. A camera needs this done first."""
    return f"fast on {vulkan.prepare(software=software, deadline_s=deadline_s)}"


def check_render_preset(preset: str) -> None:
    """Raises `WspError` for a preset that the humanoid's world does not have."""
    if preset not in ("", "auto", "fast"):
        raise WspError("a humanoid is drawn with the fast preset alone: leave --render-preset out")


def build_world(
    start_pose_rad: Sequence[float] | Vector, camera: Camera | None = None
) -> "HumanoidWorld":
    """A new world, with the robot standing in these 29 joint angles."""
    from wsp_humanoid.sim.world import HumanoidWorld

    return HumanoidWorld(start_pose_rad, camera)
