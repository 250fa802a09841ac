"""Simulated robots: what the world needs to know of one, and how it is found by name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from wsp_core.geometry.rotations import Vec3
from wsp_core.plugins import Registry
from wsp_core.robot import CameraChoice, Robot
from wsp_core.scene import SceneObject

DEFAULT_ROBOT = "widowx_ai_pair"


@dataclass(frozen=True)
class ArmModel:
    """What physics needs to know of an arm, beyond its URDF."""

    link_prefix: str  # The names of its links, and of no others, begin with this.
    finger_axes: Mapping[str, Vec3]  # The way that each finger link opens, in the tool's frame.
    overlapping_links: Collection[str]  # These pass through each other.
    ik_seed_rad: Sequence[float]  # Joint angles from which its start pose is solved.


class RobotModel(Protocol):
    """A robot that stands at the table. A package adds one with an entry point in `wsp.robots`."""

    name: str  # Also that of its entry point, and of the `Robot` that it describes.
    arms: Mapping[str, ArmModel]
    stands: Sequence[SceneObject]  # Fixed bodies that come with it.
    gains: Mapping[str, tuple[float, float]]  # Stiffness and damping, for revolute and prismatic.

    def describe(self, cameras: CameraChoice) -> Robot:
        """Its joints and the chosen cameras. Raises `WspError` for a camera that it lacks."""

    def urdf(self) -> str:
        """Rooted at the world frame, with a link for each tool frame and optical frame.

        Each joint's effort limits its drive. A joint that mimics another gets the same target.
        """

    def mesh_file(self, uri: str, *, light: bool) -> Path | None:
        """The file of a mesh in its URDF, else None. A `light` one may have fewer triangles."""


ROBOTS: Registry[RobotModel] = Registry("robot", {DEFAULT_ROBOT: "wsp_sim.robots.widowx:PAIR"})


def find_robot(name: str = DEFAULT_ROBOT) -> RobotModel:
    """Raises `WspError` if no robot of that name is installed."""
    return ROBOTS.load(name)
