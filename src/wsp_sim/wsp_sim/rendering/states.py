"""The one loop that draws recorded states again, with no physics."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from wsp_core.looks import Look
from wsp_core.records import Pose
from wsp_core.robot import Camera
from wsp_core.world import RgbImage

State = TypeVar("State")
State_contra = TypeVar("State_contra", contravariant=True)


class StateRenderer(Protocol[State_contra]):
    """A world that can be put in a recorded state and looked at. Every `World` is one."""

    def arrange(self, state: State_contra, /) -> None:
        """Puts everything where the state has it."""

    def render(self, camera: str, /) -> RgbImage:
        """What a camera sees now: (height, width, 3)."""

    def layers(self, camera: str, /) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        """Which pixels are the robot, and each pixel's depth in millimetres (0 for none)."""

    def close(self) -> None:
        """Frees the scene."""


def arranged(world: StateRenderer[State], states: Iterable[State]) -> Iterator[State]:
    """Yields each state while the world is in it."""
    for state in states:
        world.arrange(state)
        yield state


def draw_states(
    world: StateRenderer[State], states: Iterable[State], camera: str
) -> Iterator[RgbImage]:
    """A frame for each state. The world stays in that state until the next is asked for."""
    return (world.render(camera) for _ in arranged(world, states))


@dataclass(frozen=True)
class RecordedScene(Generic[State]):
    """A take's world and its recorded states."""

    world: StateRenderer[State]
    renderer: str  # The device and shaders, in words.
    cameras: Sequence[Camera]  # The main one first.
    last_tick: int
    states: Callable[[int], Iterable[State]]  # One every so many ticks, from 0 to `last_tick`.
    optical_pose: Callable[[str], Pose]  # A camera's, in the world frame, as arranged now.
    look: Look | None = None  # If it is not the usual one.
    # The roles of its objects, and which of them each pixel of a camera shows, from 1, or else 0.
    objects: tuple[Sequence[str], Callable[[str], NDArray[np.uint8]]] | None = None
