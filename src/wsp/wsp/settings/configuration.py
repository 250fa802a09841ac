"""Parameter values: defaults, then a YAML file, the environment, and flags or launch arguments."""

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.settings.models import Settings
from wsp.settings.parameters import PARAMETERS, Value, named
from wsp_core.errors import WspError, unknown_name
from wsp_core.io.shipped import shipped_config, shipped_files
from wsp_core.io.text import lower_keys, read_yaml_mapping

if TYPE_CHECKING:
    from wsp_core.robot_config import RobotConfig
    from wsp_data.audit.labels import AuditThresholds

_log = logging.getLogger(__name__)

MOCK = "mock"


def find_config(kind: str, name: str) -> Path:
    """A file, or one of those in `config/<kind>/`."""
    shipped = shipped_files(kind)
    if (path := Path(name).expanduser()).is_file():
        return path.absolute()
    if (stem := name.lower().removesuffix(".yaml")) in shipped:
        return shipped[stem]
    raise WspError(f"there is no file {name}: give a path, or one of {', '.join(shipped)}")


def audit_thresholds(name: str = "") -> "AuditThresholds":
    """The audit's limits, from this file or else the shipped one. Raises `WspError`."""
    from wsp_core.io.documents import read_document
    from wsp_data.audit.labels import AuditThresholds

    path = Path(name).expanduser() if name else shipped_config().with_name("audit.yaml")
    return read_document(path, AuditThresholds, "max_delay_ms: 100")


def robot_choice(text: str) -> tuple[Path, bool]:
    """The `robot` parameter as a config file, and whether the mock stands in for the robot."""
    parts = [part for part in text.split(":") if part]
    names = [part for part in parts if part.lower() != MOCK]
    if not names:
        return shipped_config().with_name("mock.yaml"), bool(parts)
    return _robot_file(":".join(names)), len(names) < len(parts)


def _robot_file(name: str) -> Path:
    """A path, a shipped file, or one that a package adds."""
    from wsp_sim.robots import ROBOTS

    if ROBOTS.providers(name.lower()) and isinstance(found := ROBOTS.find(name), Path):
        return found
    return find_config("robots", name)


def read_robot_config(path: Path) -> "RobotConfig":
    """As the bridge needs it. Raises `WspError`, naming the line and the key that is wrong."""
    from wsp_core.io.documents import located, read_document
    from wsp_core.robot_config import RobotConfig

    with located(path):
        return read_document(path, RobotConfig, "name: my_robot").for_bridge()


def with_first_episode(settings: Settings) -> Settings:
    """With the `episode_id` that `task` and `seed` name. Raises `WspError` if they cannot."""
    if settings.robot and settings.embodiment:
        raise WspError("robot names a real or mock robot, and embodiment a simulated one: give one")
    if settings.device and settings.mode != "continuous":
        _log.warning("the device moves the robot only in a continuous take: pass --mode continuous")
    if not (settings.task or settings.seed):
        return settings
    from wsp_core.episodes import episode_id, parse_episode_id
    from wsp_sim.tasks import find_task

    task, seed = parse_episode_id(settings.episode_id)
    if settings.task:
        is_simulated = not (settings.robot or settings.robotwin_root)
        if not (is_simulated or re.fullmatch(r"\w+", settings.task, re.ASCII)):
            raise WspError(f"{settings.task} is no name: only wsp's own simulator reads task files")
        task = find_task(settings.task).name if is_simulated else settings.task
    return replace(settings, episode_id=episode_id(task, int(settings.seed or seed)))


def _describes_a_robot(config: str) -> bool:
    if (path := Path(config).expanduser()).is_file():
        return "arms" in lower_keys(read_yaml_mapping(path, "port: 8791"))
    return config == MOCK or (shipped_config().parent / "robots" / f"{path.stem}.yaml").is_file()


def resolve(config: str | None, overrides: Mapping[str, object]) -> Settings:
    """The settings in force. `config` is a file of parameters, or a robot's. Raises `WspError`."""
    if config and _describes_a_robot(config):
        robot = ":".join(filter(None, (str(overrides.get("robot", "")), config)))
        config, overrides = None, {**overrides, "robot": robot}
    values: dict[str, Any] = read_config(Path(config).expanduser() if config else shipped_config())
    for parameter in PARAMETERS.values():
        if parameter.variable and (text := os.environ.get(parameter.variable)):
            values[parameter.name] = parameter.check(text)
    return Settings(**values | {p.name: p.check(overrides[p.name]) for p in named(overrides)})


def read_config(path: Path) -> dict[str, Value]:
    """A ROS parameter file, or a plain mapping. A value applies to every node that has it."""
    document = read_yaml_mapping(path, "port: 8791", as_written=True)
    values: dict[str, Value] = {}
    for key, item in document.items():
        section = (item.get("ros__parameters") or item) if isinstance(item, dict) else {key: item}
        for written, raw in section.items():
            name = str(written).strip().lower().replace("-", "_")
            if name == "ros__parameters" and not raw:
                continue
            if name not in PARAMETERS:
                raise WspError(f"{path}: {unknown_name('parameter', name, PARAMETERS)}")
            try:
                value = PARAMETERS[name].check(raw)
            except WspError as error:
                raise WspError(f"{path}: {error}") from error
            if values.setdefault(name, value) != value:
                raise WspError(f"{path} gives {name} two values: keep one")
    return values
