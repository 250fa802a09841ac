"""Bags as rosbags sees them. wsp itself never uses that library."""

from collections import defaultdict

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer


def read_bag(folder):
    found = defaultdict(list)
    with AnyReader([folder]) as reader:
        for connection, _, data in reader.messages():
            found[connection.topic].append(reader.deserialize(data, connection.msgtype))
    return found


def stamp_ns(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def rewrite_bag(source, target, edit):
    """`edit(topic, position, message)` returns the message to keep, or None."""
    with (
        AnyReader([source]) as reader,
        Writer(target, version=9, storage_plugin=StoragePlugin.MCAP) as writer,
    ):
        store, counts = reader.typestore, defaultdict(int)
        outputs = {
            c.id: writer.add_connection(c.topic, c.msgtype, typestore=store)
            for c in reader.connections
        }
        for c, time_ns, data in reader.messages():
            message = edit(c.topic, counts[c.topic], reader.deserialize(data, c.msgtype))
            counts[c.topic] += 1
            if message is not None:
                writer.write(outputs[c.id], time_ns, store.serialize_cdr(message, c.msgtype))
    return target
