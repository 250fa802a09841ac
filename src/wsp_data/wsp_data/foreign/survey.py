"""What `wsp inspect` finds in the topics of a bag for which there is no mapping yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wsp_core.errors import WspError
from wsp_data.foreign.columns import Column, columns_of, no_readings, nothing_usable, series_of
from wsp_data.foreign.fields import leaves
from wsp_data.foreign.health import Health, Series
from wsp_data.foreign.sampling import picture_series, state_offset_ns
from wsp_data.foreign.spans import note_held_ends, shared_span_ns
from wsp_data.foreign.streams import Numbers, Pictures, Reader

_JOINT_STATE = "sensor_msgs/msg/JointState"

_PICTURES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
# The types that a state or an action is usually made of, each with its field.
_FIELDS = {
    _JOINT_STATE: "",
    "trajectory_msgs/msg/JointTrajectory": "",
    "control_msgs/msg/JointJog": "velocities",
    "control_msgs/msg/GripperCommand": "position",
    **{
        f"std_msgs/msg/Float{bits}{kind}": "data"
        for bits in (32, 64)
        for kind in ("", "MultiArray")
    },
    **{f"geometry_msgs/msg/{kind}": "" for kind in ("Pose", "Twist")},
    **{f"geometry_msgs/msg/{kind}Stamped": kind.lower() for kind in ("Pose", "Twist", "Wrench")},
}


@dataclass(eq=False)
class Found:
    """A topic that a mapping could use. A camera has no columns."""

    topic: str
    type: str
    series: list[Series]
    field: str = ""
    columns: Sequence[Column] = ()
    has_joints: bool = False  # Whether its messages name the columns.

    @property
    def rate_hz(self) -> float | None:
        """Of its slowest publisher. None if it has too few messages to have one."""
        period_ns = max(series.period_ns for series in self.series)
        return round(1e9 / period_ns, 1) if period_ns else None


@dataclass
class Survey:
    """`warnings` are by topic, and say what an export would hold, pass over or cut."""

    found: list[Found]
    warnings: dict[str, list[str]]
    needs_log_time: bool  # Whether the stamps of its topics are on different clocks.


def survey(reader: Reader) -> Survey:
    """Reads the whole bag, and decodes every picture small."""
    streams: dict[str, Numbers | Pictures | None] = {}
    refused: dict[str, list[str]] = {}
    for message in reader.bag.messages():
        reader.first_log_ns = reader.first_log_ns or message.stamp_ns
        topic, kind = message.described.name, message.described.type
        if topic not in streams:
            numbers = Numbers(topic, _FIELDS[kind]) if kind in _FIELDS else None
            streams[topic] = Pictures(topic) if kind in _PICTURES else numbers
        try:
            if stream := streams[topic]:
                reader.feed([stream], message, by_header=True)
        except WspError as error:
            streams[topic], refused[topic] = None, [str(error)]
    kinds = {topic: reader.bag.topics[topic].type for topic in streams}
    states = (s for t, s in streams.items() if isinstance(s, Numbers) and kinds[t] == _JOINT_STATE)
    health, found = Health(reader.first_log_ns, state_offset_ns(states)), []
    for topic, stream in sorted(streams.items()):
        try:
            found += [_found(stream, kinds[topic], health)] if stream else []
        except WspError as error:
            refused[topic] = [str(error)]
    _check_together(found, health)
    for finding in (findings := list(health.findings())):
        refused.setdefault(finding.subject.partition(" ")[0], []).append(finding.message)
    return Survey(found, refused, any(finding.check == "clock" for finding in findings))


def _found(stream: Numbers | Pictures, kind: str, health: Health) -> Found:
    if isinstance(stream, Pictures):
        return Found(stream.topic, kind, [picture_series(stream, health)])
    columns = columns_of(stream, _joints(stream) or _labels(stream), health, no_readings)
    return Found(stream.topic, kind, series_of(columns), stream.field, columns, bool(stream.joints))


def _joints(stream: Numbers) -> list[str]:
    """Those that ever have a value."""
    return [joint for joint in stream.joints if stream.trajectories or stream.givers(joint)]


def _labels(stream: Numbers) -> list[str]:
    """For numbers that have no names, such as `target_position_x` on the topic `/target`."""
    counts = {key: len(g.logs_ns) for key, g in stream.groups.items() if isinstance(key, int)}
    if not (usual := max(counts, key=lambda count: counts[count], default=0)):
        raise nothing_usable(stream.topic, *stream.unreadable)
    example = getattr(stream.example, stream.field) if stream.field else stream.example
    paths = [path for path, _ in leaves(example)]
    paths = paths if len(paths) == usual else [f".{number}" for number in range(usual)]
    return [re.sub(r"\W", "_", stream.topic[1:] + path) for path in paths]


def _check_together(found: list[Found], health: Health) -> None:
    sensors = [s for f in found if f.type == _JOINT_STATE or not f.columns for s in f.series]
    others = series_of(c for f in found if f.type != _JOINT_STATE for c in f.columns if c.is_held)
    for series in (*sensors, *others):
        health.note_gaps(series)
        if series.values.size:
            health.note_clock(series)
    if sensors:
        commands = [
            series for f in found if f.columns and f.type != _JOINT_STATE for series in f.series
        ]
        note_held_ends(others, shared_span_ns(sensors, commands, health)[1], health)
