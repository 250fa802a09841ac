"""What one pass over a bag keeps of a topic: its stamps, and its numbers in compact arrays."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from wsp_core.errors import WspError
from wsp_data.bags.reader import Bag, BagMessage
from wsp_data.bags.take import calibration_of
from wsp_data.foreign.definitions import Installed, full_definition
from wsp_data.foreign.fields import is_trajectory, named_numbers
from wsp_data.foreign.trajectories import Trajectory, read_trajectory
from wsp_data.media.images import is_depth
from wsp_data.sensors.film import Film, shrink_message


@dataclass
class Messages:
    """Those of a topic that have the same joints, or as many numbers. Each is a row of `values`."""

    stamps_ns: "array[int]" = field(default_factory=partial(array, "q"))
    logs_ns: "array[int]" = field(default_factory=partial(array, "q"))  # When the bag got them.
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, stamp_ns: int, log_ns: int, values: Iterable[float]) -> None:
        """Keeps one more."""
        self.stamps_ns.append(stamp_ns)
        self.logs_ns.append(log_ns)
        self.values.extend(values)


class Stream:
    """One topic, read for one purpose. `unreadable` has log times, by what was wrong."""

    def __init__(self, topic: str) -> None:
        self.topic = f"/{topic.lstrip('/')}"
        self.unreadable: dict[str, list[int]] = defaultdict(list)

    def add(self, stamp_ns: int, log_ns: int, message: Any) -> None:
        """Is given each message that decodes."""
        raise NotImplementedError


class Numbers(Stream):
    """The numbers in one field of a topic, from any number of publishers."""

    def __init__(self, topic: str, field: str = "") -> None:
        super().__init__(topic)
        self.field = field
        # By their joints in alphabetical order, or for numbers without names by how many they are.
        self.groups: dict[tuple[str, ...] | int, Messages] = defaultdict(Messages)
        self.joints: dict[str, None] = {}  # In the order in which the messages list them.
        self.trajectories: list[Trajectory] = []
        self.example: Any = None

    def add(self, stamp_ns: int, log_ns: int, message: Any) -> None:
        """Raises `WspError` if the message has no such field."""
        self.example = self.example or message
        if is_trajectory(message) and not self.field:
            self.joints |= dict.fromkeys(message.joint_names)
            try:
                self.trajectories.append(read_trajectory(stamp_ns, log_ns, message))
            except WspError as error:
                self.unreadable[str(error)].append(log_ns)
            return
        try:
            names, values = named_numbers(message, self.field)
        except WspError as error:
            raise WspError(f"{self.topic} {error}") from error
        self.joints |= dict.fromkeys(names)
        named = dict(sorted(zip(names, values, strict=False)))
        self.groups[tuple(named) or len(values)].add(stamp_ns, log_ns, named.values() or values)

    def givers(self, joint: str) -> tuple[tuple[str, ...], ...]:
        """The groups that give its value. Some drivers list another's joints too, with NaN."""
        return tuple(
            names
            for names, group in self.groups.items()
            if isinstance(names, tuple) and joint in names
            if np.isfinite(np.frombuffer(group.values)[names.index(joint) :: len(names)]).any()
        )


class Pictures(Stream):
    """A camera's pictures that decode. The one value of each is its number among the topic's."""

    def __init__(self, topic: str) -> None:
        super().__init__(topic)
        self.messages, self.is_depth = Messages(), False
        self.film, self.filmed = Film(self.topic), array("q")  # By log time, with their numbers.

    def add(self, stamp_ns: int, log_ns: int, message: Any) -> None:
        """Decodes it small, which tells whether it decodes at all."""
        number = len(self.messages.logs_ns) + sum(map(len, self.unreadable.values()))
        try:
            small = shrink_message(message)
        except WspError as error:
            is_empty = getattr(message, "data", None) == b""
            self.unreadable["it is empty" if is_empty else str(error)].append(log_ns)
            return
        self.is_depth = self.is_depth if self.messages.logs_ns else is_depth(message)
        self.messages.add(stamp_ns, log_ns, [number])
        if self.film.wants(log_ns / 1e9):
            self.film.add(log_ns / 1e9, small)
            self.filmed.append(number)


class Calibration(Stream):
    """The first `CameraInfo` of a topic."""

    def __init__(self, topic: str) -> None:
        super().__init__(topic)
        self.facts: dict[str, Any] = {}

    def add(self, stamp_ns: int, log_ns: int, message: Any) -> None:
        """Passes over a message of another type."""
        if not self.facts and hasattr(message, "distortion_model"):
            self.facts = calibration_of(message)


class Reader:
    """Decodes a bag's messages, with the definitions that it lacks supplied."""

    def __init__(self, bag: Bag, installed: Installed, given: dict[str, str]) -> None:
        self.bag, self.first_log_ns = bag, 0
        self._define = cache(lambda name: full_definition(name, given, installed))

    def defined(self, message: BagMessage) -> BagMessage:
        """Raises `WspError` if there is no definition of its type."""
        if (topic := message.described).definition:
            return message
        return replace(message, described=replace(topic, definition=self._define(topic.type)))

    def read(self, streams: Iterable[Stream], *, by_header: bool) -> None:
        """Fills the streams. A message without a header, or with a stamp of 0, has its log time."""
        by_topic = defaultdict(list)
        for stream in streams:
            by_topic[stream.topic[1:]].append(stream)
        for message in self.bag.messages():
            self.first_log_ns = self.first_log_ns or message.stamp_ns
            if message.topic in by_topic:
                self.feed(by_topic[message.topic], message, by_header=by_header)

    def feed(self, streams: Iterable[Stream], message: BagMessage, *, by_header: bool) -> None:
        """Gives them one message of their topic."""
        defined, log_ns = self.defined(message), min(message.stamp_ns, 2**62)
        try:
            decoded = defined.decode()
        except WspError:
            for stream in streams:
                stream.unreadable["it does not fit its type's definition"].append(log_ns)
            return
        stamp = getattr(getattr(decoded, "header", None), "stamp", None) if by_header else None
        stamp_ns = getattr(stamp, "sec", 0) * 1_000_000_000 + getattr(stamp, "nanosec", 0)
        for stream in streams:
            stream.add(stamp_ns or log_ns, log_ns, decoded)
