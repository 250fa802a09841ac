"""A real robot as a `World`, and as the backend that always gives that one world."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from typing_extensions import override

from wsp.backends import Backend, Capabilities, ReferenceEpisode
from wsp.ros.hardware.cameras import CameraFeed
from wsp.ros.hardware.connection import RobotConnection
from wsp.ros.hardware.controller_watch import ControllerManagers
from wsp.ros.hardware.description import read_description
from wsp.ros.hardware.head import RobotHead, calibrate_eyes
from wsp.ros.hardware.joint_states import follow_joint_states
from wsp.ros.hardware.ports import open_drive
from wsp_core.cameras import CameraChoice
from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS
from wsp_core.episodes import Episode, ListedEpisode, TaskListing, parse_episode_id
from wsp_core.errors import WspError
from wsp_core.geometry.short_arms import shift_problem
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.hardware.drives import Drives
from wsp_core.io.documents import located
from wsp_core.records import CameraState
from wsp_core.robot import Vector
from wsp_core.robot_config import RobotConfig
from wsp_core.world import FrameState, Sample, World
from wsp_sim.robots import configured
from wsp_sim.robots.kinematics import UrdfKinematics

_log = logging.getLogger(__name__)

_EPISODES_PER_TASK = 50
_BLIND_S = 1.0
_LEAST_GAP_S = 0.75 * SAMPLE_S  # So that making up for a late sample hurries the robot but little.


class RobotWorld(World):
    """Sends targets to a robot's controllers, and reads its joint states. It draws nothing."""

    def __init__(
        self, connection: RobotConnection, config: RobotConfig, config_file: Path, jpeg_quality: int
    ) -> None:
        with located(config_file):
            described = read_description(connection, config, config_file)
            self.urdf = configured.framed_urdf(config, described)
            configured.describe(config, self.urdf, ())  # A mistake here is named before any wait.
        self.table_height_m = config.table_height_m
        self._states = follow_joint_states(connection, config)
        self.feeds = [
            CameraFeed(connection, name, c, jpeg_quality) for name, c in config.cameras.items()
        ]
        if config.head and config.head.calibration:
            calibrate_eyes(config.head, config_file, self.feeds)
        self.robot = configured.describe(
            config, self.urdf, [feed.describe() for feed in self.feeds]
        )
        self.kinematics = UrdfKinematics(self.urdf, self.robot)
        for problem in filter(None, map(shift_problem, self.robot.arms)):
            _log.warning(problem)
        self._tree = TransformTree(self.urdf)
        self.drives = Drives(
            config,
            self.robot,
            self._states,
            partial(open_drive, connection, ControllerManagers(connection), self._tree),
            partial(self.feeds[0].silence, _BLIND_S + config.limits.stale_state_s),
        )
        connection.after_each_poll(self.drives.watch)
        connection.after_each_poll(partial(self._watch_feeds, config.limits.stale_state_s))
        self._sent_s = 0.0
        self.head = None
        if head := config.head:
            self.head = RobotHead(head, self.feeds, self._states, self.drives)
        known = {joint.name for joint in self._tree.joints} & set(self._states.latest)
        self._joint_names = list(dict.fromkeys([*self.robot.joint_names, *sorted(known)]))

    def _watch_feeds(self, stale_s: float) -> None:
        for feed in self.feeds[1:]:  # The first one's silence disarms the robot.
            is_silent = feed.silence(_BLIND_S + stale_s)
            self.drives.show(feed.name, f"camera {feed.name} is silent" if is_silent else "")

    @override
    def advance(
        self, start: Vector, end: Vector, *, ticks: int = SAMPLE_TICKS, force: bool = False
    ) -> None:
        if ticks == SAMPLE_TICKS:  # Anything else is a simulator's settling.
            time.sleep(max(0.0, self._sent_s + _LEAST_GAP_S - time.monotonic()))
            self._sent_s = time.monotonic()
            self.drives.send(end)

    @override
    def sample(self) -> Sample:
        latest = self._states.latest
        readings = [latest.get(name, (0.0, 0.0)) for name in self._joint_names]
        return Sample(self._joint_names, [r[0] for r in readings], [r[1] for r in readings], ())

    @override
    def survey(self) -> FrameState:
        sample, robot = self.sample(), self.robot
        positions = np.array(sample.positions)  # They begin with the robot's joint vector.
        named = dict(zip(sample.joint_names, sample.positions, strict=True))
        frames = [*self._tree.fixed(), *self._tree.moving(named)]
        return FrameState(
            tool_poses={
                a.name: self.kinematics.forward(a, positions[robot.joint_slice(a)])
                for a in robot.arms
            },
            holding={arm.name: "" for arm in robot.arms},
            contacts={arm.name: () for arm in robot.arms},
            cameras=tuple(
                CameraState(name=c.name, optical_pose=chain_to(c.optical_frame, frames))
                for c in robot.cameras
            ),
            success=None,
        )

    def _only_simulated(self, *_: Any, **__: Any) -> NoReturn:
        raise WspError("that needs a simulated world: use the recorded frames")

    render = begin_renders = look = layers = arrange = _only_simulated

    def close(self) -> None:
        """The robot outlives each take."""


class RobotBackend(Backend):
    """A robot config's tasks. They have no episodes: the index only tells their takes apart."""

    name = "robot"
    can = Capabilities()

    def __init__(self, world: RobotWorld, config: RobotConfig, *, is_mock: bool) -> None:
        self.renderer = "the mock robot's cameras" if is_mock else "real cameras"
        self._world, self._config, self._is_mock = world, config, is_mock

    @override
    def versions(self) -> dict[str, str]:
        return {"robot": "mock" if self._is_mock else "hardware"}

    @override
    def tasks(self, *, details: bool) -> list[TaskListing]:
        episodes = tuple(ListedEpisode(index=n, video_path="") for n in range(_EPISODES_PER_TASK))
        return [
            TaskListing(task=task, label=task.replace("_", " ").capitalize(), episodes=episodes)
            for task in self._config.tasks
        ]

    @override
    def reference(self, episode_id: str) -> ReferenceEpisode:
        task, index = parse_episode_id(episode_id)
        episode = Episode(
            task=task,
            config=self._config.name,
            index=index,
            seed=0,
            instruction=self._config.tasks.get(task) or task.replace("_", " ").capitalize(),
            rows=1,
            video="",
            video_fps=10.0,
            scripted=False,
        )
        action = self._world.robot.to_action(self._world.drives.measured())
        return ReferenceEpisode(episode, Path(), np.array([action]))

    @override
    def build(self, start: ReferenceEpisode, cameras: CameraChoice | None = None) -> World:
        return self._world
