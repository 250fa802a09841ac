"""The embedded tasks, whose original episodes a scripted expert makes on first use."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wsp_core.episodes import Episode, TaskListing, parse_episode_id, play_rows
from wsp_core.errors import WspError
from wsp_core.files import cache_folder, locked, writable_folder, write_whole
from wsp_core.robot import Vector
from wsp_core.world import World
from wsp_data.episode_files import ROW_FPS, EpisodeFiles, write_scripted_episode
from wsp_sim import widowx
from wsp_sim.embedded import EmbeddedWorld
from wsp_sim.expert import expert_rows
from wsp_sim.tasks import EPISODES_PER_TASK, TASKS, Task, find_task

# Names the scene, robot and expert. Change it with any of them, and old episodes stay apart.
CONFIG = "wsp_scripted_v1"


def _size_px(text: str) -> tuple[int, int]:
    width, height = text.split("x")
    return int(width), int(height)


class EmbeddedBackend:
    name = "embedded"

    def __init__(self, values: Mapping[str, Any], device: str, say: Callable[[str], None]) -> None:
        self._say = say
        self._preset = values["render_preset"]
        self.renderer = f"{self._preset} on {device}"
        root = values["episode_root"]
        self._root = (Path(root).expanduser() if root else cache_folder() / "episodes").absolute()
        self._robot = widowx.describe(
            widowx.CameraChoice(
                values["cameras"].replace(",", " ").split(),
                _size_px(values["head_camera_size"]),
                _size_px(values["wrist_camera_size"]),
            )
        )

    def tasks(self) -> list[TaskListing]:
        episodes = tuple(range(EPISODES_PER_TASK))
        return [TaskListing(task=t.name, label=t.label, episodes=episodes) for t in TASKS.values()]

    def _files(self, task: str, index: int) -> EpisodeFiles:
        return EpisodeFiles(self._root / "data" / task / CONFIG, index)

    def episode(self, episode_id: str) -> tuple[Episode, Path]:
        name, index = parse_episode_id(episode_id)
        task, files = find_task(name, index), self._files(name, index)
        if not files.exist():
            with locked(writable_folder(files.folder, "--episode-root")):
                if not files.exist():
                    self._make(task, files)
        episode = Episode(
            task=name,
            config=CONFIG,
            index=index,
            seed=index,
            instruction=task.instruction,
            rows=len(files.read_actions()),
            video=str(files.video.relative_to(self._root)),
            video_fps=float(ROW_FPS),
            scripted=True,
        )
        return episode, files.video

    def _make(self, task: Task, files: EpisodeFiles) -> None:
        self._say(f"making the scripted episode {files.index} of {task.name}")
        robot = widowx.describe(widowx.CameraChoice(names=()))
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

    def actions(self, episode: Episode) -> Vector:
        return self._files(episode.task, episode.index).read_actions()

    def build(self, episode: Episode) -> World:
        return EmbeddedWorld(TASKS[episode.task], episode.seed, self._robot, self._preset)
