"""The numbers in a decoded ROS message."""

import re
from collections.abc import Iterator
from typing import Any

from wsp_core.errors import WspError

_NOT_DATA = ("header", "layout")


def joint_names(message: Any) -> tuple[str, ...] | None:
    """The joints that it is about, as in a `JointState` or a `JointJog`. None if it names none."""
    names = getattr(message, "joint_names", getattr(message, "name", None))
    return tuple(names) if isinstance(names, list) else None


def is_trajectory(message: Any) -> bool:
    """Whether it is a `JointTrajectory`."""
    return hasattr(message, "joint_names") and hasattr(message, "points")


def named_numbers(message: Any, field: str) -> tuple[tuple[str, ...], list[float]]:
    """The numbers at a path, with the joint that each is of. Raises `WspError` for a wrong path.

    There are no names unless the message lists a joint for each number.
    """
    names = joint_names(message)
    path = field or ("position" if names is not None and hasattr(message, "position") else "")
    values = [value for _, value in leaves(_at(message, path))]
    if names is None or (field and len(values) != len(names)):
        return (), values
    return names[: len(values)], values[: len(names)]


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, float]]:
    """Each number in it with its path, in the order of the message's definition."""
    if isinstance(value, int | float):
        yield path, float(value)
    elif isinstance(value, list | bytes):
        for number, item in enumerate(value):
            yield from leaves(item, f"{path}.{number}")
    else:
        for name in getattr(value, "__slots__", ()):
            if name not in _NOT_DATA:
                yield from leaves(getattr(value, name), f"{path}.{name}")


def _at(message: Any, path: str) -> Any:
    found = message
    for step in re.findall(r"[^.\[\]\s]+", path):
        if isinstance(found, list) and step.isdecimal():
            if int(step) >= len(found):
                return []  # This message is passed over, as one with too few values.
            found = found[int(step)]
        elif step in (fields := getattr(found, "__slots__", ())):
            found = getattr(found, step)
        else:
            there = "a number, such as 0" if isinstance(found, list) else ", ".join(fields)
            raise WspError(f"has no {step} in {path}: " + (f"use {there}" if there else "drop it"))
    return found
