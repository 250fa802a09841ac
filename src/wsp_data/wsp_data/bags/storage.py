"""The messages in one of a bag's files: MCAP or SQLite, compressed or not."""

import io
import re
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, get_chunk_data_stream

from wsp_data.bags.scratch import scratch_folder
from wsp_data.bags.writer import Topic

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")

# What the libraries raise on a file that is cut short or has changed.
DAMAGE = (
    *(McapError, sqlite3.DatabaseError, zstandard.ZstdError, struct.error),
    *(ValueError, KeyError, OverflowError, MemoryError, EOFError),
)

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # No CDR message begins so.
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<H4xQ8x")

Stored = tuple[Topic, int, bytes]  # With its log time in nanoseconds.


def read_file(path: Path, topics: dict[str, Topic]) -> Iterator[Stored]:
    """In the order written. Each topic that is met goes into `topics`, with or without messages."""
    if path.name.endswith(".db3.zstd"):  # SQLite cannot read a stream.
        with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
            plain = Path(folder) / path.stem
            with path.open("rb") as source, plain.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(source, target)
            yield from read_file(plain, topics)
        return
    for topic, stamp_ns, data in (_sqlite if path.suffix == ".db3" else _mcap)(path, topics):
        if data[:4] == _ZSTD_MAGIC:
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        yield topic, stamp_ns, data


def _is_latched(qos_profiles: str) -> bool:
    return bool(re.search(r"durability: (1|transient_local)\b", qos_profiles))


class _Reader(StreamReader):
    def _read_record(self, opcode: int, length: int) -> McapRecord | None:
        """Reading in order needs no index, and there is one for each topic in each chunk."""
        return None if opcode == Opcode.MESSAGE_INDEX else super()._read_record(opcode, length)


def _records(file: IO[bytes]) -> Iterator[McapRecord | tuple[int, int, bytes]]:
    """A message is its channel, log time and data. The library is slow over those in chunks."""
    for record in _Reader(file, emit_chunks=True, validate_crcs=True).records:
        if isinstance(record, Message):
            yield record.channel_id, record.log_time, record.data
        elif not isinstance(record, Chunk):
            yield record
        else:
            stream, size = get_chunk_data_stream(record, validate_crc=True)
            data, at = stream.read(size) if size else b"", 0
            while at < size:
                opcode, length = _RECORD.unpack_from(data, at)
                start, at = at + _RECORD.size, at + _RECORD.size + length
                if at > size:
                    raise EOFError
                if opcode == Opcode.MESSAGE:
                    channel, stamp_ns = _MESSAGE.unpack_from(data, start)
                    yield channel, stamp_ns, data[start + _MESSAGE.size : at]
                elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
                    kind = Schema if opcode == Opcode.SCHEMA else Channel
                    yield kind.read(ReadDataStream(io.BytesIO(data[start:at])))


def _mcap(path: Path, topics: dict[str, Topic]) -> Iterator[Stored]:
    schemas: dict[int, Schema] = {}
    channels: dict[int, Topic] = {}
    with zstandard.open(path) if path.suffix == ".zstd" else path.open("rb") as file:
        for record in _records(file):
            if isinstance(record, tuple):
                yield channels[record[0]], record[1], record[2]
            elif isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel) and record.id not in channels:
                topic = _topic_of(record, schemas.get(record.schema_id))
                channels[record.id] = topics[record.topic] = topic


def _topic_of(channel: Channel, schema: Schema | None) -> Topic:
    return Topic(
        channel.topic,
        schema.name if schema else "",
        schema.data.decode() if schema and schema.encoding == "ros2msg" else "",
        channel.metadata.get("topic_type_hash", ""),
        _is_latched(channel.metadata.get("offered_qos_profiles", "")),
        channel.message_encoding,
        (schema.encoding, schema.data) if schema and schema.encoding != "ros2msg" else None,
    )


def _sqlite(path: Path, topics: dict[str, Topic]) -> Iterator[Stored]:
    # A crashed recorder's last messages are in its log. Without one, no file need be made.
    has_log = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.absolute().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
    with closing(sqlite3.connect(address, uri=True)) as database:
        definitions = {}
        if database.execute(
            "SELECT 1 FROM sqlite_master WHERE name='message_definitions'"
        ).fetchone():
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(f"{query} WHERE encoding='ros2msg'"))
        rows, by_id = database.execute("SELECT * FROM topics"), {}
        for values in rows:
            # SQLite lets any column hold any type, which damage can bring about.
            row = dict(zip((each[0] for each in rows.description), map(str, values), strict=True))
            by_id[int(row["id"])] = topics[row["name"]] = Topic(
                row["name"],
                row["type"],
                str(definitions.get(row["type"], "")),
                row.get("type_description_hash", ""),
                _is_latched(row.get("offered_qos_profiles", "")),
            )
        query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        for topic_id, stamp_ns, data in database.execute(query):
            if not (isinstance(stamp_ns, int) and stamp_ns >= 0 and isinstance(data, bytes)):
                raise sqlite3.DataError
            yield by_id[topic_id], stamp_ns, data
