"""Fresh scenes to play controls in. SAPIEN is loaded only by the process that builds one."""

from typing import TYPE_CHECKING, Any

from wsp_core.errors import WspError
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.qualification import Replay, judge, replay
from wsp_core.retiming.records import Gate, Origin, Qualification
from wsp_core.robot import CameraChoice
from wsp_sim.robots import widowx
from wsp_sim.tasks.built_in import CONFIG, TASKS

if TYPE_CHECKING:
    from wsp_sim.worlds.embedded import EmbeddedWorld


def build_scene(
    task: str, seed: int, size_px: tuple[int, int] | None = None, preset: Any = None
) -> "EmbeddedWorld":
    """With no preset it has physics alone, and needs no Vulkan."""
    from wsp_sim.worlds.embedded import EmbeddedWorld

    robot = widowx.describe(CameraChoice(head_size_px=size_px, wrist_size_px=size_px))
    return EmbeddedWorld(TASKS[task], seed, robot, preset)


def is_built_in(origin: Origin) -> bool:
    return (origin.backend, origin.config) == ("embedded", CONFIG) and origin.task in TASKS


def scene_of(origin: Origin, *pictures: Any) -> "EmbeddedWorld":
    if not is_built_in(origin) or origin.seed is None:
        raise WspError(
            f"{origin.name} is not from a built-in task ({origin.backend}), and only those can "
            "be qualified: use wsp validate, or wsp replay"
        )
    return build_scene(origin.task, origin.seed, *pictures)


def qualify(controls: Controls, gate: Gate | None) -> tuple[Qualification, Replay]:
    played = replay(scene_of(controls.about.origin), controls, gate)
    return judge(controls, played, gate), played
