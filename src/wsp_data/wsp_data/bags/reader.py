"""Reads an MCAP bag with the message definitions inside it, so it needs no ROS."""

import fcntl
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard
from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap_ros2.decoder import DecoderFactory

from wsp_core.errors import WspError
from wsp_data.bags.writer import JOURNAL_FILE, METADATA_FILE

# What the MCAP library raises on a file that is cut short or has changed.
_DAMAGE = (McapError, ValueError, KeyError, OverflowError, struct.error, zstandard.ZstdError)


@dataclass(frozen=True, slots=True)
class BagMessage:
    topic: str  # Without the leading slash.
    stamp_ns: int
    cdr: bytes
    _decoder: Callable[[bytes], Any]

    def decode(self) -> Any:
        return self._decoder(self.cdr)


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / METADATA_FILE).is_file() or any(path.glob("*.mcap"))
    return path.suffix == ".mcap" or path.name == METADATA_FILE


class Bag:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise WspError(f"{path} does not exist: give the folder of a bag")
        self.folder = path if path.is_dir() else path.parent
        journal = self.folder / JOURNAL_FILE
        if path.suffix == ".mcap" and path.is_file():
            self.files = [path]
        elif journal.is_file():
            self.files = [journal]
        else:
            self.files = sorted(self.folder.glob("*.mcap"), key=lambda p: (len(p.name), p.name))
        if not is_bag(path) or not self.files:
            raise WspError(
                f"{path} is not an MCAP bag: give the folder of a take that wsp recorded"
            )
        self.damage: str | None = None  # Why the last pass ended early.

    @property
    def was_closed(self) -> bool:
        return (self.folder / METADATA_FILE).is_file()

    def in_use(self) -> bool:
        """Whether a recorder has the bag open."""
        with self.files[-1].open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def messages(self) -> Iterator[BagMessage]:
        """Every message in the order written, up to any damage."""
        self.damage = None
        for path in self.files:
            try:
                yield from _read_through(path)
            except _DAMAGE as error:
                self.damage = f"{path.name} is cut short or damaged ({type(error).__name__})"
                return

    def last(self, topic: str) -> Any | None:
        """A topic's last message, through the index. None if the bag was never closed."""
        try:
            with self.files[-1].open("rb") as file:
                reader = SeekingReader(file, decoder_factories=[DecoderFactory()])
                found = reader.iter_decoded_messages(topics=[f"/{topic}"], reverse=True)
                return next((item.decoded_message for item in found), None)
        except (*_DAMAGE, OSError):
            return None


def _read_through(path: Path) -> Iterator[BagMessage]:
    factory = DecoderFactory()
    schemas: dict[int, Schema] = {}
    channels: dict[int, tuple[str, Callable[[bytes], Any]]] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, validate_crcs=True).records:
            if isinstance(record, Message):
                topic, decoder = channels[record.channel_id]
                yield BagMessage(topic, record.log_time, record.data, decoder)
            elif isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel) and record.id not in channels:
                decode = factory.decoder_for(record.message_encoding, schemas.get(record.schema_id))
                channels[record.id] = (record.topic.lstrip("/"), decode or bytes)
