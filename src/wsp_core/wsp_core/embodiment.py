"""A simulated robot as data. A take stores it, unless it is the built-in pair."""

from pydantic import Field

from wsp_core.cameras import CameraChoice, CameraSpec
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Record
from wsp_core.robot import Arm, Robot
from wsp_core.safety.limits import Limits
from wsp_core.scene import SceneObject


class SimulatedArm(Record):
    """An arm, and what physics needs to know of it beyond its URDF."""

    arm: Arm
    links: tuple[str, ...]  # Its own, from the base outwards.
    finger_axes: dict[str, Vec3]  # The way that each finger link opens, in the tool's frame.
    overlapping_links: tuple[str, ...]  # These pass through each other.
    home_rad: tuple[float, ...]


class Embodiment(Record):
    """A robot that stands at the simulator's table."""

    name: str
    # Rooted at the world frame, with a link for each tool and camera. A joint's effort limits its
    # drive. Only the arms' joints, their grippers' and those that mimic one can move.
    urdf: str
    arms: tuple[SimulatedArm, ...]
    cameras: tuple[CameraSpec, ...]  # The first is the head camera.
    stands: tuple[SceneObject, ...] = ()  # Fixed bodies that come with it.
    gains: dict[str, tuple[float, float]]  # Stiffness and damping, for revolute and prismatic.
    rotor_inertias: dict[str, float] = Field(default_factory=dict)  # In kg m² or kg, for the same.
    limits: Limits = Limits()
    # Whether its tools start at each scene's start poses, solved from home. If not, it starts at
    # home, and no task's expert drives it.
    follows_scene: bool = False

    def describe(self, cameras: CameraChoice) -> Robot:
        """Its joints and the chosen cameras. Raises `WspError` for a camera that it lacks."""
        arms = tuple(simulated.arm for simulated in self.arms)
        return Robot(name=self.name, arms=arms, cameras=cameras.choose(self.cameras))
