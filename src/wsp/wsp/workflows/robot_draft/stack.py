"""What was seen of a running robot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wsp_core.hardware.controller_state import ControllerState
from wsp_core.hardware.joint_states import Joints

REPUBLISHER = "joint_state_publisher"  # It repeats a dead driver's last values under new stamps.


@dataclass(frozen=True)
class StateTopic:
    """A topic of joint states, with the nodes that publish it and the positions that it gave."""

    publishers: Sequence[str]
    positions: Joints
    rate_hz: float

    @property
    def is_republished(self) -> bool:
        """Whether it is a copy, and not the driver's own word."""
        return any(REPUBLISHER in node.rpartition("/")[2] for node in self.publishers)


@dataclass(frozen=True)
class FoundController:
    """A node that takes commands at `topic`. `type` is as in a config."""

    type: str
    topic: str
    state: ControllerState


@dataclass(frozen=True)
class Stack:
    """URDFs and joint states by topic, the controllers, and the image topics of colour cameras."""

    descriptions: Mapping[str, str]
    states: Mapping[str, StateTopic]
    controllers: Sequence[FoundController]
    cameras: Sequence[str]
