"""The 14 Task 3 commands, their keys and their sizes."""

import math
from dataclasses import dataclass
from typing import Literal

from wsp_core.errors import Refusal, unknown_name
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Record

Family = Literal["planar", "vertical", "rotation", "gripper"]

CONTINUOUS = "continuous"  # The command name that a window of continuous motion is given.

MIN_SCALE = 0.05
MAX_SCALE = 4.0


@dataclass(frozen=True)
class CommandSpec:
    """What a command does, and the browser's codes for the keys that send it."""

    family: Family
    axis: Vec3  # World frame for a translation, tool frame for a rotation; x is a gripper's sign.
    key_codes: tuple[str, ...]


COMMANDS: dict[str, CommandSpec] = {
    "up": CommandSpec("planar", (0, 1, 0), ("KeyW", "ArrowUp")),
    "down": CommandSpec("planar", (0, -1, 0), ("KeyS", "ArrowDown")),
    "left": CommandSpec("planar", (-1, 0, 0), ("KeyA", "ArrowLeft")),
    "right": CommandSpec("planar", (1, 0, 0), ("KeyD", "ArrowRight")),
    "lift": CommandSpec("vertical", (0, 0, 1), ("KeyQ",)),
    "delift": CommandSpec("vertical", (0, 0, -1), ("KeyE",)),
    "roll_neg": CommandSpec("rotation", (-1, 0, 0), ("KeyU",)),
    "roll_pos": CommandSpec("rotation", (1, 0, 0), ("KeyO",)),
    "pitch_neg": CommandSpec("rotation", (0, -1, 0), ("KeyK",)),
    "pitch_pos": CommandSpec("rotation", (0, 1, 0), ("KeyI",)),
    "yaw_neg": CommandSpec("rotation", (0, 0, -1), ("KeyJ",)),
    "yaw_pos": CommandSpec("rotation", (0, 0, 1), ("KeyL",)),
    "close": CommandSpec("gripper", (-1, 0, 0), ("KeyZ",)),
    "open": CommandSpec("gripper", (1, 0, 0), ("KeyX",)),
}

# The planar commands in a camera's image, whose u runs rightwards and v downwards.
SCREEN_AXES = {"up": (0, -1, 0), "down": (0, 1, 0), "left": (-1, 0, 0), "right": (1, 0, 0)}


class StepSizes(Record):
    """The size of each step at a scale of 1. The defaults are Task 3's."""

    planar_step: float = 0.06  # Metres, along the table.
    lateral_step_mult: float = 1.0  # A further factor for left and right.
    vertical_step: float = 0.02  # Metres.
    rotate_deg: float = 8.0
    gripper_step: float = 0.2  # A share of the gripper's travel.

    def of(self, motion: CommandSpec) -> float:
        """One command's step: metres, radians, or a share of the gripper's travel."""
        if motion.family == "planar":
            return self.planar_step * (self.lateral_step_mult if motion.axis[0] else 1.0)
        if motion.family == "vertical":
            return self.vertical_step
        if motion.family == "rotation":
            return math.radians(self.rotate_deg)
        return self.gripper_step


def find_command(name: str) -> CommandSpec:
    """The command of this name. Raises `Refusal` if there is none."""
    if name not in COMMANDS:
        raise Refusal(unknown_name("command", name, COMMANDS))
    return COMMANDS[name]


def check_scale(scale: float) -> float:
    """Return a command's scale, or raise `Refusal` if it is out of range or not a number."""
    if not MIN_SCALE <= scale <= MAX_SCALE:
        raise Refusal(f"scale {scale:g} is out of range: use {MIN_SCALE:g} to {MAX_SCALE:g}")
    return scale
