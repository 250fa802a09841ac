"""A RoboTwin checkout's own tasks and episodes."""

import contextlib
import hashlib
import logging
import os
from pathlib import Path

from typing_extensions import override

from wsp.backends import Backend, Capabilities, ReferenceEpisode, camera_choice, prepare_device
from wsp.settings.models import Settings
from wsp_core.cameras import CameraChoice
from wsp_core.episodes import Episode, ListedEpisode, TaskListing, parse_episode_id
from wsp_core.episodes import episode_id as id_of
from wsp_core.errors import WspError
from wsp_core.io.files import cache_folder, locked, writable_folder
from wsp_core.io.other_python import find_python
from wsp_core.takes import TakeInfo
from wsp_core.world import World
from wsp_data.episodes.annotations import Annotation, read_annotation, write_annotation
from wsp_data.episodes.checkout import Checkout
from wsp_data.episodes.files import EpisodeFiles, first_instruction, write_episode_video
from wsp_data.episodes.hdf5 import open_episode
from wsp_data.media.video import declared_fps
from wsp_sim.rendering.vulkan import is_software
from wsp_sim.worlds.robotwin.process import Worker, why_no_ray_tracing

_log = logging.getLogger(__name__)


_DETAILED_EPISODES = 5  # For each task, as many as WorldSimProbe's console lists.
_SCENES_PER_WORKER = 25  # RoboTwin keeps some memory from every scene.


def open_robotwin(settings: Settings, take: TakeInfo | None, *, pictures: bool) -> Backend:
    """The settings' checkout, in the take's task config. A bag never says which code to run."""
    if not settings.robotwin_root:
        cause = "this take was made in RoboTwin" if take else "RoboTwin is not part of wsp"
        raise WspError(f"{cause}: name the checkout with --robotwin-root")
    config = take.episode.config if take else settings.task_config
    checkout = Checkout(Path(settings.robotwin_root), config)
    return RoboTwinBackend(checkout, settings, prepare_device(settings))  # It always draws.


def _best_preset(root: Path, python: Path, device: str) -> str:
    """Ray tracing, if a test frame can be drawn with it under RoboTwin's Python."""
    cause = "there is no GPU" if is_software(device) else why_no_ray_tracing(root, python)
    if cause:
        _log.warning("%s, so frames are rasterised and will not look like RoboTwin's", cause)
    return "shadows" if cause else "rt"


