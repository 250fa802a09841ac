"""Reads a rosbag2 bag with the message definitions inside it, so it needs no ROS."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from mcap.reader import SeekingReader
from mcap.records import Schema
from mcap_ros2.decoder import DecoderFactory

from wsp_core.errors import WspError
from wsp_core.io.copies import listed, refuse_lfs_pointer
from wsp_core.io.files import is_locked
from wsp_data.bags.spool import Spool
from wsp_data.bags.storage import DAMAGE, SUFFIXES, Stored, read_file
from wsp_data.bags.writer import JOURNAL_FILE, METADATA_FILE, Topic


@dataclass(frozen=True, slots=True)
class BagMessage:
    """One stored message, still encoded."""

    topic: str  # Without the leading slash.
    stamp_ns: int
    cdr: bytes
    described: Topic

    def decode(self) -> Any:
        """Its fields, as attributes. Raises `WspError` if it is malformed or has no definition."""
        decoder = _decoder(self.described.type, self.described.definition)
        try:
            return decoder(self.cdr)
        except (*DAMAGE, IndexError, RuntimeError) as error:
            raise WspError(f"/{self.topic} has a malformed message: restore the bag") from error


@lru_cache(maxsize=256)
def _decoder(name: str, definition: str) -> Callable[[bytes], Any]:
    schema = Schema(id=1, name=name, encoding="ros2msg", data=definition.encode())
    try:
        decoder = DecoderFactory().decoder_for("cdr", schema) if definition else None
    except Exception as error:  # Its parser has many exceptions, with no base of their own.
        raise WspError(f"the definition of {name} is no .msg text ({error}): mend it") from error
    if decoder is None:
        raise WspError(f"the bag has no definition of {name}: convert it to MCAP with ros2 bag")
    return decoder


def _storage_files(folder: Path) -> list[Path]:
    found = {path for path in listed(folder) if path.name.endswith(SUFFIXES)}
    # rosbag2 leaves an unpacked copy beside a compressed file that it has played.
    found -= {path.with_suffix("") for path in found if path.suffix == ".zstd"}
    return sorted(found, key=lambda path: (len(path.name), path.name))


def is_bag(path: Path) -> bool:
    """Whether it is a bag's folder, one of its storage files or its metadata, by names alone."""
    if path.is_dir():
        # A stray file among a folder's bags does not make that folder a bag.
        return _is_marked(path) or (
            bool(_storage_files(path)) and not any(map(_is_marked, listed(path)))
        )
    return path.name.endswith(SUFFIXES) or path.name == METADATA_FILE


def _is_marked(folder: Path) -> bool:
    """A folder that may not be entered, such as a drive's `lost+found`, is not."""
    return any(map(os.path.isfile, (folder / METADATA_FILE, folder / JOURNAL_FILE)))


def was_closed(folder: Path) -> bool:
    """Whether a bag's recorder got as far as writing the metadata."""
    return (folder / METADATA_FILE).is_file() and not (folder / JOURNAL_FILE).is_file()


def separate_recordings(path: Path) -> list[Path]:
    """The files of a folder that are bags of their own, and not the parts NAME_0, NAME_1..."""
    if not path.is_dir() or not is_bag(path) or (bag := Bag(path)).was_closed:
        return []
    names = {re.sub(r"_\d+$", "", file.name.partition(".")[0]) for file in bag.files}
    return sorted(bag.files) if len(names) > 1 else []


def first_topic(path: Path) -> str | None:
    """The topic of a bag's first message, which says who recorded it. None if there is none."""
    if not is_bag(path):
        return None
    first = next(Bag(path).messages(), None)
    return first.topic if first else None


class Bag:
    """A bag's files. Raises `WspError` if the path is not a bag."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise WspError(f"{path} does not exist: give the folder of a bag")
        self.folder = path if path.is_dir() else path.parent
        journal = self.folder / JOURNAL_FILE
        if path.name.endswith(SUFFIXES) and path.is_file():
            self.files = [path]
        else:
            self.files = [journal] if journal.is_file() else _storage_files(self.folder)
        if not is_bag(path) or not self.files:
            raise WspError(f"{path} is not a bag: give a folder with MCAP or SQLite files")
        self.topics: dict[str, Topic] = {}  # Those met so far, by their full names.
        self.damage: str | None = None  # What the last pass could not read.
        self._wants_spool = False
        self._spool: Spool | None = None

    @property
    def was_closed(self) -> bool:
        """Whether its recorder got as far as writing the metadata."""
        return (self.folder / METADATA_FILE).is_file() and self.files[0].name != JOURNAL_FILE

    def in_use(self) -> bool:
        """Whether a recorder has the bag open."""
        return is_locked(self.files[-1])

    def spool(self) -> None:
        """Has the next whole pass unpacked into a temporary file, which serves all later ones.

        Raises `WspError` while the bag is being recorded, as the copy would fall behind.
        """
        if self.in_use():
            raise WspError(f"{self.folder} is still being recorded: finish the take first")
        self._wants_spool = True

    def messages(self, *topics: str) -> Iterator[BagMessage]:
        """Those of these topics, or all, as written. A damaged file gives those before the harm."""
        return (message for _, message in self.numbered(*topics))

    def numbered(self, *topics: str) -> Iterator[tuple[int, BagMessage]]:
        """As `messages`, each with its position among all of the bag's."""
        if self._spool:
            described = {name.lstrip("/"): topic for name, topic in self.topics.items()}
            for position, name, stamp_ns, cdr in self._spool.read({*topics} or described):
                yield position, BagMessage(name, stamp_ns, cdr, described[name])
            return
        spool = Spool() if self._wants_spool else None
        for position, (topic, stamp_ns, cdr) in enumerate(self._read_files()):
            name = topic.name.lstrip("/")
            if spool:
                spool.add(position, name, stamp_ns, cdr)
            if not topics or name in topics:
                yield position, BagMessage(name, stamp_ns, cdr, topic)
        self._spool = spool

    def _read_files(self) -> Iterator[Stored]:
        self.damage = None
        for path in self.files:
            try:
                yield from read_file(path, self.topics)
            except DAMAGE as error:
                refuse_lfs_pointer(path)
                self.damage = f"{path.name} is cut short or damaged ({type(error).__name__})"

    def last(self, topic: str) -> Any | None:
        """A topic's last message, through the MCAP index. None if there is no index."""
        try:
            with self.files[-1].open("rb") as file:
                reader = SeekingReader(file, decoder_factories=[DecoderFactory()])
                found = reader.iter_decoded_messages(topics=[f"/{topic}"], reverse=True)
                return next((item.decoded_message for item in found), None)
        except (*DAMAGE, OSError):
            return None

    def count(self) -> int | None:
        """The messages in the last file, as its MCAP index has them."""
        try:
            with self.files[-1].open("rb") as file:
                summary = SeekingReader(file).get_summary()
        except (*DAMAGE, OSError):
            return None
        return summary.statistics.message_count if summary and summary.statistics else None

    def from_time(self, start_ns: int) -> Iterator[tuple[str, int, bytes]]:
        """Topic, log time and CDR in order of time, through the index of closed MCAP files."""
        for path in self.files:
            with path.open("rb") as file:
                for _, channel, message in SeekingReader(file).iter_messages(starting_at=start_ns):
                    yield channel.topic.lstrip("/"), message.log_time, message.data
