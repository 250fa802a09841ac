"""What recording a take needs, whether it is of arms or of the humanoid."""

import logging
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from std_msgs.msg import String

from wsp.recording.bag_writers import choose_writer
from wsp.recording.interfaces import bag_topic
from wsp.recording.messages import stamp_ns
from wsp.recording.serializing import exact_cdr
from wsp.settings.models import RecordingSettings
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.geometry.transforms import Transform, TransformTree
from wsp_core.io.files import writable_folder
from wsp_core.streams import StreamSpec
from wsp_data.bags.cdr import tf_cdr
from wsp_data.bags.recording import Recording
from wsp_data.bags.recovery import recover_all

_log = logging.getLogger(__name__)

Publish = Callable[[str, bytes], None]  # Gets a topic and a serialised message.


class Recorder:
    """Writes one take at a time into the bag folder. Raises `WspError` if it cannot write there."""

    def __init__(self, settings: RecordingSettings, publish: Publish = lambda *_: None) -> None:
        """`publish` is also given the messages that the recorder makes itself."""
        self.root = writable_folder(Path(settings.bag_root).expanduser().absolute(), "--bag-root")
        self._settings = settings
        self._publish = publish
        self._writer_name, self._make_writer = choose_writer(settings.bag_writer)

    def recover(self) -> None:
        """Makes whole the takes that a crash left open. A node does this as it starts."""
        _log.info(f"recording to {self.root} through {self._writer_name}")
        recover_all(self.root)

    def space_problem(self, least_mb: int | None = None) -> str:
        """Says how little is free, if it is below `least_mb`, or else the limit of a take."""
        nearest = next(path for path in (self.root, *self.root.parents) if path.exists())
        free_mb = shutil.disk_usage(nearest).free >> 20
        is_low = free_mb < (self._settings.least_space_mb if least_mb is None else least_mb)
        return f"only {free_mb} MB are free in {self.root}" if is_low else ""

    def _new_folder(self, take_id: str) -> Path:
        if problem := self.space_problem():
            raise WspError(f"{problem}: make room, or choose another --bag-root")
        return writable_folder(self.root, "--bag-root") / take_id

    def _begin(
        self, recording: Recording, streams: list[StreamSpec], opening: Any, urdf: str
    ) -> None:
        """The first stream is the take's own, whose message tells readers what the bag is."""
        for stream in streams:
            recording.writer.add_topic(bag_topic(stream))
        start_ns, self._tree = stamp_ns(opening), TransformTree(urdf)
        self._send(recording, streams[0].topic, start_ns, opening)
        self._send(recording, topics.ROBOT_DESCRIPTION, start_ns, String(data=urdf))
        self._send(recording, topics.TF_STATIC, start_ns, tf_cdr(start_ns, self._tree.fixed()))

    def _send_transforms(
        self,
        recording: Recording,
        at_ns: int,
        positions: Mapping[str, float],
        others: Iterable[Transform] = (),
    ) -> None:
        moving = [*others, *self._tree.moving(positions)]
        self._send(recording, topics.TF, at_ns, tf_cdr(at_ns, moving))

    def _send(self, recording: Recording, topic: str, at_ns: int, message: Any) -> None:
        cdr = exact_cdr(message)
        recording.write(topic, at_ns, cdr)
        self._publish(topic, cdr)
