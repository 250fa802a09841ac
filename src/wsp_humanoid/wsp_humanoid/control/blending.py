"""Keeps the command continuous: into a motion, over a jump in it, and back to standing."""

from typing import Literal

from wsp_core.clock import SAMPLE_S
from wsp_core.robot import Vector
from wsp_humanoid.control.reference import STANDING, Setpoint

Mode = Literal["standing", "blending", "tracking", "fallen"]

_BLEND_STEPS = round(0.5 / SAMPLE_S)


class Blender:
    """Eases the command over half a second whenever its source changes."""

    def __init__(self) -> None:
        self._origin = self._command = STANDING
        self._steps = _BLEND_STEPS
        self._was_stale = True

    def step(self, setpoint: Setpoint | None) -> tuple[Vector, Mode]:
        """The command and mode for one control step. With no setpoint, the reference is stale."""
        if (setpoint is None) != self._was_stale or (setpoint and setpoint.after_jump):
            self._origin, self._steps = self._command, 0
        self._was_stale = setpoint is None
        self._steps += 1
        self._command = setpoint.command if setpoint else STANDING
        if self._steps >= _BLEND_STEPS:
            return self._command, "tracking" if setpoint else "standing"
        share = self._steps / _BLEND_STEPS
        self._command = self._origin + share**2 * (3 - 2 * share) * (self._command - self._origin)
        return self._command, "blending"
