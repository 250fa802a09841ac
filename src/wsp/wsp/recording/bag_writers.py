"""Chooses the bag writer: rosbag2's own where it is installed."""

import contextlib
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from typing_extensions import override

from wsp_core.errors import WspError
from wsp_core.io.files import sync
from wsp_data.bags.reader import Bag
from wsp_data.bags.writer import JOURNAL_FILE, BagWriter, McapBagWriter, McapFile, Topic

# Closing would write, and rosbag2 can abort the process when a write fails.
_never_closed: list[object] = []


def choose_writer(name: str) -> tuple[str, Callable[[Path], BagWriter]]:
    """For the `bag_writer` setting, the writer's name and what makes one for a folder."""
    installed = find_spec("rosbag2_py") is not None
    if name == "rosbag2_py" and not installed:
        raise WspError("rosbag2_py is not installed: source ROS 2 Jazzy, or use bag_writer mcap")
    if name == "mcap" or not installed:
        return "mcap", McapBagWriter
    return "rosbag2_py", Rosbag2Writer


class Rosbag2Writer(BagWriter):
    """rosbag2 cannot be told to flush, so a journal holds the take until the bag closes."""

    def __init__(self, folder: Path) -> None:
        import rosbag2_py

        self._rosbag2 = rosbag2_py
        self._folder = folder
        self._writer = rosbag2_py.SequentialWriter()
        with _as_os_error():
            self._writer.open(
                rosbag2_py.StorageOptions(
                    uri=str(folder), storage_id="mcap", storage_preset_profile="zstd_fast"
                ),
                rosbag2_py.ConverterOptions("cdr", "cdr"),
            )
        sync(folder.parent)
        self._journal = McapFile(folder / JOURNAL_FILE)

    @override
    def add_topic(self, topic: Topic) -> None:
        qos = self._rosbag2._storage.QoS(topic.depth).reliable()
        self._writer.create_topic(
            self._rosbag2.TopicMetadata(
                id=len(self._journal.topics),
                name=topic.name,
                type=topic.type,
                serialization_format="cdr",
                offered_qos_profiles=[
                    qos.transient_local() if topic.latched else qos.durability_volatile()
                ],
                type_description_hash=topic.type_hash,
            )
        )
        self._journal.add_topic(topic)

    @override
    def write(self, topic: str, stamp_ns: int, cdr: bytes) -> None:
        self._journal.write(topic, stamp_ns, cdr)
        with _as_os_error():
            self._writer.write(topic, cdr, stamp_ns)

    @override
    def flush(self) -> None:
        self._journal.flush()

    @override
    def close(self) -> None:
        self._journal.flush()
        with _as_os_error():
            self._writer.close()
        for path in self._folder.iterdir():
            sync(path)
        # rosbag2 does not always say when the disk was full.
        if (
            Bag(self._folder / f"{self._folder.name}_0.mcap").count()
            != self._journal.counts.total()
        ):
            raise OSError("rosbag2 did not store every message")
        (self._folder / JOURNAL_FILE).unlink()
        self._journal.abandon()
        sync(self._folder)

    @override
    def abandon(self) -> None:
        _never_closed.append(self._writer)
        self._journal.abandon()


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise OSError(str(error)) from error
