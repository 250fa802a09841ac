"""What retiming needs from a simulated world."""

from typing import Protocol

from wsp_core.errors import WspError, unknown_name
from wsp_core.records import ObjectState
from wsp_core.robot import Vector
from wsp_core.world import FrameState, Sample


class Scene(Protocol):
    """A world that can be driven tick by tick."""

    def drive(self, positions: Vector, velocities: Vector) -> None:
        """Simulates one tick with these joint targets and velocities."""

    def travel_m(self) -> float:
        """How far the drawer is out, as measured."""

    def overlaps(self) -> list[tuple[float, str, str]]:
        """Each depth in metres, and the two bodies."""

    def sample(self) -> Sample:
        """The joints and the objects now."""

    def survey(self) -> FrameState:
        """The tool poses, what each arm holds, and whether the task is done."""


def object_with_role(sample: Sample, role: str) -> ObjectState:
    """Raises `WspError` if the scene has no such object."""
    for item in sample.objects:
        if item.role == role:
            return item
    roles = (item.role for item in sample.objects)
    raise WspError(f"the gate carries an {unknown_name('object', role, roles)}")
