"""A bag that wsp did not record, read through a mapping of its topics."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from wsp_core.errors import WspError, unknown_name
from wsp_core.io.files import sha256
from wsp_core.robot import Vector
from wsp_core.robot_config import Name, Section
from wsp_core.topics import camera_info_beside
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.take import calibration_of
from wsp_data.media.alignment import align, slow_spells
from wsp_data.media.images import decode_images, is_depth
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import (
    EpisodeData,
    Sampling,
    chosen_cameras,
    frame_timing,
    shown_as_rgb,
)
from wsp_data.sources.protocols import Summary

_USUAL_FPS = 30
_LATE_S = 0.5


class _Signal(Section):
    topic: str
    names: tuple[str, ...] = Field(min_length=1)
    field: str = ""  # A dotted path to numbers. Without it, joints are picked by name.


class TopicMapping(Section):
    """The file that `--mapping` names: which topics hold the state, the action and the frames."""

    instruction: str
    robot_type: str | None = None
    time: Literal["header", "log"] = "header"
    state: tuple[_Signal, ...] = Field(min_length=1)
    action: tuple[_Signal, ...] = Field(min_length=1)
    cameras: dict[Name, str] = Field(default_factory=dict)


class ForeignBag(AnyBag):
    """Any rosbag2 bag that does not begin with a take."""

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it is a bag at all, so the other kinds of bag are asked first."""
        return is_bag(path)

    def summary(self) -> Summary:
        """Its id is the hash of its first file."""
        return Summary(sha256(self._bag.files[0]), "foreign_bag")

    def episodes(self, sampling: Sampling) -> Iterator[EpisodeData]:
        """Its one episode: the span of time that all of `sampling.mapping`'s topics share."""
        if sampling.mapping is None:
            raise WspError(
                f"{self._path} is not a wsp take: say what its topics hold with --mapping FILE"
            )
        mapping = TopicMapping.model_validate(sampling.mapping)
        yield _sample(self._path, _MappedBag(self._bag, mapping, self._definition), sampling)

    def _definition(self, message_type: str) -> str:
        """The text of a type that the bag does not define, as older SQLite bags do not."""
        return ""


@dataclass(frozen=True)
class _MappedBag:
    bag: Bag
    mapping: TopicMapping
    define: Callable[[str], str]

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        wanted = {topic.lstrip("/"): topic for topic in topics}
        for message in self.bag.messages(*wanted):
            if not (described := message.described).definition:
                described = replace(described, definition=self.define(described.type))
                message = replace(message, described=described)
            decoded, stamp_ns = message.decode(), 0
            if self.mapping.time == "header" and hasattr(decoded, "header"):
                stamp_ns = decoded.header.stamp.sec * 1_000_000_000 + decoded.header.stamp.nanosec
            yield wanted[message.topic], stamp_ns or message.stamp_ns, decoded

    def pixels(self, topic: str, grid_ns: Sequence[int]) -> Iterator[NDArray[Any]]:
        stamped = ((stamp_ns, image) for _, stamp_ns, image in self.read([topic]))
        return decode_images((image for image, _ in align(stamped, grid_ns)), topic)


def _joint_values(names: Sequence[str], message: Any) -> list[float] | None:
    """None for a message about other joints, or for an empty trajectory, which stops the last."""
    if not hasattr(message, "points"):
        named = dict(zip(message.name, message.position, strict=False))
    elif message.points:
        named = dict(zip(message.joint_names, message.points[-1].positions, strict=False))
    else:
        return None
    return [named[name] for name in names] if named.keys() >= set(names) else None


def _values(signal: _Signal, message: Any) -> list[float] | None:
    try:
        if not signal.field:
            return _joint_values(signal.names, message)
        found = attrgetter(signal.field)(message)
        parts = [getattr(found, axis) for axis in "xyzw" if hasattr(found, axis)]
        values = np.array(parts or found, dtype=float).ravel().tolist()
    except (AttributeError, TypeError, ValueError, IndexError) as error:
        fields = ", ".join(getattr(message, "__slots__", ()))
        raise WspError(
            f"{signal.topic} has no such numbers: set field to one of {fields}"
        ) from error
    if len(values) != len(signal.names):
        raise WspError(
            f"{signal.topic} has {len(values)} values in {signal.field}: give as many names"
        )
    return list(values)


