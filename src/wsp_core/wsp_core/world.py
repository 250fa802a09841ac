"""What a world offers: physics for the controller, and pictures for the cameras."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wsp_core.clock import SAMPLE_TICKS, TICK_S
from wsp_core.records import CameraState, Contact, ObjectState, Pose
from wsp_core.robot import Arm, Camera, Robot, Vector

RgbImage = NDArray[np.uint8]


@dataclass(frozen=True)
class Sample:
    """Measured state that is cheap enough to read every few ticks."""

    joint_names: list[str]  # Every moving joint, driven or not.
    positions: list[float]
    velocities: list[float]
    objects: tuple[ObjectState, ...]


@dataclass(frozen=True)
class FrameState:
    """Measured state that is read once a frame. Keys are arm names."""

    tool_poses: dict[str, Pose]
    holding: dict[str, str]
    contacts: dict[str, tuple[Contact, ...]]
    cameras: tuple[CameraState, ...]
    success: bool | None


Survey = FrameState  # Its name in the first release.


class Kinematics(Protocol):
    """The geometry of a robot's arms. `joints_rad` holds one arm's joints, without its gripper."""

    def forward(self, arm: Arm, joints_rad: Vector) -> Pose:
        """The tool's world pose."""

    def inverse(self, arm: Arm, tool_pose: Pose, seed_rad: Vector) -> Vector | None:
        """The solution nearest the seed, which may break joint limits, or None."""

    def jacobian(self, arm: Arm, joints_rad: Vector) -> Vector:
        """Shape (6, joints): the tool's linear and then angular world velocity for each joint's."""

    def skeleton(self, arm: Arm, joints_rad: Vector) -> Vector:
        """Shape (joints + 1, 3): the world position in metres of each joint, then of the tool."""


class Physics(Protocol):
    """A robot among objects, which can be driven and measured."""

    robot: Robot
    kinematics: Kinematics
    urdf: str  # Rooted at the world frame.
    table_height_m: float

    def advance(
        self, start: Vector, end: Vector, *, ticks: int = SAMPLE_TICKS, force: bool = False
    ) -> None:
        """Runs `ticks` of physics between two joint vectors, with the targets of `tick_targets`.

        With `force` the joints are placed on their targets instead of driven there.
        """

    def sample(self) -> Sample:
        """Measures the joints and the objects."""

    def survey(self) -> FrameState:
        """Measures tool and camera poses, contacts and success, which takes longer."""

    def close(self) -> None:
        """Frees what the world holds. It cannot be used afterwards."""


class Renderer(Protocol):
    """Pictures of a world. Each is an RGB array of shape (height, width, 3)."""

    def render(self, camera: str) -> RgbImage:
        """What one of the robot's cameras sees now."""

    def begin_renders(self, cameras: Sequence[str]) -> list[Callable[[], RgbImage]]:
        """Starts a picture of this moment for each camera, and returns what fetches each.

        Physics may go on meanwhile, but fetch them before asking for another picture.
        """

    def look(self, camera: Camera, optical_pose: Pose) -> RgbImage:
        """What a camera that is not the robot's would see from this world pose."""

    def layers(self, camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        """Which pixels are the robot, and each pixel's depth in millimetres (0 for none)."""

    def arrange(self, sample: Sample) -> None:
        """Puts everything where a sample has it, to be drawn. Physics cannot go on from there."""


class World(Physics, Renderer, Protocol):
    """Where a take happens: a simulated scene, or a real robot."""


def tick_targets(start: Vector, end: Vector, ticks: int) -> Iterator[tuple[Vector, Vector]]:
    """Drive targets and velocities for the ticks between two recorded joint actions.

    Bags hold only the actions, so changing this changes the meaning of every bag.
    """
    velocity = (end - start) / (ticks * TICK_S)
    for tick in range(1, ticks):
        yield start + (end - start) * (tick / ticks), velocity
    yield end, velocity
