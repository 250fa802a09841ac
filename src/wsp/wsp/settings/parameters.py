"""A setting as a flag, a ROS parameter or a launch argument, made from its field in the models."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, get_args

from wsp.settings.models import GROUPS
from wsp_core.errors import WspError, unknown_name

Value = bool | int | float | str

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_HEX_OR_BINARY = re.compile("[-+]?0[xb]")


@dataclass(frozen=True)
class Parameter:
    """One field of `Settings`, with what is needed to offer it and to check a value for it."""

    name: str
    default: Value
    choices: tuple[Value, ...]
    nodes: str  # Space-separated.
    description: str
    limits: tuple[float, float] | None = None
    pattern: tuple[str, str] | None = None  # A regular expression, and the same in words.
    variable: str = ""  # In the environment.

    @property
    def flag(self) -> str:
        """Its spelling on the command line."""
        return "--" + self.name.replace("_", "-")

    def check(self, raw: object) -> Any:
        """The value in the parameter's type, from text or from YAML. Raises `WspError`."""
        value = self._convert(raw)
        if self.choices and value not in self.choices:
            raise WspError(unknown_name(self.name, str(raw), map(str, self.choices)))
        if self.limits and not self.limits[0] <= float(value) <= self.limits[1]:
            low, high = self.limits
            raise WspError(f"{self.name} cannot be {raw}: use {low:g} to {high:g}")
        if self.pattern and not re.fullmatch(self.pattern[0], str(value)):
            raise WspError(f"{self.name} cannot be {raw!r}: use {self.pattern[1]}")
        return value

    def _convert(self, raw: object) -> Value:
        text = "" if raw is None else str(raw)
        if isinstance(self.default, str):
            if isinstance(raw, list | tuple):
                return ",".join(map(str, raw))
            if not (self.choices or self.pattern):
                return text
            text = text.strip().lower()
            return next((choice for choice in self.choices if str(choice).lower() == text), text)
        if isinstance(self.default, bool):
            if (truth := _TRUTH.get(text.strip().lower())) is None:
                raise WspError(f"{self.name} cannot be {raw!r}: use true or false")
            return truth
        try:
            number = float(int(text, 0) if _HEX_OR_BINARY.match(text) else text)
        except (ValueError, OverflowError):
            number = math.nan
        if isinstance(self.default, float) and math.isfinite(number):
            return number
        if isinstance(self.default, int) and number.is_integer():
            return int(number)
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        raise WspError(f"{self.name} cannot be {raw!r}: use {kind}, such as {self.default}")


PARAMETERS = {
    field.name: Parameter(
        field.name, getattr(group, field.name), get_args(field.type), **field.metadata
    )
    for group in GROUPS
    for field in fields(group)
}


def of_nodes(*nodes: str) -> list[Parameter]:
    """The parameters that any of these nodes declares."""
    return [p for p in PARAMETERS.values() if set(nodes) & set(p.nodes.split())]


def named(names: Iterable[str]) -> list[Parameter]:
    """The parameters of these names. Raises `WspError` for one that is unknown."""
    try:
        return [PARAMETERS[name] for name in names]
    except KeyError as error:
        raise WspError(unknown_name("parameter", error.args[0], PARAMETERS)) from None
