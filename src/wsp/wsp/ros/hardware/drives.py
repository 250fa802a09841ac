"""The one way out to the motors. It sends only while armed, and disarms when anything is amiss."""

import math
import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from wsp.ros.hardware.cameras import CameraFeed
from wsp.ros.hardware.connection import RobotConnection
from wsp.ros.hardware.controllers import ControllerClient, Joints, ServoClient, open_controller
from wsp.ros.hardware.joint_states import JointStates
from wsp_core.errors import WspError
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.records import Pose
from wsp_core.robot import Robot, Vector
from wsp_core.robot_config import RobotConfig
from wsp_core.safety.guards import TURN_LEVER_M
from wsp_core.safety.interlock import Interlock
from wsp_core.topics import WORLD_FRAME

_BLIND_S = 1.0
_WATCH_S = 0.02


class Drives(Interlock):
    """The robot's controllers behind its interlock. It is used from two threads, under `lock`."""

    def __init__(
        self,
        connection: RobotConnection,
        config: RobotConfig,
        robot: Robot,
        tree: TransformTree,
        states: JointStates,
        view: CameraFeed,
    ) -> None:
        super().__init__(is_hardware=True)
        self._config, self._robot, self._states, self._view = config, robot, states, view
        self._tree = tree
        self.lock = threading.RLock()
        self.on_disarm: list[Callable[[], None]] = []  # To hold what is not an arm.
        self._controllers: list[ControllerClient] = []
        self._servoed: dict[str, str] = {}  # The flange of each arm that takes twists.
        root = next((j.origin[1] for j in tree.joints if j.name == "wsp_base"), WORLD_FRAME)
        for given in config.controllers:
            if given.type == "moveit_servo":
                name, arm = next(
                    item for item in config.arms.items() if item[1].joints == given.joints
                )
                self._servoed[name] = arm.tool.link
                frame = root.replace("model_world", WORLD_FRAME)
                self._controllers.append(
                    ServoClient(connection, given, frame, partial(self._in_root, arm.tool.link))
                )
            else:
                self._controllers.append(open_controller(connection, given))
        connection.wait_for(self._controller_problem)
        self._targets = self.measured()
        self._gripped = False  # Whether the grippers have had a target from us.
        connection.node.create_timer(_WATCH_S, self._watch)

    def measured(self) -> Vector:
        """The latest measured joint vector."""
        latest = self._states.latest
        return np.array(
            [latest[name].position if name in latest else 0.0 for name in self._robot.joint_names]
        )

    def _named(self, values: Vector) -> dict[str, float]:
        return dict(zip(self._robot.joint_names, values.tolist(), strict=True))

    def _in_root(self, link: str, joints: Joints) -> Pose:
        fixed = [j.origin for j in self._tree.joints if j.kind == "fixed" and j.name != "wsp_base"]
        return chain_to(link, [*fixed, *self._tree.moving(joints)])

    def standing_targets(self) -> Vector:
        """The targets in force. While disarmed, they follow the measured pose."""
        with self.lock:
            if not self.armed:
                self._targets = self._resting_targets()
            return self._targets

    def _resting_targets(self) -> Vector:
        """The measured pose. A gripper keeps its target, or it would drop what it holds."""
        targets = self.measured()
        for arm in self._robot.arms:
            at, gripper = self._robot.joint_slice(arm).stop, arm.gripper
            opening = gripper.opening(float((self._targets if self._gripped else targets)[at]))
            targets[at] = gripper.position_m(min(1.0, max(0.0, opening)))
        return targets

    def _controller_problem(self) -> str:
        return next(filter(None, (controller.problem() for controller in self._controllers)), "")

    def _unsafe(self) -> str:
        stale_s = self._config.limits.stale_state_s
        return self._states.stale(stale_s) or self._view.silence(_BLIND_S + stale_s)

    def arm(self) -> None:
        """Lets motion through. Raises `WspError` if state, camera or a controller is missing."""
        with self.lock:
            if problem := not self.stopped and (self._unsafe() or self._controller_problem()):
                raise WspError(f"the robot cannot be armed: {problem}")
            self.standing_targets()
            super().arm()

    def disarm(self, cause: str) -> None:
        """Holds the robot where it is. With stale state, where it was last sent."""
        with self.lock:
            if self.armed:
                super().disarm(cause)
                is_stale = self._states.stale(self._config.limits.stale_state_s)
                self._targets = self._targets if is_stale else self._resting_targets()
                held = self._named(self._targets)
                for controller in self._controllers:
                    controller.send(held, held, held)
                for hold in self.on_disarm:
                    hold()

    def send(self, start: Vector, end: Vector) -> None:
        """Commands one sample period's motion between two joint vectors, if it is armed."""
        with self.lock:
            self._watch()
            if not self.armed:
                return
            before, targets, measured = map(self._named, (start, end, self.measured()))
            for controller in self._controllers:
                controller.send(before, targets, measured)
            self._targets, self._gripped = end, True

    def _watch(self) -> None:
        with self.lock:
            if self.armed and (problem := self._unsafe() or self._tracking_error()):
                self.disarm(problem)

    def _tracking_error(self) -> str:
        most_rad = self._config.limits.max_tracking_error_rad
        targets, measured = self._named(self._targets), self._named(self.measured())
        for arm in self._robot.arms:
            if link := self._servoed.get(arm.name):  # Servo chooses its own joints.
                gap_m = math.dist(
                    self._in_root(link, targets).xyz_m, self._in_root(link, measured).xyz_m
                )
                if gap_m > most_rad * TURN_LEVER_M:
                    return f"tracking error: {link} is {gap_m * 1000:.0f} mm from its target"
                continue
            for joint in arm.joints:
                if (gap_rad := abs(targets[joint.name] - measured[joint.name])) > most_rad:
                    return f"tracking error: {joint.name} is {gap_rad:.2f} rad from its target"
        return ""
