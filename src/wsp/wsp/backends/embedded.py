"""The embedded tasks, whose original episodes a scripted expert makes on first use."""

import logging
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wsp.backends import ReferenceEpisode, camera_choice
from wsp.settings.models import Settings
from wsp_core.episodes import (
    Episode,
    ListedEpisode,
    TaskListing,
    episode_id,
    parse_episode_id,
    play_rows,
)
from wsp_core.errors import WspError
from wsp_core.io.files import cache_folder, locked, writable_folder, write_whole
from wsp_core.robot import CameraChoice
from wsp_core.world import World
from wsp_data.episodes.files import ROW_FPS, EpisodeFiles
from wsp_data.episodes.hdf5 import read_actions
from wsp_data.episodes.scripted import write_scripted_episode
from wsp_sim.robots import widowx
from wsp_sim.tasks.built_in import CONFIG, EPISODES_PER_TASK, TASKS, Task, find_task
from wsp_sim.tasks.expert import expert_rows
from wsp_sim.worlds.embedded import EmbeddedWorld

_log = logging.getLogger(__name__)


class EmbeddedBackend:
    name = "embedded"

    def __init__(self, settings: Settings, device: str | None) -> None:
        """With no device, its worlds have physics alone."""
        preset = "fast" if settings.render_preset == "auto" else settings.render_preset
        self._preset = preset if device else None
        self.renderer = f"{self._preset} on {device}"
        root = settings.episode_root
        self._root = (Path(root).expanduser() if root else cache_folder() / "episodes").absolute()
        self._robot = widowx.describe(camera_choice(settings))
        self._asked = ("", 0)
        self._maker: subprocess.Popen[bytes] | None = None

    def versions(self) -> dict[str, str]:
        return {}

    def tasks(self, *, details: bool) -> list[TaskListing]:
        def listed(task: str, index: int) -> ListedEpisode:
            return ListedEpisode(index=index, video_path=str(self._files(task, index).video))

        return [
            TaskListing(
                task=task.name,
                label=task.label,
                episodes=tuple(listed(task.name, index) for index in range(EPISODES_PER_TASK)),
            )
            for task in TASKS.values()
        ]

    def _files(self, task: str, index: int) -> EpisodeFiles:
        return EpisodeFiles(self._root / "data" / task / CONFIG, index)

    def source(self, episode_id: str) -> ReferenceEpisode:
        name, index = parse_episode_id(episode_id)
        task = find_task(name, index)
        files = self._files(task.name, index)
        if not files.exist():
            with locked(writable_folder(files.folder, "--episode-root")):
                if not files.exist():
                    self._make(task, files)
        try:
            actions = read_actions(files.hdf5, len(self._robot.joint_names))
        except WspError as error:
            raise WspError(f"{files.hdf5} is damaged: delete it to have it made anew") from error
        episode = Episode(
            task=task.name,
            config=CONFIG,
            index=index,
            seed=index,
            instruction=task.instruction,
            rows=len(actions),
            video=str(files.video.relative_to(self._root)),
            video_fps=float(ROW_FPS),
            scripted=True,
        )
        return ReferenceEpisode(episode, files.video, actions)

    def annotate(self, source: ReferenceEpisode) -> tuple[str, bool]:
        """There is nothing to write. But a take is opening, and may be one of a run."""
        task, index = source.episode.task, source.episode.index
        if self._asked == (task, index - 1) and index + 1 < EPISODES_PER_TASK:
            self._make_ahead(task, index + 1)
        self._asked = (task, index)
        return "", False

    def _make_ahead(self, task: str, index: int) -> None:
        """On time that nothing else wants, so that Next need not wait for the expert."""
        is_free = self._maker is None or self._maker.poll() is not None
        if is_free and not self._files(task, index).exist():
            line = [
                sys.executable,
                "-m",
                "wsp.backends.ahead",
                str(self._root),
                episode_id(task, index),
            ]
            self._maker = subprocess.Popen(
                line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )

    def _make(self, task: Task, files: EpisodeFiles) -> None:
        _log.info(f"making the scripted episode {files.index} of {task.name}")
        robot = widowx.describe(CameraChoice(names=()))
        world = EmbeddedWorld(task, files.index, robot, "fast")
        actions = np.array([robot.to_action(row) for row in expert_rows(world, task, files.index)])
        # Played as stored, so that replaying the file's rows repeats the episode exactly.
        rows = np.array([robot.to_joints(action) for action in actions])
        frames = (world.render(robot.cameras[0].name) for _ in play_rows(world, rows))
        write_whole(files.folder / "seed.txt", " ".join(map(str, range(EPISODES_PER_TASK))))
        write_scripted_episode(files, robot, actions, frames, task.instruction)
        if not world.survey().success:
            files.hdf5.unlink()
            raise WspError(f"the expert failed {task.name} {files.index}: choose another episode")

    def build(
        self, episode: Episode, first_action: Sequence[float], cameras: CameraChoice | None = None
    ) -> World:
        task = find_task(episode.task, episode.index)
        robot = widowx.describe(cameras) if cameras else self._robot
        return EmbeddedWorld(task, episode.seed, robot, self._preset)
