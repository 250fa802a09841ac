"""The backend of wsp's own simulator. An expert's episodes are made on first use."""

import contextlib
import importlib
import logging
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import numpy as np
from typing_extensions import override

from wsp.backends import Backend, Capabilities, ReferenceEpisode, camera_choice, prepare_device
from wsp.settings.models import Settings
from wsp_core import episodes
from wsp_core.cameras import CameraChoice
from wsp_core.embodiment import Embodiment
from wsp_core.episodes import Episode, ListedEpisode, TaskListing
from wsp_core.errors import WspError, unknown_name
from wsp_core.io.files import cache_folder, locked, writable_folder, write_whole
from wsp_core.looks import Look, Randomization
from wsp_core.robot import Vector
from wsp_core.scene import SceneSpec
from wsp_core.takes import TakeInfo
from wsp_core.world import World
from wsp_data.episodes.files import ROW_FPS, EpisodeFiles
from wsp_data.episodes.hdf5 import read_actions
from wsp_data.episodes.scripted import write_scripted_episode
from wsp_sim import tasks
from wsp_sim.robots import DEFAULT_ROBOT, ROBOTS, find_robot
from wsp_sim.robots.cameras import fixed_in_world, with_cameras
from wsp_sim.tasks import CONFIG, EPISODES_PER_TASK, STORED_CONFIG, ScriptedTask, Task
from wsp_sim.tasks.episodes import episode_actions

_log = logging.getLogger(__name__)

_REAL_TIME_HEAD_SIZE_PX = (320, 240)


def open_embedded(settings: Settings, take: TakeInfo | None, *, pictures: bool) -> Backend:
    """The embedded backend, with the take's robot or the one that the settings name."""
    device = prepare_device(settings) if pictures else None
    if device:  # SAPIEN loads while the other nodes start, and not after them.
        importlib.import_module("wsp_sim.worlds.embedded")
    if take is None:
        backend = EmbeddedBackend(settings, device, find_robot(settings.embodiment))
        if settings.task:
            backend.add_task(settings.task)
        return backend
    if take.embodiment is None and take.robot.name != DEFAULT_ROBOT:
        raise WspError(unknown_name("robot", take.robot.name, [DEFAULT_ROBOT]))
    return EmbeddedBackend(settings, device, take.embodiment or find_robot())


