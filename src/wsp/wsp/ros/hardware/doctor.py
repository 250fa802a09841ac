"""Checks a config against the running robot, for `wsp doctor --robot`. It moves nothing."""

import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from wsp.devices.opening import open_robot
from wsp.ros.hardware.cameras import CameraFeed
from wsp.ros.hardware.connection import RobotConnection
from wsp.ros.hardware.controller_watch import ControllerManagers, ControllerWatch
from wsp.ros.hardware.description import mock_description, read_description
from wsp.ros.hardware.joint_states import follow_joint_states, subscribe_to_states
from wsp.ros.hardware.ports import action_class
from wsp.ros.hardware.survey import LISTEN_S, onlooker, rate_hz
from wsp.settings.configuration import read_robot_config, robot_choice
from wsp.settings.discovery import limit_discovery
from wsp.settings.models import Settings
from wsp.workflows.doctor.check import Check
from wsp.workflows.robot_draft import StateTopic
from wsp_core.errors import WspError
from wsp_core.hardware.joint_states import JointReport, JointStates
from wsp_core.robot_config import GRIPPER_ACTIONS, CameraConfig, ControllerConfig, RobotConfig
from wsp_core.safety import guards
from wsp_sim.robots import configured
from wsp_sim.robots.kinematics import UrdfKinematics

_LEAST_FPS = 5.0
_OTHER_CLOCK_S = 1.0
_AT_BOUND = 0.005  # In metres or radians. An arm may rest on a bound.
_FIXES = {
    guards.JOINT_LIMIT: "check that the URDF is this robot's",
    guards.TABLE: "check table_height_m, base and the arm's tool",
    guards.WORKSPACE: "widen workspace_min_m and workspace_max_m, or move the arm",
    guards.ARMS: "move the arms apart, or check where the URDF places them",
}


def check_robot(settings: Settings) -> list[Check]:
    """The checks of the config that `settings.robot` names. A mock's has only its files checked."""
    try:
        path, is_mock = robot_choice(settings.robot)
        config = read_robot_config(path)
        if is_mock:
            urdf = configured.framed_urdf(config, mock_description(config, path))
            configured.describe(config, urdf, ())
    except WspError as error:
        return [Check("config", False, str(error))]
    checks = [Check("config", True, str(path))]
    if is_mock:
        return checks
    if config.lerobot:
        return [*checks, _check_lerobot(config, path, settings)]
    limit_discovery(settings)
    with onlooker("wsp_doctor", settings) as connection:
        checks += _Examination(connection, config, path).run()
    if config.launch and not all(check.ok for check in checks):
        checks.append(Check("launch", True, f"this config expects: {config.launch}"))
    return checks


def _check_lerobot(config: RobotConfig, path: Path, settings: Settings) -> Check:
    """It connects and reads once. Connecting switches some arms' motors on."""
    assert config.lerobot is not None
    try:
        with closing(open_robot(config, path, settings.lerobot_python)) as device:
            joints = config.lerobot.to_joints(device.first.values)
    except WspError as error:
        return Check("lerobot", False, str(error))
    return Check("lerobot", True, ", ".join(f"{name} {at:.2f}" for name, at in joints.items()))


