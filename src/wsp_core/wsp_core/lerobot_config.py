"""How a file names a LeRobot robot or teleoperator, and which joint each of its values is."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, model_validator

from wsp_core.errors import Mistake
from wsp_core.sections import Section

# Relative to the graph's namespace, so that two graphs cannot command each other's robot.
COMMANDS_TOPIC = "lerobot/commands"
JOINT_STATES_TOPIC = "lerobot/joint_states"

DELTA_KEYS = ("delta_x", "delta_y", "delta_z")  # Forward, left and up, from -1 to 1.


def camera_topic(camera: str) -> str:
    """Where the pictures of a LeRobot robot's camera are published."""
    return f"lerobot/{camera}/image_raw/compressed"


class JointMap(Section):
    """A joint's position is its device's value, times `scale`, plus `offset`."""

    joint: str
    degrees: bool = False  # Whether the value is first turned from degrees into radians.
    scale: float = 1.0
    offset: float = 0.0

    @model_validator(mode="after")
    def _can_be_undone(self) -> "JointMap":
        if not self.scale:
            raise Mistake("is 0, so the joint could never move: give another number", "scale")
        return self

    @property
    def factor(self) -> float:
        """The joint's travel for one unit of the device's value."""
        return math.radians(self.scale) if self.degrees else self.scale


class LeRobotConfig(Section):
    """A device by the name of its type in LeRobot, such as `so101_follower`."""

    type: str
    options: dict[str, Any] = Field(default_factory=dict)  # The fields of its LeRobot config.
    joints: dict[str, JointMap] = Field(default_factory=dict)  # By LeRobot's key.
    rate_hz: float = Field(50.0, ge=25, le=250)  # How often it is read.

    @model_validator(mode="after")
    def _names_each_joint_once(self) -> "LeRobotConfig":
        keys: dict[str, str] = {}
        for key, entry in self.joints.items():
            if (first := keys.setdefault(entry.joint, key)) != key:
                raise Mistake(f"{first} is {entry.joint} too: name each joint once", "joints", key)
        return self

    def to_joints(self, values: Mapping[str, float]) -> dict[str, float]:
        """A device's values as joint positions, in radians or metres."""
        return {m.joint: values[key] * m.factor + m.offset for key, m in self.joints.items()}

    def to_values(self, joints: Mapping[str, float]) -> dict[str, float]:
        """Joint positions as a device's values."""
        return {key: (joints[m.joint] - m.offset) / m.factor for key, m in self.joints.items()}


class DeviceConfig(LeRobotConfig):
    """The whole file of a teleoperator. It gives `joints`, or else moves one arm's tool."""

    moves: Literal["left", "right"] | None = None  # For `delta_x`, `delta_y`, `delta_z`, `gripper`.

    @model_validator(mode="after")
    def _has_one_use(self) -> "DeviceConfig":
        if bool(self.joints) == bool(self.moves):
            raise Mistake("give joints for a leader arm, or else moves: left for a pad or keyboard")
        return self
