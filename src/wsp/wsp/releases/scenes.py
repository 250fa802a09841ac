"""Fresh scenes to play controls in. SAPIEN is loaded only by the process that builds one."""

from typing import TYPE_CHECKING, Any

from wsp_core.errors import WspError
from wsp_core.retiming.records import Origin
from wsp_core.robot import CameraChoice
from wsp_data.export.releases.records import Pictures
from wsp_sim.robots import widowx
from wsp_sim.tasks.built_in import CONFIG, TASKS

if TYPE_CHECKING:
    from wsp_sim.worlds.embedded import EmbeddedWorld


def build_scene(task: str, seed: int, pictures: Pictures | None = None) -> "EmbeddedWorld":
    """Without `pictures` it has physics alone, and needs no Vulkan."""
    from wsp_sim.worlds.embedded import EmbeddedWorld

    size_px = pictures.size_px if pictures else None
    preset: Any = pictures and pictures.render_preset
    robot = widowx.describe(CameraChoice(head_size_px=size_px, wrist_size_px=size_px))
    return EmbeddedWorld(TASKS[task], seed, robot, preset)


def is_built_in(origin: Origin) -> bool:
    """Whether the demonstration is of a task that the built-in simulator has today."""
    return (origin.backend, origin.config) == ("embedded", CONFIG) and origin.task in TASKS


def scene_of(origin: Origin, pictures: Pictures | None = None) -> "EmbeddedWorld":
    """The demonstration's scene at its start. Raises `WspError` if it is not a built-in one."""
    if not is_built_in(origin) or origin.seed is None:
        raise WspError(
            f"{origin.name} is not from a built-in task ({origin.backend}), and only those can "
            "be qualified: use wsp validate, or wsp replay"
        )
    return build_scene(origin.task, origin.seed, pictures)
