"""Writes rosbag2's MCAP format with no ROS installed."""

import contextlib
import fcntl
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import yaml
from mcap.writer import Writer
from typing_extensions import override

from wsp_core.io.files import sync, write_whole

METADATA_FILE = "metadata.yaml"

# An MCAP file beside a bag whose own writer cannot flush. It goes when the bag closes.
JOURNAL_FILE = "journal.wsp"

_METADATA_VERSION = 9  # Jazzy's.


@dataclass(frozen=True)
class Topic:
    """A bag's topic, with all that is needed to decode and to publish its messages."""

    name: str
    type: str
    definition: str  # The .msg text, followed by that of each dependency.
    type_hash: str
    latched: bool = False
    encoding: str = "cdr"  # Of its messages. wsp only copies those of any other.
    other_schema: tuple[str, bytes] | None = None  # Its encoding and data, if it is no .msg text.

    @property
    def depth(self) -> int:
        """The history depth of the QoS profile that the bag offers."""
        return 1 if self.latched else 1000


class BagWriter(Protocol):
    """Writes one bag. Every method raises OSError if the disk fails."""

    def add_topic(self, topic: Topic) -> None:
        """Declares a topic, before its first message."""

    def write(self, topic: str, stamp_ns: int, cdr: bytes) -> None:
        """Adds a serialised message, with `stamp_ns` as its log time."""

    def flush(self) -> None:
        """Returns once all that was written would survive a crash."""

    def close(self) -> None:
        """Writes the index and the metadata, and forces them to disk."""

    def abandon(self) -> None:
        """Lets go of the files after a failure, and leaves them as a crash would."""


class McapFile(BagWriter):
    """One MCAP file in the ros2 profile."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        fcntl.flock(self._file, fcntl.LOCK_EX)  # Tells readers a live bag from a crashed one.
        self.writer = Writer(self._file)
        self.writer.start(profile="ros2", library="wsp")
        self.topics: list[Topic] = []
        self.counts: Counter[str] = Counter()
        self.stamps_ns: tuple[int, int] | None = None
        self._channels: dict[str, int] = {}
        self._schemas: dict[str, int] = {}
        sync(path.parent)

    @override
    def add_topic(self, topic: Topic) -> None:
        if topic.type not in self._schemas:
            schema = topic.other_schema or ("ros2msg", topic.definition.encode())
            self._schemas[topic.type] = self.writer.register_schema(topic.type, *schema)
        metadata = {
            "offered_qos_profiles": _dump([_qos(topic)]),
            "topic_type_hash": topic.type_hash,
        }
        self._channels[topic.name] = self.writer.register_channel(
            topic.name, topic.encoding, self._schemas[topic.type], metadata
        )
        self.topics.append(topic)

    @override
    def write(self, topic: str, stamp_ns: int, cdr: bytes) -> None:
        self.counts[topic] += 1
        self.writer.add_message(self._channels[topic], stamp_ns, cdr, stamp_ns, self.counts[topic])
        first_ns, last_ns = self.stamps_ns or (stamp_ns, stamp_ns)
        self.stamps_ns = (min(first_ns, stamp_ns), max(last_ns, stamp_ns))

    @override
    def flush(self) -> None:
        self.writer.flush()  # type: ignore[no-untyped-call]
        os.fdatasync(self._file.fileno())

    @override
    def close(self) -> None:
        with self._file:
            self.writer.finish()  # type: ignore[no-untyped-call]
            self._file.flush()
            os.fsync(self._file.fileno())
            self._before_unlocking()

    def _before_unlocking(self) -> None:
        pass

    @override
    def abandon(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()


class McapBagWriter(McapFile):
    """A whole bag: a new folder with one MCAP file and `metadata.yaml`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        sync(folder.parent)
        self._path = folder / f"{folder.name}_0.mcap"
        super().__init__(self._path)

    @override
    def close(self) -> None:
        serialized = _dump(self._metadata())
        self.writer.add_metadata("rosbag2", {"serialized_metadata": serialized})
        super().close()

    def _before_unlocking(self) -> None:
        text = _dump({"rosbag2_bagfile_information": self._metadata()})
        write_whole(self._path.with_name(METADATA_FILE), text)

    def _metadata(self) -> dict[str, Any]:
        first_ns, last_ns = self.stamps_ns or (0, 0)

        def extent() -> dict[str, Any]:  # Made twice, or YAML would write an alias.
            return {
                "duration": {"nanoseconds": last_ns - first_ns},
                "starting_time": {"nanoseconds_since_epoch": first_ns},
                "message_count": self.counts.total(),
            }

        return {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": [
                {
                    "topic_metadata": {
                        "name": topic.name,
                        "type": topic.type,
                        "serialization_format": topic.encoding,
                        "offered_qos_profiles": [_qos(topic)],
                        "type_description_hash": topic.type_hash,
                    },
                    "message_count": self.counts[topic.name],
                }
                for topic in self.topics
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent()}],
            "custom_data": None,
            "ros_distro": "jazzy",
        }


def _dump(document: object) -> str:
    """Through libyaml, which PyYAML's wheels and Ubuntu's package have, as it is far quicker."""
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False)


def _qos(topic: Topic) -> dict[str, Any]:
    def forever() -> dict[str, int]:
        return {"sec": 9223372036, "nsec": 854775807}

    return {
        "history": "keep_last",
        "depth": topic.depth,
        "reliability": "reliable",
        "durability": "transient_local" if topic.latched else "volatile",
        "deadline": forever(),
        "lifespan": forever(),
        "liveliness": "automatic",
        "liveliness_lease_duration": forever(),
        "avoid_ros_namespace_conventions": False,
    }
