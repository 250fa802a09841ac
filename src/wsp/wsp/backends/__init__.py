"""Where the simulator gets its worlds and their original episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from wsp.settings.models import Settings, size_px
from wsp_core.episodes import Episode, TaskListing
from wsp_core.errors import WspError
from wsp_core.robot import CameraChoice, Vector
from wsp_core.takes import TakeInfo
from wsp_core.world import World
from wsp_sim.rendering import vulkan


@dataclass(frozen=True)
class ReferenceEpisode:
    episode: Episode
    video: Path
    actions: Vector  # One for each of the episode's rows.


class Backend(Protocol):
    name: str
    renderer: str

    def versions(self) -> dict[str, str]:
        """Of what runs the world, where that is not wsp's own environment."""

    def tasks(self, *, details: bool) -> list[TaskListing]: ...

    def source(self, episode_id: str) -> ReferenceEpisode: ...

    def annotate(self, source: ReferenceEpisode) -> tuple[str, bool]:
        """The episode's annotation file, or "", and whether this call made it."""

    def build(
        self, episode: Episode, first_action: Sequence[float], cameras: CameraChoice | None = None
    ) -> World:
        """A fresh world, at rest at the episode's first row."""


def camera_choice(settings: Settings) -> CameraChoice:
    return CameraChoice(
        settings.cameras.replace(",", " ").split(),
        size_px(settings.head_camera_size),
        size_px(settings.wrist_camera_size),
    )


def open_backend(settings: Settings) -> Backend:
    """RoboTwin if there is a root. SAPIEN is loaded only once there is a Vulkan driver."""
    checkout = None
    if settings.robotwin_root:
        from wsp_data.episodes.checkout import Checkout

        checkout = Checkout(Path(settings.robotwin_root), settings.task_config)
    device = vulkan.prepare(software=settings.software_render, deadline_s=settings.render_timeout)
    if checkout:
        from wsp.backends.robotwin import RoboTwinBackend

        return RoboTwinBackend(checkout, settings, device)
    from wsp.backends.embedded import EmbeddedBackend

    return EmbeddedBackend(settings, device)


def backend_of_take(info: TakeInfo, settings: Settings, *, pictures: bool) -> Backend:
    """The kind that recorded a take. Which code to run is for the user to say, not the bag."""
    if info.backend == "robotwin":
        if not settings.robotwin_root:
            raise WspError("this take was made in RoboTwin: name the checkout with --robotwin-root")
        return open_backend(replace(settings, task_config=info.episode.config))
    if info.backend != "embedded":
        raise WspError(f"this take was not simulated ({info.backend}): use wsp play to see it")
    if pictures:
        return open_backend(replace(settings, robotwin_root=""))
    from wsp.backends.embedded import EmbeddedBackend

    return EmbeddedBackend(settings, None)
