"""Fresh scenes to play controls in. SAPIEN is loaded only by the process that builds one."""

from functools import cache
from typing import Any, cast

from wsp.backends import open_backend, prepare_device
from wsp.settings.models import Settings
from wsp_core.cameras import CameraChoice
from wsp_core.episodes import episode_id
from wsp_core.errors import WspError
from wsp_core.retiming.records import Origin
from wsp_core.retiming.scene import Scene
from wsp_core.robot import Robot
from wsp_core.world import World
from wsp_data.export.releases.records import Pictures
from wsp_sim.robots import find_robot
from wsp_sim.tasks import CONFIG, TASKS

BACKEND = "embedded"  # The only one whose worlds are a `Scene`.


@cache
def release_robot() -> Robot:
    """The robot that stands in these scenes."""
    return find_robot().describe(CameraChoice())


def is_built_in(origin: Origin) -> bool:
    """Whether the demonstration is of a task that the built-in simulator has today."""
    return (origin.backend, origin.config) == (BACKEND, CONFIG) and origin.task in TASKS


def prepare_renderer(software: bool) -> None:
    """Chooses this process's Vulkan driver. To draw later, call it before building any scene."""
    prepare_device(Settings(software_render=software))


def scene_of(origin: Origin) -> Scene:
    """The demonstration's scene at its start, with physics alone. It needs no Vulkan."""
    return cast(Scene, _build(origin, Settings(), None))


def visible_world(origin: Origin, pictures: Pictures, software: bool) -> World:
    """The same scene with all of its cameras."""
    settings = Settings(software_render=software, render_preset=cast(Any, pictures.render_preset))
    size_px = pictures.size_px
    return _build(origin, settings, CameraChoice(head_size_px=size_px, wrist_size_px=size_px))


def _build(origin: Origin, settings: Settings, cameras: CameraChoice | None) -> World:
    if not is_built_in(origin) or origin.seed is None:
        raise WspError(
            f"{origin.name} is not from a built-in task ({origin.backend}), and only those can "
            "be qualified: use wsp validate, or wsp replay"
        )
    backend = open_backend(settings, BACKEND, pictures=cameras is not None)
    return backend.build(backend.start(episode_id(origin.task, origin.seed)), cameras)
