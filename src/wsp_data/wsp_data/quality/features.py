"""Finds the joints, the grippers and the tool among a LeRobot dataset's features."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from wsp_core.io.json_text import Json
from wsp_core.robot import Vector
from wsp_data.export.lerobot.values import NUMBER_TYPES, numbers, value_names
from wsp_data.quality.columns import Columns
from wsp_data.sources.episode_data import names_gripper

_ACTION = re.compile(r"actions?(?:[._](.+))?")
_STATE = re.compile(r"(?:observations?[._])?(?:states?(?:[._](.+))?|(joint.*|qpos|gripper.*))")
_NO_POSITION = re.compile("delta|vel|effort|torque|force|current|acc|pad|mask", re.IGNORECASE)
_CARTESIAN = re.compile(r"eef|ee_|tcp|cartesian|end_?eff|^end\b|pose|quat|rot", re.IGNORECASE)
_TOOL = re.compile(r"(eef|ee|tcp|cartesian|end_?effector|end)[._]pos(ition|e)?", re.IGNORECASE)
_MOST_REACH_M = 5.0


class Features:
    """The keys of a dataset's action and state, each of which may be split over several."""

    def __init__(self, features: Mapping[str, Json]) -> None:
        self._features = features
        actions, states = (self._parts(pattern) for pattern in (_ACTION, _STATE))
        self._actions, self._states = _positions(actions), _positions(states)
        self._tool = next((key for key, part in states.items() if _TOOL.fullmatch(part)), None)

    def _parts(self, pattern: re.Pattern[str]) -> dict[str, str]:
        """Each feature of numbers whose key fits, with the rest of that key."""
        return {
            key: next(filter(None, found.groups()), "")
            for key, feature in self._features.items()
            if str(feature.get("dtype")).startswith(NUMBER_TYPES)
            if (found := pattern.fullmatch(key))
        }

    @property
    def keys(self) -> list[str]:
        """Those that `read` looks at."""
        return [*dict.fromkeys(filter(None, (*self._actions, *self._states, self._tool)))]

    def read(self, table: Any) -> tuple[Columns, Columns, Vector | None]:
        """The action, the state and, if there is one, the tool's position in metres."""
        tool = _numbers(table, self._tool) if self._tool else None
        if tool is not None and (tool.shape[1] < 3 or (np.abs(tool[:, :3]) > _MOST_REACH_M).any()):
            tool = None
        action, state = (self._columns(table, parts) for parts in (self._actions, self._states))
        return action, state, None if tool is None else tool[:, :3]

    def _columns(self, table: Any, parts: Mapping[str, str]) -> Columns:
        names: list[str] = []
        tables = [np.empty((len(table), 0))]
        for key, part in parts.items():
            if (values := _numbers(table, key)) is None:
                continue
            own = value_names(self._features[key])
            if not len(own) == len(set(own)) == values.shape[1]:
                own = [f"{part or 'column'}[{n}]" for n in range(values.shape[1])]
            elif part:
                own = [f"{part}[{name}]" for name in own]
            kept = [n for n, name in enumerate(own) if not _NO_POSITION.search(name)]
            kept = kept or list(range(len(own)))
            names += [own[n] for n in kept]
            tables.append(values[:, kept])
        return Columns(names, np.hstack(tables))


def _positions(parts: dict[str, str]) -> dict[str, str]:
    """The whole feature if there is one, or else the joints and grippers among its parts."""
    if whole := {key: part for key, part in parts.items() if not part}:
        return dict([next(iter(whole.items()))])
    parts = {key: part for key, part in parts.items() if not _NO_POSITION.search(part)}
    joints = {key: part for key, part in parts.items() if not _CARTESIAN.search(part)}
    return joints if any(not names_gripper(part) for part in joints.values()) else parts


def _numbers(table: Any, key: str) -> Vector | None:
    """(rows, values), or None if the table lacks it or its rows differ in length."""
    if key not in table.column_names or not len(table):
        return None
    try:
        values = numbers(table[key].combine_chunks())
    except ValueError:
        return None
    return values.reshape(len(table), -1) if values.size else None
