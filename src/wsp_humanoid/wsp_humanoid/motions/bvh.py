"""Reads Biovision Hierarchy files, in their own units and axes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from wsp_core.errors import WspError
from wsp_core.robot import Vector

_CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation") for axis in "xyz"]
_LARGEST = 1e15  # No length or angle is so large, and a larger one overflows in a rotation.
_HEADER = re.compile(r"\s*frames\s*:\s*(\d{1,12})\s+frame\s*time\s*:\s*(\S+)", re.IGNORECASE)
_AGAIN = "export the file again"


@dataclass
class BvhJoint:
    """A joint, with its parent's index and its offset from it. An End Site has no name."""

    name: str
    parent: int | None
    offset: Vector = field(default_factory=lambda: np.zeros(3))
    channels: list[tuple[str, int]] = field(default_factory=list)  # Each with its column.


@dataclass(frozen=True)
class Bvh:
    """A skeleton, and its channels' values in each frame."""

    joints: list[BvhJoint]  # Parents first.
    frame_s: float
    rows: Vector  # Frames x channels. Angles are in degrees.

    def poses(self, rows: Vector | None) -> list[tuple[Vector, Any]]:
        """Each joint's positions and `Rotation`s over the rows. None is the rest pose."""
        count = 1 if rows is None else len(rows)
        found: list[tuple[Vector, Any]] = []
        for joint in self.joints:
            shift, turn = np.tile(joint.offset, (count, 1)), Rotation.identity(count)
            for channel, column in joint.channels if rows is not None else ():
                assert rows is not None
                axis = "xyz".index(channel[0])
                if channel.endswith("position"):
                    shift[:, axis] = rows[:, column]
                else:
                    turn *= Rotation.from_rotvec(np.outer(rows[:, column], np.eye(3)[axis]), True)
            if joint.parent is not None:
                origin, outer = found[joint.parent]
                shift, turn = origin + outer.apply(shift), outer * turn
            found.append((shift, turn))
        return found


def parse_bvh(text: str, source: str) -> Bvh:
    """Reads a file's text, or raises `WspError` that names the `source` and the line."""
    hierarchy, *rest = re.split(r"(?im)^[ \t]*motion[ \t]*$", text, maxsplit=1)
    if not rest or hierarchy.upper().split()[:1] != ["HIERARCHY"]:
        raise WspError(f"{source} is not a BVH file: it needs a HIERARCHY and a MOTION")
    joints = _read_joints(hierarchy, source)
    if (header := _HEADER.match(rest[0])) is None:
        raise WspError(f"{source} lacks 'Frames:' and 'Frame Time:' after MOTION: {_AGAIN}")
    line = hierarchy.count("\n") + header[0].count("\n") + 1
    frame_s = _number(header[2], f"{source}, line {line}")
    if not 1e-4 <= frame_s <= 0.25:
        raise WspError(f"{source} has a Frame Time of {header[2]}: give seconds, 0.25 at most")
    width = sum(len(joint.channels) for joint in joints)
    rows = list(_read_rows(rest[0][header.end() :], width, source, line))
    if len(rows) != int(header[1]) or not rows:
        raise WspError(
            f"{source} has {len(rows)} frames and says {header[1]}: "
            f"mend its 'Frames:' line, or {_AGAIN}"
        )
    return Bvh(joints, frame_s, np.array(rows))


def _number(word: str, where: str) -> float:
    try:
        if abs(value := float(word)) < _LARGEST:
            return value
    except ValueError:
        pass
    raise WspError(f"{where}: {word[:30]!r} is not a number: write it as in 1.5")


def _read_rows(text: str, width: int, source: str, first_line: int) -> Iterator[list[float]]:
    for number, line in enumerate(text.split("\n"), first_line):
        if words := line.split():
            where = f"{source}, line {number}"
            if len(words) != width:
                raise WspError(f"{where} has {len(words)} values for {width} channels: {_AGAIN}")
            yield [_number(word, where) for word in words]


def _statements(hierarchy: str) -> Iterator[tuple[int, str, list[str]]]:
    """Line, keyword and arguments. A brace is a statement wherever it stands."""
    for number, line in enumerate(hierarchy.split("\n"), 1):
        for part in re.split(r"([{}])", line):
            if words := part.split():
                yield number, words[0].lower(), words[1:]


def _read_joints(hierarchy: str, source: str) -> list[BvhJoint]:
    joints: list[BvhJoint] = []
    inside: list[int] = []
    columns, named = 0, False
    for number, keyword, words in list(_statements(hierarchy))[1:]:
        where = f"{source}, line {number}"
        if keyword == "{" and named:
            inside.append(len(joints) - 1)
            named = False
        elif named:
            raise WspError(f"{where}: a '{{' should come before {keyword[:30]!r}: {_AGAIN}")
        elif keyword in (("joint", "end") if inside else ("root",)):
            name = "" if keyword == "end" else " ".join(words)
            joints.append(BvhJoint(name, inside[-1] if inside else None))
            named = True
        elif inside and keyword == "}":
            inside.pop()
        elif inside and keyword == "offset" and len(words) == 3:
            joints[inside[-1]].offset = np.array([_number(word, where) for word in words])
        elif inside and keyword == "channels" and words[:1] == [str(len(words) - 1)]:
            for channel in map(str.lower, words[1:]):
                if channel not in _CHANNELS:
                    raise WspError(f"{where}: {channel[:30]!r} is no position or rotation channel")
                joints[inside[-1]].channels.append((channel, columns))
                columns += 1
        else:
            statement = " ".join([keyword, *words])[:60]
            raise WspError(f"{where}: {statement!r} is malformed or out of place: {_AGAIN}")
    if inside or named or not columns:
        raise WspError(f"{source}: its HIERARCHY is unfinished, or has no channels: {_AGAIN}")
    return joints
