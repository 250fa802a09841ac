"""An episode's motion in common units, whatever it came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wsp_core.robot import Vector


@dataclass(frozen=True)
class Limb:
    """An arm, as far as the source tells one from another."""

    name: str
    columns: Sequence[int]  # Of the motion's `joints`.
    openings: Vector | None = None  # Its gripper's target in each row, from 0 (shut) to 1.
    tool_m: Vector | None = None  # Its tool's position, (points, 3), every `tool_stride` rows.


@dataclass(frozen=True)
class Motion:
    """Rows at a fixed rate, all finite."""

    rate_hz: float
    joints: Vector  # (rows, joints) in radians: the targets, or failing those the readings.
    limbs: Sequence[Limb]
    measured: Vector | None = None  # The readings of the same joints, if `joints` are targets.
    limits: Vector | None = None  # As `saturated_rows` takes them.
    guarded: NDArray[np.bool_] | None = None  # The rows in which a guard held the robot back.
    tool_stride: int = 1

    @property
    def path(self) -> Vector:
        """The joints, and then the grippers."""
        grippers = (limb.openings for limb in self.limbs if limb.openings is not None)
        return np.column_stack([self.joints, *grippers])
