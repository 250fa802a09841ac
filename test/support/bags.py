"""Bags as rosbags sees them. wsp itself never uses that library."""

from collections import defaultdict
from contextlib import contextmanager

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

_typestores = {}


@contextmanager
def _opened(folder):
    """A reader, and the types that the bag defines. Compiling them takes longer than reading."""
    with Reader(folder) as reader:
        key = frozenset((c.msgtype, c.msgdef.data, c.digest) for c in reader.connections)
        if key not in _typestores:
            with AnyReader([folder]) as checked:  # It holds each definition to its hash.
                _typestores[key] = checked.typestore
        yield reader, _typestores[key]


def typestore_of(folder):
    with _opened(folder) as (_, store):
        return store


def read_bag(folder):
    found = defaultdict(list)
    with _opened(folder) as (reader, store):
        for connection, _, data in reader.messages():
            found[connection.topic].append(store.deserialize_cdr(data, connection.msgtype))
    return found


def stamp_ns(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def rewrite_bag(source, target, edit):
    """`edit(topic, position, message)` returns the message to keep, or None."""
    with (
        _opened(source) as (reader, store),
        Writer(target, version=9, storage_plugin=StoragePlugin.MCAP) as writer,
    ):
        counts = defaultdict(int)
        outputs = {
            c.id: writer.add_connection(c.topic, c.msgtype, typestore=store)
            for c in reader.connections
        }
        for c, time_ns, data in reader.messages():
            message = edit(c.topic, counts[c.topic], store.deserialize_cdr(data, c.msgtype))
            counts[c.topic] += 1
            if message is not None:
                writer.write(outputs[c.id], time_ns, store.serialize_cdr(message, c.msgtype))
    return target
