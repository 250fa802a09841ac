"""What the interlock needs of each controller's drive."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from wsp_core.hardware.joint_states import Joints, JointStates
from wsp_core.robot_config import GripperConfig, RobotConfig

_SAME_OF_TRAVEL = 0.1


@dataclass(frozen=True)
class DriveContext:
    """What all of a robot's drives share.

    `report` takes a controller's topic, and a sentence on what went wrong with it. An empty
    sentence says that all is well again.
    """

    config: RobotConfig
    states: JointStates
    report: Callable[[str, str], None]
    clock: Callable[[], float]


class Drive(Protocol):
    """Decides what to send to one of the robot's controllers."""

    def problem(self) -> str:
        """Why the controller would not obey, or empty if it would."""

    def resting_targets(self) -> Joints:
        """The targets from which its joints would start, if the robot were armed now."""

    def start(self, targets: Joints) -> None:
        """Begins from these targets, as the robot is armed. It sends nothing."""

    def send(self, targets: Joints) -> None:
        """Commands one sample period's motion."""

    def watch(self) -> str:
        """Sends what is overdue, and says why the robot must be disarmed, if it must."""

    def is_catching_up(self) -> bool:
        """Whether some of the motion that it was given has yet to begin."""

    def hold(self, *, trusted: bool) -> None:
        """Ends all motion. `trusted` says whether the joint states can be believed."""


class Grip:
    """A gripper's last target, which outlasts a disarming, or it would drop what it holds."""

    def __init__(self, gripper: GripperConfig, states: JointStates) -> None:
        self._gripper, self._states = gripper, states
        self._kept: tuple[float, float] | None = None  # The target, and where the fingers were.

    def keep(self, target: float | None) -> None:
        """Remembers the target that the gripper was left with, or that it has none."""
        fingers = self._states.latest[self._gripper.joint].position
        self._kept = None if target is None else (target, fingers)

    def kept_target(self) -> float | None:
        """That target, unless something else has moved the fingers away from it since."""
        if self._kept:
            (low, high), slack = sorted(self._kept), _SAME_OF_TRAVEL * self._gripper.travel
            if low - slack <= self._states.latest[self._gripper.joint].position <= high + slack:
                return self._kept[0]
        self._kept = None
        return None

    def resting_target(self) -> float:
        """The kept target, or else where the fingers are."""
        kept = self.kept_target()
        return self._states.latest[self._gripper.joint].position if kept is None else kept
