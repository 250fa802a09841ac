"""Someone else's bag as a clip, through a mapping of its topics."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from wsp_core.errors import WspError, unknown_name
from wsp_core.robot import Vector
from wsp_core.robot_config import Name, Section
from wsp_core.world import RgbImage
from wsp_data.bags.reader import Bag
from wsp_data.bags.take import calibration_of
from wsp_data.media.alignment import align, slow_spells
from wsp_data.media.pixels import plain_pixels
from wsp_data.media.video import decode_jpeg, encode_png
from wsp_data.sources.episode_data import EpisodeData, Sampling, chosen_cameras, repeats

_USUAL_FPS = 30
_LATE_S = 0.5


class Signal(Section):
    topic: str
    names: tuple[str, ...] = Field(min_length=1)
    field: str = ""  # A dotted path to numbers. Without it, joints are picked by name.


class TopicMapping(Section):
    instruction: str
    robot_type: str | None = None
    time: Literal["header", "log"] = "header"
    state: tuple[Signal, ...] = Field(min_length=1)
    action: tuple[Signal, ...] = Field(min_length=1)
    cameras: dict[Name, str] = Field(default_factory=dict)


class _MappedBag:
    def __init__(self, path: Path, mapping: TopicMapping, define: Callable[[str], str]) -> None:
        self.bag, self._use_headers, self._define = Bag(path), mapping.time == "header", define

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        wanted = {topic.lstrip("/"): topic for topic in topics}
        for message in self.bag.messages():
            if message.topic in wanted:
                if not (described := message.described).definition:  # Older SQLite bags have none.
                    message = replace(
                        message,
                        described=replace(described, definition=self._define(described.type)),
                    )
                decoded = message.decode()
                stamp = (
                    decoded.header.stamp
                    if self._use_headers and hasattr(decoded, "header")
                    else None
                )
                stamp_ns = stamp.sec * 1_000_000_000 + stamp.nanosec if stamp else 0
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


def _values(signal: Signal, message: Any) -> list[float] | None:
    """None for a joint message that is about other joints."""
    try:
        if signal.field:
            found = attrgetter(signal.field)(message)
            parts = [getattr(found, axis) for axis in "xyzw" if hasattr(found, axis)]
            values = np.array(parts or found, dtype=float).ravel().tolist()
        else:
            is_trajectory = hasattr(message, "points")
            if is_trajectory and not message.points:
                return None  # It stops the one before.
            names = message.joint_names if is_trajectory else message.name
            named = dict(
                zip(
                    names,
                    message.points[-1].positions if is_trajectory else message.position,
                    strict=False,
                )
            )
            return (
                [named[name] for name in signal.names]
                if named.keys() >= set(signal.names)
                else None
            )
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


def clip_of_bag(path: Path, cut: Sampling, define: Callable[[str], str]) -> EpisodeData:
    """`define` gives the definition of a message type that the bag lacks."""
    if cut.mapping is None:
        raise WspError(f"{path} is not a wsp take: say what its topics hold with --mapping FILE")
    mapping = TopicMapping.model_validate(cut.mapping)
    reader, signals = _MappedBag(path, mapping, define), (*mapping.state, *mapping.action)
    cameras = {
        name: mapping.cameras[name] for name in chosen_cameras(cut, list(mapping.cameras), path)
    }
    infos = {
        f"{t.removesuffix('/compressed').rpartition('/')[0]}/camera_info": n
        for n, t in cameras.items()
    }
    series: dict[Signal, list[tuple[int, list[float]]]] = {signal: [] for signal in signals}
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
    for topic, heard in (*stamps.items(), *((s.topic, found) for s, found in series.items())):
        if f"/{topic.lstrip('/')}" not in reader.bag.topics:
            raise WspError(f"{path}: {unknown_name('topic', topic, reader.bag.topics)}")
        if not heard:
            raise WspError(f"no message on {topic} has all of the mapping's names: check them")

    spans = [
        (t[0], t[-1])
        for t in (*stamps.values(), *([s for s, _ in series[x]] for x in mapping.state))
    ]
    start_ns = max(
        *(first for first, _ in spans), *(series[signal][0][0] for signal in mapping.action)
    )
    fps = Fraction(cut.fps or _USUAL_FPS)
    count = math.floor((min(last for _, last in spans) - start_ns) * fps / 1_000_000_000)
    # Commands that all come before the first state are on another clock.
    if count < 1 or any(len(series[s]) > 1 and series[s][-1][0] < start_ns for s in mapping.action):
        raise WspError(
            f"the topics of {path} share no span of time: set time to log in the mapping"
        )
    grid_ns = [start_ns + math.floor(n * 1_000_000_000 / fps) for n in range(count + 1)]

    def table(parts: Sequence[Signal]) -> Vector:
        return np.hstack(
            [[values for values, _ in align(sorted(series[s]), grid_ns)] for s in parts]
        )

    for name, topic in cameras.items():
        shown = list(align(((stamp, stamp) for stamp in stamps[topic]), grid_ns[:-1]))
        facts[name]["repeated_frames"] = repeats([stamp for stamp, _ in shown])
        facts[name]["frame_ages_sec"] = [age_ns / 1e9 for _, age_ns in shown]
    late_s = (start_ns - max(first for first, _ in spans)) / 1e9
    late = [f"the first {late_s:.1f} s are left out, as an action topic begins only then"] * (
        late_s > _LATE_S
    )
    state = mapping.state if cut.convention == "measured" else mapping.action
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
            "state": "measured" if cut.convention == "measured" else "target",
            "start_stamp_ns": start_ns,
            "cameras": facts,
            "warnings": late
            + [
                f"{name} ran at {rate:.1f} fps for {(end_ns - from_ns) / 1e9:.1f} s"
                for name, topic in cameras.items()
                for from_ns, end_ns, rate in slow_spells(stamps[topic])
            ],
        },
    )
