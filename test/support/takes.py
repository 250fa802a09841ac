"""Folders of small takes for the tests of exports, and a watch on what a process does to files."""

import json
import sys
from contextlib import contextmanager

from support.recorded import CONTINUOUS
from wsp_data.bags.catalogue import read_take_id
from wsp_data.bags.folders import BIN_FOLDER, move_take
from wsp_data.bags.reader import Bag
from wsp_data.bags.writer import McapBagWriter

_watchers = []


def write_take(folder, number, *, source=CONTINUOUS, share=1.0, info=None):
    """A recorded take under another id. With a `share` under 1, it stops there, unclosed."""
    old = read_take_id(source)
    new = f"{old[:-3]}{number:03d}"
    messages = list((bag := Bag(source)).messages())
    folder.mkdir(exist_ok=True)
    writer = McapBagWriter(folder / new)
    for topic in bag.topics.values():
        writer.add_topic(topic)
    for message in messages[: round(len(messages) * share)]:
        cdr = message.cdr.replace(old.encode(), new.encode())
        for before, after in (info or {}).items():  # Each pair has one length.
            cdr = cdr.replace(before.encode(), after.encode())
        writer.write(f"/{message.topic}", message.stamp_ns, cdr)
    writer.close()
    return folder / new


def label(bag, text):
    (bag / "review.json").write_text(json.dumps({"label": text}))


def discard(bag):
    return move_take(bag, bag.parent / BIN_FOLDER)


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def _audit(event, arguments):
    if _watchers:
        watcher = _watchers.pop()  # What it does itself is not watched.
        try:
            watcher(event, arguments)
        finally:
            _watchers.append(watcher)


sys.addaudithook(_audit)


@contextmanager
def watched(watcher):
    """Calls it with each of Python's audit events, just before that happens."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.clear()
