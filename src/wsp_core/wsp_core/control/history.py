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
    """The state between two commands, which an undo goes back to."""

    number: int  # Of the last result, refused or not.
    index: int  # Of the last command that ran.
    tick: int
    positions: Sequence[float]  # Measured, in the order of the world's `Sample`.
    packed_telemetry: bytes

    @classmethod
    def of(cls, number: int, index: int, sample: Sample, telemetry: Telemetry) -> "Checkpoint":
        """Keep a state, with its telemetry compressed."""
        packed = zlib.compress(telemetry.model_dump_json().encode(), 1)
        return cls(number, index, telemetry.tick, array("d", sample.positions), packed)

    @property
    def telemetry(self) -> Telemetry:
        """The telemetry at this moment, unpacked anew at each call."""
        return Telemetry.model_validate_json(zlib.decompress(self.packed_telemetry))

    @property
    def sample(self) -> Sample:
        """The positions of joints and objects, for drawing. It has no joint names or speeds."""
        return Sample([], list(self.positions), [], self.telemetry.objects)


class History:
    """The joint targets of every sample from tick 0, and a checkpoint before each command."""

    def __init__(self, first_targets: Vector) -> None:
        self.checkpoints: list[Checkpoint] = []  # The moment before each command that ran.
        self._width = len(first_targets)
        self._values = array("d", first_targets)

    def add(self, targets: Vector) -> None:
        """Append the next sample's targets."""
        self._values.extend(targets)

    def targets_at(self, tick: int) -> Vector:
        """A copy of the targets of the last sample at or before `tick`."""
        start = tick // SAMPLE_TICKS * self._width
        return np.array(self._values[start : start + self._width])

    def take_back(self) -> Checkpoint:
        """Forget the last command and its targets, and return the checkpoint before it."""
        checkpoint = self.checkpoints.pop()
        del self._values[(checkpoint.tick // SAMPLE_TICKS + 1) * self._width :]
        return checkpoint


def advance_as_recorded(
    world: World, info: TakeInfo, tick: int, start: Vector, end: Vector
) -> None:
    """Replay the sample period that ends at `tick`, from the targets `start` to `end`.

    It does to the world exactly what the live take did, so that a replay matches bit for bit.
    """
    world.advance(start, end, force=info.settings.runtime_execution_mode == "force_qpos")
    if tick % info.frame_ticks == 0:
        world.survey()  # Some tasks latch their success when asked.
