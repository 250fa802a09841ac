"""What the graph says of a controller, and whether a config fits it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wsp_core.robot_config import GRIPPER_ACTIONS, ControllerConfig

# The parameters that say which joints a controller has, and what its numbers mean.
PARAMETERS = ("joints", "joint", "joint_names", "interface_name", "allow_partial_joints_goal")

ACTIVE = "active"


@dataclass(frozen=True)
class ControllerState:
    """A node that takes commands. With no `manager` to report on it, it counts as active."""

    node: str  # Its full name.
    parameters: Mapping[str, Any] = field(
        default_factory=dict
    )  # Those of `PARAMETERS` that it has.
    manager: str = ""
    state: str = ACTIVE

    @property
    def joints(self) -> list[str]:
        """In its own order. Empty if it does not say."""
        given = self.parameters
        # A Franka's hand lists both fingers, and the first is the one that is commanded.
        one = [given["joint"]] if given.get("joint") else list(given.get("joint_names", ()))[:1]
        return list(given.get("joints") or one)

    @property
    def interface(self) -> str:
        """What a forward controller's numbers are: position, velocity or effort."""
        return str(self.parameters.get("interface_name") or "position")

    def misfit(self, config: ControllerConfig) -> str:
        """Why the config's commands would move the wrong joints or none. Empty if they fit."""
        ours, theirs = list(config.joints), self.joints
        if config.type == "forward_position" and self.interface != "position":
            return f"{self.node} takes {self.interface}, not position: name a position controller"
        if config.type in GRIPPER_ACTIONS:
            fits = ours == theirs or "joint" not in self.parameters
        elif config.type == "moveit_servo" or not self.parameters.get("joints"):
            fits = True
        elif config.type == "forward_position":
            fits = ours == theirs  # Its messages are bare numbers, so their order matters.
        elif self.parameters.get("allow_partial_joints_goal"):
            fits = set(ours) <= set(theirs)
        else:
            fits = set(ours) == set(theirs)
        if fits:
            return ""
        return (
            f"{self.node} has the joints [{', '.join(theirs)}], and the config gives "
            f"[{', '.join(ours)}]: list the controller's own, in its order"
        )

    def inactivity(self) -> str:
        """Says so if it drops commands, and how to activate it. Empty if it is active."""
        if self.state == ACTIVE:
            return ""
        name = self.node.rpartition("/")[2]
        return (
            f"the controller {self.node} is {self.state}: start the robot's program, or run "
            f"ros2 control switch_controllers -c {self.manager} --activate {name}"
        )