class RoboTwinBackend(Backend):
    """Runs a checkout's tasks in a worker process, under RoboTwin's own Python."""

    name = "robotwin"
    can = Capabilities(replay=True)

    def __init__(self, checkout: Checkout, settings: Settings, device: str) -> None:
        self.checkout = checkout
        self.annotation_root = Path(settings.annotation_root).expanduser().absolute()
        self._cameras = camera_choice(settings)
        self._python = find_python(settings.robotwin_python, "RoboTwin")
        self._preset: str = settings.render_preset
        if self._preset == "auto":
            self._preset = _best_preset(checkout.root, self._python, device)
        kind = "ray tracing" if self._preset == "rt" else "raster"
        self.renderer = f"{kind} ({self._preset}) on {device}"
        self._worker = Worker(checkout.root, self._python)

    @override
    def versions(self) -> dict[str, str]:
        return dict(self._worker.call(0, "versions"))

    @override
    def tasks(self, *, details: bool) -> list[TaskListing]:
        annotated = {path.stem for path in self.annotation_root.glob("*.json")}
        listings, detailed = [], _DETAILED_EPISODES if details else 0
        for task in self.checkout.tasks:
            episodes = self.checkout.episodes(task)
            videos = str(episodes[0].video.parent) if episodes else ""
            listed = tuple(
                ListedEpisode(
                    index=files.index,
                    video_path=f"{videos}/{files.stem}.mp4",
                    annotated=id_of(task, files.index) in annotated,
                    details=self._details(task, files) if position < detailed else None,
                )
                for position, files in enumerate(episodes)
            )
            if listed:
                label = task.replace("_", " ").capitalize()
                listings.append(TaskListing(task=task, label=label, episodes=listed))
        return listings

    def _details(self, task: str, files: EpisodeFiles) -> Episode | None:
        with contextlib.suppress(WspError):  # It is told to whoever picks this episode.
            annotation, scripted = self._read(task, files)
            return self._describe(annotation, files, files.video, scripted)
        return None

    def _read(self, task: str, files: EpisodeFiles) -> tuple[Annotation, bool]:
        with open_episode(files.hdf5) as file:
            actions = file.actions(self.checkout.action_columns)
        instruction = first_instruction(files.read_instructions())
        return Annotation.of_episode(task, files.index, instruction, actions), file.scripted

    def _annotation_file(self, name: str) -> Path:
        return self.annotation_root / f"{name}.json"

    @override
    def reference(self, episode_id: str) -> ReferenceEpisode:
        name, index = parse_episode_id(episode_id)
        asked = id_of(name, index)
        if not self._annotation_file(asked).exists():
            asked = id_of(name := self.checkout.find_task(name), index)

        files, scripted = None, False
        if (path := self._annotation_file(asked)).exists():
            found = read_annotation(path, self.checkout.action_columns)
            task = self.checkout.find_task(found.task)
            annotation = Annotation(task, found.index, found.instruction, found.actions)
            with contextlib.suppress(WspError):  # An annotation can do without its episode.
                files = self.checkout.episode(task, found.index)
                scripted = self._read(task, files)[1]
        else:
            files = self.checkout.episode(name, index)
            annotation, scripted = self._read(name, files)

        video = self._playable_video(files) if files else Path()
        episode = self._describe(annotation, files, video, scripted)
        if episode.episode_id != asked:
            episode = episode.model_copy(update={"alias": asked})
        return ReferenceEpisode(episode, video, annotation.actions)

    def _describe(
        self, annotation: Annotation, files: EpisodeFiles | None, video: Path, scripted: bool
    ) -> Episode:
        return Episode(
            task=annotation.task,
            config=self.checkout.config,
            index=annotation.index,
            seed=self.checkout.seed(annotation.task, annotation.index, files),
            instruction=annotation.instruction,
            rows=len(annotation.actions),
            video=os.path.relpath(files.video, self.checkout.root) if files else "",
            video_fps=(video.is_file() and declared_fps(video)) or float(self.checkout.pace.fps),
            scripted=scripted,
            row_ticks=self.checkout.pace.row_ticks,
        )

    def _playable_video(self, files: EpisodeFiles) -> Path:
        """The original, or where that is lacking, one made from the episode's own pictures."""
        if files.video.is_file() and declared_fps(files.video):
            return files.video
        identity = f"{files.hdf5}:{files.hdf5.stat().st_mtime_ns}".encode()
        folder = writable_folder(cache_folder() / "videos", "XDG_CACHE_HOME")
        made = folder / f"{hashlib.sha256(identity).hexdigest()[:24]}.mp4"
        with locked(folder), contextlib.suppress(WspError), open_episode(files.hdf5) as file:
            if not made.exists() and "head_camera" in file.cameras():
                write_episode_video(made, file.frames("head_camera"), self.checkout.pace.fps)
        return made

    @override
    def annotate(self, reference: ReferenceEpisode) -> tuple[str, bool]:
        episode, actions = reference.episode, reference.actions
        path = self._annotation_file(episode.episode_id)
        annotation = Annotation(episode.task, episode.index, episode.instruction, actions)
        return str(path), not path.exists() and write_annotation(path, annotation, reference.video)

    @override
    def build(self, start: ReferenceEpisode, cameras: CameraChoice | None = None) -> World:
        from wsp_sim.worlds.robotwin.world import RoboTwinWorld  # It loads SAPIEN.

        episode, cameras = start.episode, cameras or self._cameras
        if not self._worker.alive or self._worker.opened >= _SCENES_PER_WORKER:
            self._worker = Worker(self.checkout.root, self._python)  # The old ends with its world.
        if episode.config != self.checkout.config:
            raise WspError(f"that take has another config: pass --task-config {episode.config}")
        task = self.checkout.find_task(episode.task)
        arguments = self.checkout.setup_arguments(task, episode.index, episode.seed)
        return RoboTwinWorld(self._worker, arguments, start.actions[0], cameras, self._preset)
