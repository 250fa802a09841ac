"""Backends: where a take gets its world, and the episode that it starts from."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from wsp.settings.models import Settings, size_px
from wsp_core.cameras import CameraChoice
from wsp_core.embodiment import Embodiment
from wsp_core.episodes import Episode, TaskListing
from wsp_core.errors import WspError
from wsp_core.looks import Look, Randomization
from wsp_core.plugins import Registry
from wsp_core.robot import Vector
from wsp_core.scene import SceneSpec
from wsp_core.takes import TakeInfo
from wsp_core.world import World
from wsp_sim.rendering import vulkan


@dataclass(frozen=True)
class ReferenceEpisode:
    """What a take starts from. Without a recorded episode, it has one row and no video."""

    episode: Episode
    video: Path
    actions: Vector  # One for each of the episode's rows.
    scene: SceneSpec | None = None  # If given, it is built in place of the task's own.
    look: Look | None = None  # One that the backend's `random_look` gave.


@dataclass(frozen=True)
class Capabilities:
    """What a backend can do, for callers to ask in place of its name."""

    replay: bool = False  # It can put a world back at a take's start, as undo and resume need.
    any_seed: bool = False  # `start` works: a take needs no reference episode.
    fork: bool = False  # Its physics goes on in a forked process, which makes undo quick.


class Backend(Protocol):
    """A kind of world and its tasks. A class that inherits this gets the methods with defaults."""

    name: str  # Stored in each take.
    renderer: str  # What draws its pictures, and after " on ", with which device.
    can: Capabilities
    real_time_cameras: CameraChoice | None = None  # If a continuous take needs smaller ones.
    embodiment: Embodiment | None = None  # A robot that its takes must store, to be built again.

    def tasks(self, *, details: bool) -> list[TaskListing]:
        """Its tasks and their episodes. With `details` it may read the first few episodes."""

    def reference(self, episode_id: str) -> ReferenceEpisode:
        """The episode with its video, made first if need be. Raises `WspError` if it is unknown."""

    def build(self, start: ReferenceEpisode, cameras: CameraChoice | None = None) -> World:
        """A fresh world, at rest at the first row of `start`, with these cameras or the usual."""

    def start(self, episode_id: str) -> ReferenceEpisode:
        """Only the episode's scene and first row, with no file made or read. See `can.any_seed`."""
        raise WspError(f"a take in the {self.name} world needs a reference episode: start from one")

    def annotate(self, reference: ReferenceEpisode) -> tuple[str, bool]:
        """The episode's Task 3 annotation file, or "", and whether this call wrote it."""
        return "", False

    def prefetch_after(self, episode: Episode) -> None:
        """A take of this episode is opening, so the next episode may be made in the background."""
        return

    def versions(self) -> dict[str, str]:
        """The versions of what runs the world, where that is not wsp's own environment."""
        return {}

    def plugins(self, episode: Episode) -> dict[str, str]:
        """The packages that an episode's task and the robot come from, with their versions."""
        return {}

    def random_look(self, take: TakeInfo, randomization: Randomization) -> Look:
        """For `build`. Raises `WspError` if its worlds have only one look."""
        raise WspError(f"the {self.name} world's look cannot be changed: leave out --randomize")

    def add_task(self, given: str) -> str:
        """Makes a task known, if `given` is its file, and returns the task's name."""
        if not re.fullmatch(r"\w+", given, re.ASCII):
            raise WspError(
                f"{given!r} is not a task's name: the {self.name} world reads no task files"
            )
        return given


class BackendOpener(Protocol):
    """What an entry point in `wsp.backends` gives."""

    def __call__(self, settings: Settings, take: TakeInfo | None, *, pictures: bool) -> Backend:
        """Opens it for new takes, or to rebuild `take`. Without `pictures` it need not draw."""


BACKENDS: Registry[BackendOpener] = Registry(
    "backend",
    {
        "embedded": "wsp.backends.embedded:open_embedded",
        "robotwin": "wsp.backends.robotwin:open_robotwin",
    },
)


def camera_choice(settings: Settings) -> CameraChoice:
    """The cameras and sizes that the settings ask for."""
    names = settings.cameras.replace(",", " ").split()
    return CameraChoice(
        None if settings.cameras.strip().lower() == "all" else names,
        size_px(settings.head_camera_size),
        size_px(settings.wrist_camera_size),
    )


def prepare_device(settings: Settings, *, anew: bool = False) -> str:
    """Finds a Vulkan device and returns its name. Call it before SAPIEN is imported."""
    software, deadline_s = settings.software_render, settings.render_timeout
    return vulkan.prepare(software=software, deadline_s=deadline_s, anew=anew)


def open_backend(settings: Settings, name: str = "", *, pictures: bool = True) -> Backend:
    """With no `name`, RoboTwin if the settings have a checkout, and else the embedded backend."""
    name = name or ("robotwin" if settings.robotwin_root else "embedded")
    if settings.embodiment and name == "robotwin":
        raise WspError("RoboTwin's task config chooses its robot: leave out --embodiment")
    return BACKENDS.load(name)(settings, None, pictures=pictures)


def backend_of_take(info: TakeInfo, settings: Settings, *, pictures: bool) -> Backend:
    """The installed backend that recorded a take. Raises `WspError` for a real robot's take."""
    if info.on_hardware:
        raise WspError(f"this take was not simulated ({info.backend}): use wsp play to see it")
    return BACKENDS.load(info.backend)(settings, info, pictures=pictures)


def world_of_take(
    backend: Backend, info: TakeInfo, cameras: CameraChoice | None = None, look: Look | None = None
) -> World:
    """A recorded take's world at its episode's first row, with its own cameras or these."""
    start = ReferenceEpisode(info.episode, Path(), np.array(info.prefix_actions), info.scene, look)
    return backend.build(start, cameras or CameraChoice.of(info.robot))
