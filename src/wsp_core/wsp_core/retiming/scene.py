"""What retiming needs from a simulated world."""

from typing import Protocol

from wsp_core.errors import WspError, unknown_name
from wsp_core.records import ObjectState
from wsp_core.robot import Vector
from wsp_core.world import FrameState, Sample


class Scene(Protocol):
    def drive(self, positions: Vector, velocities: Vector) -> None:
        """One tick, with these targets."""

    def travel_m(self) -> float:
        """How far the drawer is out, as measured."""

    def overlaps(self) -> list[tuple[float, str, str]]:
        """How deep, in metres, which two bodies lie in each other. An arm's begin with its name."""

    def sample(self) -> Sample: ...

    def survey(self) -> FrameState: ...


def object_with_role(sample: Sample, role: str) -> ObjectState:
    for item in sample.objects:
        if item.role == role:
            return item
    roles = (item.role for item in sample.objects)
    raise WspError(f"the gate carries an {unknown_name('object', role, roles)}")
