"""Fresh scenes to play controls in. SAPIEN is loaded only by the process that builds one."""

from functools import cache
from typing import Any, Protocol, cast

from wsp.backends import prepare_device
from wsp.settings.models import Settings
from wsp_core.cameras import CameraChoice
from wsp_core.embodiment import Embodiment
from wsp_core.errors import WspError
from wsp_core.looks import Look
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.records import Origin, StoredScene
from wsp_core.retiming.scene import Scene
from wsp_core.robot import Robot, Vector
from wsp_core.safety.guards import Guards
from wsp_core.safety.limits import Limits
from wsp_core.scene import TABLE_HEIGHT_M, SceneSpec
from wsp_core.world import Kinematics, World
from wsp_data.export.releases.records import Pictures
from wsp_sim import tasks
from wsp_sim.robots import find_robot
from wsp_sim.robots.cameras import fixed_in_world, with_cameras

BACKEND = "embedded"  # The only one whose worlds are a `Scene`.


class Simulation(Scene, Protocol):
    """A `Scene`, with what it takes to plan a motion in it."""

    robot: Robot
    kinematics: Kinematics
    home: Vector  # The joint vector at which the robot starts.


@cache
def _built_in_robot() -> Embodiment:
    return find_robot()


def embodiment_of(stored: StoredScene | None) -> Embodiment:
    """The robot that stands in the scene."""
    return (stored and stored.embodiment) or _built_in_robot()


def release_robot(stored: StoredScene | None = None) -> Robot:
    """That robot's joints."""
    return embodiment_of(stored).describe(CameraChoice())


def guards_of(scene: Simulation, limits: Limits) -> Guards:
    """Those of the scene's robot."""
    return Guards(scene.robot, scene.kinematics, limits, TABLE_HEIGHT_M)


def is_built_in(origin: Origin) -> bool:
    """Whether the demonstration is of a task that the built-in simulator has today."""
    return (origin.backend, origin.config) == (BACKEND, tasks.CONFIG) and origin.task in tasks.TASKS


def require_installed(task: str) -> None:
    """Raises `WspError` if a demonstration's task came from a plug-in that is now absent."""
    if task not in tasks.TASKS:
        raise WspError(f"the task {task} is not installed: install the package that adds it")


def spec_of(origin: Origin, stored: StoredScene | None) -> SceneSpec:
    """Raises `WspError` if the built-in simulator cannot build the demonstration's scene."""
    if stored:
        return stored.scene
    if (origin.backend, origin.config) == (BACKEND, tasks.CONFIG):
        require_installed(origin.task)
    if not is_built_in(origin) or origin.seed is None:
        raise WspError(
            f"{origin.name} is not from a built-in task or a task file ({origin.backend}), and "
            "only those can be qualified: use wsp validate, or wsp replay"
        )
    return tasks.scene_of(tasks.find_task(origin.task), origin.seed)


def instruction_of(controls: Controls) -> str:
    """In the wording of their scene."""
    if controls.stored:
        return controls.stored.instruction
    origin = controls.about.origin
    return tasks.instruction_of(tasks.find_task(origin.task), origin.seed or 0)


def look_of(controls: Controls, pictures: Pictures) -> Look | None:
    """It depends on the controls alone, and not on their place in a release."""
    if not pictures.randomization:
        return None
    cameras = spec_of(controls.about.origin, controls.stored).cameras
    robot = with_cameras(embodiment_of(controls.stored), cameras)
    return pictures.randomization.look(controls.sha256(), fixed_in_world(robot))


def scene_of(origin: Origin, stored: StoredScene | None = None) -> Simulation:
    """The demonstration's scene at its start, with physics alone. It needs no Vulkan."""
    return cast(Simulation, _build(origin, stored))


def visible_world(controls: Controls, pictures: Pictures, settings: Settings) -> World:
    """The controls' scene with all of its cameras."""
    prepare_device(settings)
    return _build(
        controls.about.origin,
        controls.stored,
        cameras=CameraChoice(head_size_px=pictures.size_px, wrist_size_px=pictures.size_px),
        preset=pictures.render_preset,
        look=look_of(controls, pictures),
    )


def _build(origin: Origin, stored: StoredScene | None, **drawing: Any) -> World:
    spec = spec_of(origin, stored)
    from wsp_sim.worlds.embedded import EmbeddedWorld

    task = None if spec.success else tasks.find_task(origin.task)
    return EmbeddedWorld(spec, embodiment_of(stored), task, **drawing)
