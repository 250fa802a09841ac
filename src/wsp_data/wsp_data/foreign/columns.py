"""A mapping's signal as columns, whose values can be asked for at any time."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wsp_core.errors import WspError, unknown_name
from wsp_core.robot import Vector
from wsp_data.foreign.health import LEAP_NS, Health, Series, Times, usual_offset_ns
from wsp_data.foreign.streams import Numbers
from wsp_data.foreign.trajectories import Course, Trajectory

Measured = Callable[[str, int], float]  # A joint's reading at a time, or NaN if there is none.


@dataclass(frozen=True)
class Column:
    """One value of a state or an action. Columns that arrive together share their `series`."""

    name: str
    series: Series
    at: Callable[[Times], Vector]
    is_held: bool = True  # Between its messages, as opposed to followed.


def columns_of(
    stream: Numbers, names: Sequence[str], health: Health, measured: Measured
) -> list[Column]:
    """A column for each name. Raises `WspError` if the topic never gives them all."""
    health.note_unreadable(stream)
    if not stream.groups and not stream.trajectories:
        raise nothing_usable(stream.topic, *stream.unreadable)
    if stream.trajectories:
        return _followed(stream, names, health, measured)
    if not stream.joints:
        return _in_order(stream, names, health)
    joints = _joints_meant(stream, names)
    held = {column.name: column for column in _by_name(stream, joints, health)}
    return [Column(n, held[j].series, held[j].at) for n, j in zip(names, joints, strict=True)]


def series_of(columns: Iterable[Column]) -> list[Series]:
    """Each of their series, once."""
    return list(dict.fromkeys(column.series for column in columns))


def nothing_usable(topic: str, *causes: str) -> WspError:
    """The error for a topic of which every message, if it has any, was passed over."""
    if causes:
        return WspError(f"no message on {topic} can be used, as {causes[0]}")
    return WspError(f"{topic} has no message that can be used: see wsp inspect")


def _held(name: str, series: Series, column: int) -> Column:
    return Column(name, series, lambda times_ns: series.values[series.newest(times_ns), column])


def _in_order(stream: Numbers, names: Sequence[str], health: Health) -> list[Column]:
    if len(names) not in stream.groups:
        usual = max(stream.groups, key=lambda count: len(stream.groups[count].logs_ns))
        where = f"in {stream.field}" if stream.field else "in all"
        raise WspError(f"{stream.topic} has {usual} values {where}: give as many names")
    for count, others in stream.groups.items():
        if count != len(names):
            why = f"as there are {count} values for {len(names)} names"
            health.pass_over("unreadable", stream.topic, others.logs_ns, why)
    series = health.series(stream.topic, stream.groups[len(names)], range(len(names)))
    if series is None:
        raise nothing_usable(stream.topic, "each has a value that is not finite")
    return [_held(name, series, column) for column, name in enumerate(names)]


def _joints_meant(stream: Numbers, names: Sequence[str]) -> Sequence[str]:
    """With a field, the names may also be new labels for all of the joints, in their order."""
    listed = list(stream.joints)
    if not (unknown := [name for name in names if name not in listed]):
        return names
    if not stream.field:
        raise WspError(f"{stream.topic}: {unknown_name('joint', unknown[0], listed)}")
    is_moved = any(name in listed and name != own for name, own in zip(names, listed, strict=False))
    if is_moved or len(names) != len(listed):
        raise WspError(
            f"{stream.topic} lists its joints as {', '.join(listed)}: "
            "use those names, or give a name for each in that order"
        )
    return listed


def _by_name(stream: Numbers, joints: Sequence[str], health: Health) -> Iterator[Column]:
    """Each joint has its newest value, whichever publisher sent it."""
    sharing: dict[tuple[tuple[str, ...], ...], list[str]] = defaultdict(list)
    for joint in dict.fromkeys(joints):
        sharing[stream.givers(joint)].append(joint)
    for keys, own in sharing.items():
        label = stream.topic if len(sharing) == 1 else f"{stream.topic} ({', '.join(own)})"
        parts = (health.series(label, stream.groups[key], [*map(key.index, own)]) for key in keys)
        if not (usable := list(filter(None, parts))):
            raise nothing_usable(stream.topic, f"{own[0]} is never finite")
        series = Series.merged(label, usable)
        yield from (_held(joint, series, column) for column, joint in enumerate(own))


def _followed(
    stream: Numbers, names: Sequence[str], health: Health, measured: Measured
) -> list[Column]:
    _joints_meant(stream, names)
    trajectories, columns = stream.trajectories, []
    starts_ns = _starts_ns(stream.topic, trajectories, health)
    for name in names:
        own = [
            (start_ns, found)
            for start_ns, found in zip(starts_ns, trajectories, strict=True)
            if name in found.names or not found.names
        ]
        while own and not len(own[0][1].points):
            del own[0]  # It stops what has not begun.
        if not own:
            raise nothing_usable(stream.topic, f"none has a point for {name}")
        columns.append(_course(name, stream.topic, own, measured(name, own[0][0])))
    return columns


def _starts_ns(topic: str, trajectories: Sequence[Trajectory], health: Health) -> list[int]:
    """On the clock of the other topics. A stamp may ask for a start that is later, or past."""
    logs_ns = np.array([found.log_ns for found in trajectories])
    stamps_ns = np.array([found.stamp_ns for found in trajectories])
    arrivals_ns = logs_ns + health.offset_ns
    stamps_ns = np.where(stamps_ns == logs_ns, arrivals_ns, stamps_ns)
    if len(logs_ns) > 2 and abs(apart_ns := usual_offset_ns([stamps_ns - arrivals_ns])) > LEAP_NS:
        way = "after" if apart_ns > 0 else "before"
        text = f"has trajectories that begin {abs(apart_ns) / 1e9:.1f} s {way} they arrive {{when}}"
        health.warn("clock", topic, logs_ns, f"{text}. If that is wrong, set time: log")
    return [int(stamp_ns) for stamp_ns in stamps_ns]


def _course(
    name: str, topic: str, own: Sequence[tuple[int, Trajectory]], measured: float
) -> Column:
    course, origin_ns = Course(), own[0][0]
    for start_ns, found in own:
        at = 1 + found.names.index(name) if found.names else 0
        course.follow(
            start_ns - origin_ns, found.points[:, [0, at, at + len(found.names)]], measured
        )
    starts_ns = np.array([start_ns for start_ns, _ in own])
    logs_ns = np.array([found.log_ns for _, found in own])
    series = Series.merged(topic, [Series(topic, starts_ns, logs_ns, np.empty((len(own), 0)))])
    is_streamed = all(len(found.points) <= 1 for _, found in own)
    return Column(
        name,
        series,
        lambda times: np.array(course.positions((times - origin_ns).tolist())),
        is_streamed,
    )


def no_readings(_joint: str, _time_ns: int) -> float:
    """A `Measured` for where there are none."""
    return math.nan
