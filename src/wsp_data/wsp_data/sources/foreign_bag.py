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
from pydantic import Field

from wsp_core.errors import WspError, unknown_name
from wsp_core.io.files import sha256
from wsp_core.robot import Vector
from wsp_core.robot_config import Name, Section
from wsp_core.world import RgbImage
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.take import calibration_of
from wsp_data.media.alignment import align, slow_spells
from wsp_data.media.pixels import plain_pixels
from wsp_data.media.video import decode_jpeg, encode_png
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import EpisodeData, Sampling, chosen_cameras, frame_timing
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

    def frames(self, topic: str, grid_ns: Sequence[int]) -> Iterator[RgbImage]:
        for image, _ in align(((stamp, image) for _, stamp, image in self.read([topic])), grid_ns):
            try:
                rgb = _picture(image)
            except (AttributeError, TypeError, ValueError, OSError) as error:
                raise WspError(f"{topic} has a message that is no picture: check it") from error
            yield rgb


def _picture(image: Any) -> RgbImage:
    if not hasattr(image, "encoding"):
        return decode_jpeg(bytes(image.data))
    values = plain_pixels(image)
    return values if values.ndim == 3 else decode_jpeg(encode_png(values))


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
    infos = {
        f"{t.removesuffix('/compressed').rpartition('/')[0]}/camera_info": n
        for n, t in cameras.items()
    }
    series: dict[_Signal, list[tuple[int, list[float]]]] = {signal: [] for signal in signals}
    stamps: dict[str, list[int]] = {topic: [] for topic in cameras.values()}
    facts: dict[str, dict[str, Any]] = {name: {} for name in cameras}
    for topic, stamp_ns, message in reader.read({*stamps, *infos, *(s.topic for s in signals)}):
        if topic in stamps:
            stamps[topic].append(stamp_ns)
        elif topic in infos:
            facts[infos[topic]] = facts[infos[topic]] or calibration_of(message)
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
    for name, topic in cameras.items():
        facts[name] |= frame_timing(stamps[topic], grid_ns[:-1])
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
        cameras={
            name: partial(reader.frames, topic, grid_ns[:-1]) for name, topic in cameras.items()
        },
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