class EmbeddedBackend(Backend):
    """Runs each `EmbeddedWorld` in this process. With no `device` it has physics alone."""

    name = "embedded"
    can = Capabilities(replay=True, any_seed=True, fork=True)

    def __init__(self, settings: Settings, device: str | None, model: Embodiment) -> None:
        preset = "fast" if settings.render_preset == "auto" else settings.render_preset
        self._preset = preset if device else None
        self.renderer = f"{self._preset} on {device}"
        root = settings.episode_root
        self._root = (Path(root).expanduser() if root else cache_folder() / "episodes").absolute()
        self._model, self._cameras = model, camera_choice(settings)
        self._robot_name = settings.embodiment.lower()
        self.embodiment = None if model.name == DEFAULT_ROBOT and model == find_robot() else model
        self.real_time_cameras = replace(self._cameras, usual_head_px=_REAL_TIME_HEAD_SIZE_PX)
        self._task_files: dict[str, str] = {}  # By name. Each is read again for every take.
        self._last_opened = ("", 0)
        self._maker: subprocess.Popen[bytes] | None = None

    @override
    def add_task(self, given: str) -> str:
        name = tasks.find_task(given).name
        if (path := Path(given).expanduser()).is_file():
            self._task_files[name] = str(path.absolute())
        return name

    def _find_task(self, name: str) -> Task:
        return tasks.find_task(self._task_files.get(name.lower(), name))

    def _has_episodes(self, task: Task) -> TypeGuard[ScriptedTask]:
        """An expert's moves are made for the built-in robot."""
        return self.embodiment is None and tasks.has_expert(task)

    @override
    def plugins(self, episode: Episode) -> dict[str, str]:
        named = [] if episode.task in self._task_files else tasks.TASKS.providers(episode.task)
        return {p.package: p.version for p in (*named, *ROBOTS.providers(self._robot_name))}

    @override
    def tasks(self, *, details: bool) -> list[TaskListing]:
        listings = []
        for name in dict.fromkeys([*self._task_files, *tasks.TASKS]):
            try:
                task = self._find_task(name)
            except WspError as error:  # One broken plug-in must not hide the other tasks.
                _log.warning(str(error))
                continue
            listed = tuple(self._listed(task, index) for index in range(EPISODES_PER_TASK))
            listings.append(TaskListing(task=name, label=task.label, episodes=listed))
        return listings

    def _listed(self, task: Task, index: int) -> ListedEpisode:
        video = str(self._files(task.name, index).video) if self._has_episodes(task) else ""
        return ListedEpisode(index=index, video_path=video)

    def _files(self, task: str, index: int) -> EpisodeFiles:
        return EpisodeFiles(self._root / "data" / task / CONFIG, index)

    @override
    def start(self, episode_id: str) -> ReferenceEpisode:
        name, seed = episodes.parse_episode_id(episode_id)
        scene = tasks.scene_of(task := self._find_task(name), seed)
        actions = episode_actions(self._model, scene, None)
        return ReferenceEpisode(
            self._episode(task, scene, seed, actions, ""), Path(), actions, scene
        )

    @override
    def reference(self, episode_id: str) -> ReferenceEpisode:
        name, index = episodes.parse_episode_id(episode_id)
        if not self._has_episodes(task := self._find_task(name)) or index >= EPISODES_PER_TASK:
            return self.start(episode_id)
        scene, files = tasks.scene_of(task, index), self._files(task.name, index)
        if not files.exist():
            with locked(writable_folder(files.folder, "--episode-root")):
                if not files.exist():
                    self._make(task, scene, files)
        try:
            actions = read_actions(
                files.hdf5, len(self._model.describe(CameraChoice()).joint_names)
            )
        except WspError as error:
            raise WspError(f"{files.hdf5} is damaged: delete it to have it made anew") from error
        episode = self._episode(
            task, scene, index, actions, str(files.video.relative_to(self._root))
        )
        return ReferenceEpisode(episode, files.video, actions, scene)

    def _make(self, task: ScriptedTask, scene: SceneSpec, files: EpisodeFiles) -> None:
        from wsp_sim.worlds.embedded import EmbeddedWorld

        _log.info(f"making the scripted episode {files.index} of {task.name}")
        world = EmbeddedWorld(scene, self._model, task, CameraChoice(names=()), "fast")
        robot, actions = world.robot, episode_actions(self._model, scene, task)
        # Played as stored, so that replaying the file's rows repeats the episode exactly.
        rows = np.array([robot.to_joints(action) for action in actions])
        frames = (world.render(robot.cameras[0].name) for _ in episodes.play_rows(world, rows))
        write_whole(files.folder / "seed.txt", " ".join(map(str, range(EPISODES_PER_TASK))))
        write_scripted_episode(files, robot, actions, frames, task.instruction)
        if not world.survey().success:
            files.hdf5.unlink()
            raise WspError(f"the expert failed {task.name} {files.index}: choose another episode")

    @override
    def prefetch_after(self, episode: Episode) -> None:
        task, index = episode.task, episode.index
        in_a_run, self._last_opened = self._last_opened == (task, index - 1), (task, index)
        has_next = episode.scripted and index + 1 < EPISODES_PER_TASK
        is_free = self._maker is None or self._maker.poll() is not None
        if in_a_run and has_next and is_free and not self._files(task, index + 1).exist():
            arguments = [str(self._root), episodes.episode_id(task, index + 1)]
            self._maker = subprocess.Popen(
                [sys.executable, "-m", "wsp.backends.prefetch", *arguments],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    @override
    def random_look(self, take: TakeInfo, randomization: Randomization) -> Look:
        with_all = with_cameras(self._model, take.scene.cameras if take.scene else ())
        return randomization.look(take.take_id, fixed_in_world(with_all))

    @override
    def build(self, start: ReferenceEpisode, cameras: CameraChoice | None = None) -> World:
        from wsp_sim.worlds.embedded import EmbeddedWorld  # SAPIEN loads once there is a driver.

        episode = start.episode
        scene = start.scene or tasks.scene_of(tasks.find_task(episode.task), episode.seed)
        task = None if scene.success else _unchanged_task(episode, scene)
        cameras = cameras or self._cameras
        return EmbeddedWorld(scene, self._model, task, cameras, self._preset, look=start.look)

    def _episode(
        self, task: Task, scene: SceneSpec, seed: int, actions: Vector, video: str
    ) -> Episode:
        return Episode(
            task=task.name,
            config=STORED_CONFIG if self.embodiment or scene.success else CONFIG,
            index=seed,
            seed=seed,
            instruction=tasks.instruction_of(task, seed),
            goal=[str(predicate) for predicate in scene.success],
            rows=len(actions),
            video=video,
            video_fps=float(ROW_FPS),
            scripted=bool(video),
        )


def _unchanged_task(episode: Episode, scene: SceneSpec) -> Task | None:
    """The episode's task, if it is installed and still gives this scene. No other can judge it."""
    with contextlib.suppress(WspError):
        task = tasks.find_task(episode.task)
        if tasks.scene_of(task, episode.seed) == scene:
            return task
    _log.warning(f"{episode.task} has changed or is not installed, so success is unknown")
    return None
