"""The names and numbers of a dataset's features, in the forms that people store them."""

from typing import Any

import numpy as np

from wsp_core.io.json_text import Json
from wsp_core.robot import Vector

NUMBER_TYPES = ("float", "double", "int", "uint", "bool")


def value_names(feature: Json) -> list[str]:
    """Its values' names, which may be a list, lists by group, or a position for each name."""
    return _flattened(feature.get("names"))


def _flattened(names: object) -> list[str]:
    if isinstance(names, dict):
        has_positions = all(type(value) is int for value in names.values())
        names = sorted(names, key=names.__getitem__) if has_positions else list(names.values())
    if not isinstance(names, list):
        return [] if names is None else [str(names)]
    return [name for item in names for name in _flattened(item)]


def numbers(column: Any) -> Vector:
    """An Arrow array as (rows, ...). Raises `ValueError`, with what it is instead."""
    shape, column = [len(column)], getattr(column, "storage", column)
    while hasattr(column, "value_lengths"):
        if column.null_count or len(lengths := np.unique(column.value_lengths())) > 1:
            raise ValueError("has rows that are empty or differ in length")
        shape, column = [*shape, int(lengths.max(initial=0))], column.flatten()
    if not str(column.type).removeprefix("half").startswith(NUMBER_TYPES):
        raise ValueError(f"is declared as numbers, but holds {column.type}")
    return np.asarray(column.to_numpy(zero_copy_only=False), float).reshape(shape)
