"""Makes a `Motion` of tables whose units, and perhaps whose names, nobody has stated."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsp_core.errors import WspError
from wsp_core.quality.motion import Limb, Motion
from wsp_core.robot import Vector
from wsp_data.sources.episode_data import EpisodeData, names_gripper

_SIDE = re.compile("left|right", re.IGNORECASE)
_WSPS_GRIPPER = re.compile(r"(\w+)_gripper")
# The largest value that the smaller unit can give, and the radians in the next one.
_UNITS = ((7.0, math.pi / 180), (720.0, math.tau / 4096))
_SAME_LEVEL_RAD = 0.25
_MOST_VALUE = 1e12


@dataclass(frozen=True)
class Columns:
    """A table of (rows, len(names)). A column with no name of its own has its feature's."""

    names: Sequence[str]
    values: Vector

    def where(self, *, is_gripper: bool) -> "Columns":
        """The grippers' columns, or the others."""
        at = [n for n, name in enumerate(self.names) if names_gripper(name) == is_gripper]
        return Columns([self.names[n] for n in at], self.values[:, at])


def columns_of(episode: EpisodeData) -> tuple[Columns, Columns]:
    """Its action and its state."""
    action = Columns(episode.action_names, episode.action)
    return action, Columns(episode.state_names, episode.state)


def is_number(values: Vector) -> Vector:
    """Where a value is finite, and small enough to be a position."""
    return np.asarray(np.abs(values) < _MOST_VALUE)


def mended(values: Vector) -> Vector:
    """A table in which each value that is no number is interpolated from those around it."""
    if (known := is_number(values)).all():
        return values
    rows = np.arange(len(values))
    return np.column_stack(
        [
            np.interp(rows, rows[good], column[good]) if good.any() else np.zeros(len(rows))
            for column, good in zip(values.T, known.T, strict=True)
        ]
    )


def radians_per_unit(values: Vector) -> Vector:
    """For each column: radians, degrees or a servo's 4,096 counts, going by how large they get.

    Where a quarter of the columns are in a unit, so are those that happen to stay near zero.
    """
    largest, scales = np.abs(values).max(axis=0), np.ones(values.shape[1])
    for most, scale in _UNITS:
        is_over = largest > most
        scales[is_over | (is_over.sum() >= max(2, len(largest) / 4))] = scale
    return scales


def motion_of(
    rate_hz: float, action: Columns, state: Columns, tool_m: Vector | None = None
) -> Motion:
    """The targets give the path, unless they are no positions of the state's joints.

    Either table may have no column. Raises `WspError` if neither has a joint.
    """
    action, state = (Columns(t.names, mended(t.values)) for t in (action, state))
    asked, done = action.where(is_gripper=False), state.where(is_gripper=False)
    if not len(asked.values) or not (asked.names or done.names):
        raise WspError("it has no rows of joints: it needs an action or a state of numbers")
    scales = radians_per_unit(asked.values)
    joints, measured = asked.values * scales, _readings(asked, done, scales)
    if measured is None and done.names and (not asked.names or np.ptp(done.values, axis=0).any()):
        # They are velocities, or steps, or in another space.
        asked, joints = done, done.values * radians_per_unit(done.values)
    grippers = action.where(is_gripper=True)
    if not grippers.names:
        grippers = state.where(is_gripper=True)
    limbs = _limbs(asked.names, grippers, None if tool_m is None else mended(tool_m))
    return Motion(rate_hz, joints, limbs, measured)


def _readings(asked: Columns, done: Columns, scales: Vector) -> Vector | None:
    """The state's columns in the order of the action's, if they are the same quantities."""
    names = list(done.names)
    if not asked.names:
        return None
    if len(set(asked.names)) == len(asked.names) and set(asked.names) <= set(names):
        readings = done.values[:, [names.index(name) for name in asked.names]]
    elif len(names) == len(asked.names):
        readings = done.values
    else:
        return None
    targets, readings = asked.values * scales, readings * scales
    apart_rad = np.median(np.abs(targets.mean(axis=0) - readings.mean(axis=0)))
    less, more = sorted(np.ptp(table, axis=0).sum() for table in (targets, readings))
    return readings if apart_rad < _SAME_LEVEL_RAD and more < 3 * less + _SAME_LEVEL_RAD else None


def _limbs(joints: Sequence[str], grippers: Columns, tool_m: Vector | None) -> list[Limb]:
    """One for each of wsp's arms, or else for each side that the names tell apart."""
    own = [
        (found[1], column)
        for name, column in zip(grippers.names, grippers.values.T, strict=True)
        if (found := _WSPS_GRIPPER.fullmatch(name)) and f"{found[1]}_joint_0" in joints
        if np.abs(column - 0.5).max() < 0.75
    ]
    if own and len(own) == len(grippers.names):
        return [
            Limb(arm, [n for n, name in enumerate(joints) if name.startswith(f"{arm}_j")], column)
            for arm, column in own
        ]
    sides = list(dict.fromkeys(map(_side, grippers.names))) or [""]
    limbs = []
    for side in sides:
        columns = [n for n, name in enumerate(joints) if side in ("", _side(name))]
        fingers = grippers.values[:, [_side(name) == side for name in grippers.names]]
        openings = _openings(fingers[:, np.ptp(fingers, axis=0).argmax()]) if fingers.size else None
        tool = tool_m if len(sides) == 1 else None
        limbs.append(Limb(side, columns or range(len(joints)), openings, tool))
    return limbs


def _side(name: str) -> str:
    return found[0].lower() if (found := _SIDE.search(name)) else ""


def _openings(values: Vector) -> Vector:
    """As a share of the travel that was used. A gripper is taken to start open."""
    travel, noise = np.ptp(values), np.median(np.abs(np.diff(values, prepend=values[0])))
    if travel <= max(0.1 * np.abs(values).max(), 10 * noise):
        return np.ones(len(values))
    shares = np.asarray((values - values.min()) / travel)
    return shares if shares[0] >= 0.5 else 1 - shares
