"""All that the controller needs from a world."""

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
    def forward(self, arm: Arm, joints_rad: Vector) -> Pose:
        """The tool's world pose."""

    def inverse(self, arm: Arm, tool_pose: Pose, seed_rad: Vector) -> Vector | None:
        """The solution nearest the seed, which may break joint limits, or None."""

    def jacobian(self, arm: Arm, joints_rad: Vector) -> Vector:
        """The tool's linear and then angular world velocity, for each joint's."""

    def skeleton(self, arm: Arm, joints_rad: Vector) -> Vector:
        """The world position of each joint, and then of the tool."""


class World(Protocol):
    @property
    def robot(self) -> Robot: ...

    @property
    def kinematics(self) -> Kinematics: ...

    @property
    def urdf(self) -> str: ...

    @property
    def table_height_m(self) -> float: ...

    def advance(
        self, start: Vector, end: Vector, *, ticks: int = SAMPLE_TICKS, force: bool = False
    ) -> None:
        """Run physics with the targets of `tick_targets`.

        With `force` the joints are placed on their targets instead of driven there.
        """

    def sample(self) -> Sample: ...

    def survey(self) -> FrameState: ...

    def render(self, camera: str) -> RgbImage: ...

    def begin_renders(self, cameras: Sequence[str]) -> list[Callable[[], RgbImage]]:
        """Of this moment. Physics may go on meanwhile, but get them before the next picture."""

    def look(self, camera: Camera, optical_pose: Pose) -> RgbImage:
        """Through a camera that is not the robot's."""

    def layers(self, camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        """Which pixels are the robot, and each pixel's depth in millimetres (0 for none)."""

    def arrange(self, sample: Sample) -> None:
        """Put everything where a sample has it, to be looked at. Physics cannot go on from it."""

    def close(self) -> None: ...


def tick_targets(start: Vector, end: Vector, ticks: int) -> Iterator[tuple[Vector, Vector]]:
    """Drive targets and velocities for the ticks between two recorded joint actions.

    Bags hold only the actions, so changing this changes the meaning of every bag.
    """
    velocity = (end - start) / (ticks * TICK_S)
    for tick in range(1, ticks):
        yield start + (end - start) * (tick / ticks), velocity
    yield end, velocity
