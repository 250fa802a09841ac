"""What can be asked for by name: tasks, robots, devices and the other plug-ins."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wsp.backends import BACKENDS
from wsp.policies.addresses import POLICIES
from wsp_core.errors import WspError
from wsp_core.inputs.devices import DEVICES, INPUTS, read_device
from wsp_core.io.documents import read_document
from wsp_core.io.shipped import shipped_files
from wsp_core.plugins import Registry
from wsp_core.robot_config import RobotConfig
from wsp_data.export.writers import WRITERS
from wsp_data.sources.registry import SOURCES
from wsp_sim.robots import ROBOTS, find_robot
from wsp_sim.tasks import TASKS, find_task


@dataclass(frozen=True)
class Listed:
    """One name. If it cannot be loaded, `problem` says why."""

    name: str
    kind: str
    origin: str  # `built in`, a shipped file's path, or a package and its version.
    about: str = ""
    problem: str = ""


def list_all() -> dict[str, list[Listed]]:
    """By `tasks`, `embodiments`, `devices` and `plugins`. It reads no mesh."""
    joysticks = [
        Listed(name, "joystick", str(path), "--joy-config")
        for name, path in shipped_files("joy").items()
    ]
    registries: list[Registry[Any]] = [
        TASKS,
        ROBOTS,
        DEVICES,
        INPUTS,
        BACKENDS,
        SOURCES,
        WRITERS,
        POLICIES,
    ]
    return {
        "tasks": list(_described(TASKS, lambda name: find_task(name).instruction)),
        "embodiments": list(_described(ROBOTS, _about_robot)),
        "devices": [
            *_described(DEVICES, lambda name: f"--device, LeRobot's {read_device(name)[0].type}"),
            *joysticks,
            *_described(INPUTS, lambda name: ""),
        ],
        "plugins": [
            Listed(name, registry.kind, registry.origin(name))
            for registry in registries
            for name in registry
            if registry.providers(name)
        ],
    }


def _described(registry: Registry[Any], about: Callable[[str], str]) -> Iterator[Listed]:
    for name in registry:
        try:
            yield Listed(name, registry.kind, registry.origin(name), about(name))
        except WspError as error:
            yield Listed(name, registry.kind, registry.origin(name), problem=str(error))


def _about_robot(name: str) -> str:
    if isinstance(found := ROBOTS.find(name), Path):
        config = read_document(found, RobotConfig, "name: my_robot")
        counts = [len(arm.joints) for arm in config.arms.values()]
        is_real = bool(config.controllers or config.lerobot)
    else:
        counts = [len(simulated.arm.joints) for simulated in find_robot(name).arms]
        is_real = name in shipped_files("robots")
    return f"{' + '.join(map(str, counts))} joints{', also for --robot' if is_real else ''}"
