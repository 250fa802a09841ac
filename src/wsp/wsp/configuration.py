"""Parameter values: defaults, then a YAML file, the environment, and flags or launch arguments."""

import os
from collections.abc import Mapping
from pathlib import Path

from wsp.installation import share_file
from wsp.parameters import PARAMETERS, Value
from wsp_core.errors import WspError, unknown_name
from wsp_core.text import read_yaml_mapping


def shipped_config() -> Path:
    checkout = Path(__file__).resolve().parents[3]
    if (checkout / "colcon.meta").is_file():  # An editable install sees edits at once.
        return checkout / "config" / "teleop.yaml"
    return share_file("wsp", "config/teleop.yaml")


def resolve(config: str | None, overrides: Mapping[str, object]) -> dict[str, Value]:
    values = {name: parameter.default for name, parameter in PARAMETERS.items()}
    values |= read_config(Path(config).expanduser() if config else shipped_config())
    for parameter in PARAMETERS.values():
        if parameter.variable and (text := os.environ.get(parameter.variable)):
            values[parameter.name] = parameter.check(text)
    return values | {name: PARAMETERS[name].check(raw) for name, raw in overrides.items()}


def read_config(path: Path) -> dict[str, Value]:
    """A ROS parameter file, or a plain mapping. A value applies to every node that has it."""
    document = read_yaml_mapping(path, "port: 8791")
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
