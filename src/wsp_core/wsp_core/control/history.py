"""A take so far, kept compactly: enough to go back to any command and replay up to it."""

import zlib
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsp_core.clock import SAMPLE_TICKS
from wsp_core.records import Telemetry
from wsp_core.robot import Vector
from wsp_core.takes import TakeInfo
from wsp_core.world import Sample, World


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """A moment between two commands."""

    number: int  # Of the last result, refused or not.
    index: int  # Of the last command that ran.
    tick: int
    positions: Sequence[float]
    packed_telemetry: bytes

    @classmethod
    def of(cls, number: int, index: int, sample: Sample, telemetry: Telemetry) -> "Checkpoint":
        packed = zlib.compress(telemetry.model_dump_json().encode(), 1)
        return cls(number, index, telemetry.tick, array("d", sample.positions), packed)

    @property
    def telemetry(self) -> Telemetry:
        return Telemetry.model_validate_json(zlib.decompress(self.packed_telemetry))

    @property
    def sample(self) -> Sample:
        """To look at: it has no names and no velocities."""
        return Sample([], list(self.positions), [], self.telemetry.objects)


class History:
    def __init__(self, first_targets: Vector) -> None:
        self.marks: list[Checkpoint] = []  # The moment before each command that ran.
        self._width = len(first_targets)
        self._values = array("d", first_targets)

    def add(self, targets: Vector) -> None:
        self._values.extend(targets)

    def targets_at(self, tick: int) -> Vector:
        start = tick // SAMPLE_TICKS * self._width
        return np.array(self._values[start : start + self._width])

    def take_back(self) -> Checkpoint:
        mark = self.marks.pop()
        del self._values[(mark.tick // SAMPLE_TICKS + 1) * self._width :]
        return mark


def advance_as_recorded(
    world: World, info: TakeInfo, tick: int, start: Vector, end: Vector
) -> None:
    """One sample period, ending at `tick`, with all that the live take did to the world."""
    world.advance(start, end, force=info.settings.runtime_execution_mode == "force_qpos")
    if tick % info.frame_ticks == 0:
        world.survey()  # Some tasks latch their success when asked.
