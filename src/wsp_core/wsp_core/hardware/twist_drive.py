"""Twists for MoveIt Servo, which chooses the arm's joints itself."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from typing_extensions import override

from wsp_core.clock import SAMPLE_S
from wsp_core.geometry import rotations
from wsp_core.hardware.drive import Drive, DriveContext
from wsp_core.hardware.joint_states import Joints
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_core.robot_config import ControllerConfig
from wsp_core.safety.guards import TURN_LEVER_M

_PULL_PER_S = 4.0


class TwistPort(Protocol):
    """Our end of a controller that takes twists."""

    def problem(self) -> str:
        """Why the controller would not obey, or empty if it would."""

    def publish(self, twist: Vector) -> None:
        """Asks for three linear speeds in m/s and three angular ones in rad/s."""


class TwistDrive(Drive):
    """Sends the velocity of the tool's link, and a pull to its target, within the speed limits.

    `link_pose` gives that link's pose at some joint positions, in the frame of the twists.
    """

    def __init__(
        self,
        config: ControllerConfig,
        port: TwistPort,
        context: DriveContext,
        link_pose: Callable[[Joints], Pose],
    ) -> None:
        self._config, self._port, self._context = config, port, context
        self._link_pose = link_pose
        self._target = Pose()

    @override
    def problem(self) -> str:
        return self._port.problem()

    @override
    def resting_targets(self) -> Joints:
        return {name: self._context.states.latest[name].position for name in self._config.joints}

    @override
    def start(self, targets: Joints) -> None:
        self._target = self._link_pose(targets)

    @override
    def send(self, targets: Joints) -> None:
        limits, end = self._context.config.limits, self._link_pose(targets)
        twist = _between(self._target, end) / SAMPLE_S + self._error() * _PULL_PER_S
        linear_m_s, angular_rad_s = np.linalg.norm(twist.reshape(2, 3), axis=1)
        excess = (
            linear_m_s / limits.max_tool_speed_m_s,
            angular_rad_s / limits.max_tool_turn_rad_s,
        )
        self._port.publish(twist / max(1.0, *excess))
        self._target = end

    def _error(self) -> Vector:
        return _between(self._link_pose(self.resting_targets()), self._target)

    @override
    def watch(self) -> str:
        most_rad = self._context.config.limits.max_tracking_error_rad
        gap_m, gap_rad = np.linalg.norm(self._error().reshape(2, 3), axis=1)
        if gap_m > most_rad * TURN_LEVER_M:
            gap = f"{gap_m * 1000:.0f} mm"
        elif gap_rad > most_rad:
            gap = f"turned {gap_rad:.2f} rad"
        else:
            return ""
        return f"tracking error: the tool that {self._config.topic} moves is {gap} from its target"

    @override
    def is_catching_up(self) -> bool:
        return False

    @override
    def hold(self, *, trusted: bool) -> None:
        self._port.publish(np.zeros(6))


def _between(start: Pose, end: Pose) -> Vector:
    turn_rad = rotations.turn_between(start.quat_wxyz, end.quat_wxyz)
    return np.array([*rotations.subtract(end.xyz_m, start.xyz_m), *turn_rad])