class _Examination:
    """Each check returns what it found, or raises `WspError` with the fix."""

    def __init__(self, connection: RobotConnection, config: RobotConfig, path: Path) -> None:
        self._connection, self._config, self._path = connection, config, path
        self._managers = ControllerManagers(connection)
        self._states: JointStates | None = None
        self._urdf = ""
        self._deadline_s = time.monotonic() + connection.timeout_s

    def run(self) -> list[Check]:
        config, check = self._config, self._check
        checks = [check("urdf", self._description)]
        checks += [check("state", self._state_topic, t) for t in config.joint_state_topics]
        if any(found.ok for found in checks[1:]):
            checks.append(check("joints", self._joints))
        checks += [check("controller", self._controller, c) for c in config.all_controllers]
        checks += [check("camera", self._camera, *item) for item in config.cameras.items()]
        if self._urdf and self._states:
            checks.append(check("pose", self._pose, self._states))
        return checks

    def _check(self, name: str, *call: Any) -> Check:
        """The checks share one timeout, so that a robot that is not there is reported soon."""
        self._connection.timeout_s = max(2 * LISTEN_S, self._deadline_s - time.monotonic())
        return Check.of(name, *call)

    def _description(self) -> str:
        given = read_description(self._connection, self._config, self._path)
        configured.describe(self._config, urdf := configured.framed_urdf(self._config, given), ())
        self._urdf = urdf
        return f"it has the {len(self._config.measured_joints)} joints and the config's links"

    def _state_topic(self, topic: str) -> str:
        heard: list[JointReport] = []
        name = subscribe_to_states(self._connection, topic, heard.append)
        self._connection.wait_for(lambda: "" if heard else f"{name} is silent: start its driver")
        time.sleep(LISTEN_S)
        reports, publishers = list(heard), self._connection.publishers(name)
        rate, stale_s = rate_hz(reports), self._config.limits.stale_state_s
        if StateTopic(publishers, {}, rate).is_republished:
            raise WspError(
                f"{name} is a copy by {', '.join(publishers)}, which goes on when the driver "
                "dies: put the driver's own topics in joint_state_topics"
            )
        gaps_s = [b.sent_s - a.sent_s for a, b in pairwise(reports)]
        if (gap_s := max(gaps_s, default=LISTEN_S)) > stale_s:
            raise WspError(
                f"{name} comes at {rate:.0f} Hz with a gap of {gap_s:.2f} s, which would disarm "
                f"the robot: publish it faster, or raise limits.stale_state_s from {stale_s}"
            )
        offer = self._connection.node.get_publishers_info_by_topic(name)[0].qos_profile
        qos = offer.reliability.name.lower().replace("_", " ")
        return (
            f"{name} from {', '.join(publishers)}: {rate:.0f} Hz, {qos}, {_stamps(name, reports)}"
        )

    def _joints(self) -> str:
        states = follow_joint_states(self._connection, self._config)
        deadline_s = time.monotonic() + LISTEN_S
        while time.monotonic() < deadline_s:
            if problem := states.problem():
                raise WspError(problem)
            time.sleep(0.05)
        self._states = states
        return "each one is reported, and no two publishers disagree"

    def _controller(self, config: ControllerConfig) -> str:
        watch = ControllerWatch(self._connection, self._managers, config)
        state = watch.wait()[0]
        if problem := watch.problem():
            raise WspError(problem)
        if config.type in GRIPPER_ACTIONS:
            action_class(watch.type)
        elif rivals := self._connection.publishers(watch.name):
            raise WspError(f"{rivals[0]} also publishes {watch.name}: stop it while wsp drives")
        active = "active" if state.manager else "of unknown state, as no manager reports on it"
        joints = "its joints match" if state.joints else "it does not list its joints"
        return f"{state.node} takes {watch.type} at {watch.name}: it is {active}, and {joints}"

    def _camera(self, name: str, config: CameraConfig) -> str:
        feed = CameraFeed(self._connection, name, config, jpeg_quality=80)
        frames = feed.frames
        time.sleep(LISTEN_S)
        if (fps := (feed.frames - frames) / LISTEN_S) < _LEAST_FPS:
            raise WspError(
                f"{feed.topic} gives {fps:.1f} frames a second: lower its resolution, or use its "
                "/compressed topic"
            )
        size = f"{feed.calibration.width}x{feed.calibration.height}"
        timed = "stamps" if feed.is_stamped else "arrival, as its stamps are not on this clock"
        return f"{feed.topic}: {size} at {fps:.0f} fps, timed by {timed}"

    def _pose(self, states: JointStates) -> str:
        config = self._config
        robot = configured.describe(config, self._urdf, ())
        kinematics = UrdfKinematics(self._urdf, robot)
        bounds = guards.Guards(robot, kinematics, config.limits, config.table_height_m)
        measured = np.array([states.latest.get(name, (0.0,))[0] for name in robot.joint_names])
        for arm in robot.arms:
            joints_rad = measured[robot.joint_slice(arm)]
            margins = bounds.margins(arm, joints_rad, bounds.others(arm, measured))
            for guard, margin in margins.items():
                if (margin < -_AT_BOUND).any():
                    raise WspError(f"the {arm.name} arm is beyond its {guard}: {_FIXES[guard]}")
            if bounds.dexterity(arm, joints_rad) < config.limits.singular_stop:
                raise WspError(f"the {arm.name} arm is at a singularity: bend its elbow and wrist")
        return "each arm stands within the guards"


def _stamps(topic: str, reports: list[JointReport]) -> str:
    first_s, last_s = reports[0].stamp_ns / 1e9, reports[-1].stamp_ns / 1e9
    if not last_s:
        return "with no stamps"
    if last_s <= first_s:
        raise WspError(f"the stamps on {topic} do not advance: restart its driver, or its /clock")
    if abs(offset_s := last_s - time.time()) > _OTHER_CLOCK_S:
        return f"stamped by a clock that is {offset_s:+.0f} s from this computer's"
    return "stamped on this computer's clock"