def _sample(path: Path, reader: _MappedBag, sampling: Sampling) -> EpisodeData:
    mapping = reader.mapping
    signals = (*mapping.state, *mapping.action)
    cameras = {
        name: mapping.cameras[name]
        for name in chosen_cameras(sampling, list(mapping.cameras), path)
    }
    infos = {name: camera_info_beside(topic) for name, topic in cameras.items()}
    series: dict[_Signal, list[tuple[int, list[float]]]] = {signal: [] for signal in signals}
    stamps: dict[str, list[int]] = {topic: [] for topic in cameras.values()}
    calibrations: dict[str, dict[str, Any]] = {topic: {} for topic in infos.values()}
    depth_topics = set()
    wanted = {*stamps, *calibrations, *(signal.topic for signal in signals)}
    for topic, stamp_ns, message in reader.read(wanted):
        if topic in stamps:
            if not stamps[topic] and is_depth(message):
                depth_topics.add(topic)
            stamps[topic].append(stamp_ns)
        elif topic in calibrations:
            calibrations[topic] = calibrations[topic] or calibration_of(message)
        for signal, found in series.items():
            if signal.topic == topic and (values := _values(signal, message)) is not None:
                found.append((stamp_ns, values))
    if reader.bag.damage:
        raise WspError(f"{reader.bag.damage}: run wsp recover on {path}")
    for topic, messages in (*stamps.items(), *((s.topic, found) for s, found in series.items())):
        if f"/{topic.lstrip('/')}" not in reader.bag.topics:
            raise WspError(f"{path}: {unknown_name('topic', topic, reader.bag.topics)}")
        if not messages:
            raise WspError(f"no message on {topic} has all of the mapping's names: check them")

    spans = [
        (t[0], t[-1])
        for t in (*stamps.values(), *([s for s, _ in series[x]] for x in mapping.state))
    ]
    start_ns = max(
        *(first for first, _ in spans), *(series[signal][0][0] for signal in mapping.action)
    )
    fps = Fraction(sampling.fps or _USUAL_FPS)
    count = math.floor((min(last for _, last in spans) - start_ns) * fps / 1_000_000_000)
    # Commands that all come before the first state are on another clock.
    if count < 1 or any(len(series[s]) > 1 and series[s][-1][0] < start_ns for s in mapping.action):
        raise WspError(
            f"the topics of {path} share no span of time: set time to log in the mapping"
        )
    grid_ns = [start_ns + math.floor(n * 1_000_000_000 / fps) for n in range(count + 1)]

    def table(parts: Sequence[_Signal]) -> Vector:
        return np.hstack(
            [[values for values, _ in align(sorted(series[s]), grid_ns)] for s in parts]
        )

    warnings = []
    if (late_s := (start_ns - max(first for first, _ in spans)) / 1e9) > _LATE_S:
        warnings = [f"the first {late_s:.1f} s are left out, as an action topic begins only then"]
    facts = {}
    pixels = {name: partial(reader.pixels, topic, grid_ns[:-1]) for name, topic in cameras.items()}
    for name, topic in cameras.items():
        facts[name] = calibrations[infos[name]] | frame_timing(stamps[topic], grid_ns[:-1])
        for from_ns, end_ns, rate in slow_spells(stamps[topic]):
            warnings.append(f"{name} ran at {rate:.1f} fps for {(end_ns - from_ns) / 1e9:.1f} s")
    state = mapping.state if sampling.convention == "measured" else mapping.action
    return EpisodeData(
        instruction=mapping.instruction,
        robot_type=mapping.robot_type,
        fps=fps,
        state=table(state)[:-1],
        action=table(mapping.action)[1:],
        state_names=[name for signal in state for name in signal.names],
        action_names=[name for signal in mapping.action for name in signal.names],
        cameras={name: shown_as_rgb(frames) for name, frames in pixels.items()},
        depths={name: pixels[name] for name, topic in cameras.items() if topic in depth_topics},
        provenance={
            "kind": "bag",
            "source_type": "unknown",
            "valid": None,
            "success": None,
            "state": "measured" if sampling.convention == "measured" else "target",
            "start_stamp_ns": start_ns,
            "cameras": facts,
            "warnings": warnings,
        },
    )
