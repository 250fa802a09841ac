"""The console's video over a link of known speed and latency."""

import io
import json
import struct

import numpy as np
from PIL import Image

from wsp_console.protocol import Shown
from wsp_console.video.stream import VideoStream, View


class Wire:
    """A stream over a link that takes its time, at 25 pictures a second."""

    def __init__(self):
        noise = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)
        file = io.BytesIO()
        Image.fromarray(noise).resize((320, 240)).save(file, "JPEG", quality=90)
        self.jpeg, self.now_s, self.free_s, self.sequence = file.getvalue(), 1.0, 0.0, 0
        self.stream, self.on_the_way = VideoStream(self._send, adapts=True), []

    def _send(self, data):
        header = json.loads(data[8 : 8 + struct.unpack_from("<I", data, 4)[0]])
        self.free_s = max(self.free_s, self.now_s) + len(data) / self.bytes_per_s
        self.on_the_way.append((self.free_s + self.latency_s, header["sequence"]))

    def run(self, seconds, bytes_per_s, latency_s, lost=()):
        """Returns the fates of its last two seconds."""
        self.bytes_per_s, self.latency_s = bytes_per_s, latency_s
        for step in range(seconds * 200):
            self.now_s += 0.005
            while self.on_the_way and self.on_the_way[0][0] + latency_s <= self.now_s:
                at_s, sequence = self.on_the_way.pop(0)
                times = {"received_ms": at_s * 1000, "displayed_ms": at_s * 1000}
                shown = Shown(
                    sequence=sequence, offset_ms=0, uncertainty_ms=latency_s * 1000, **times
                )
                self.stream.confirm(shown, self.now_s)
            self.sequence += step % 8 == 0
            if step % 8 == 0 and self.sequence not in lost:
                self.stream.offer(
                    View("t", self.sequence, 0, self.now_s, [], [], [self.jpeg]), self.now_s
                )
        return [timing for _, timing in self.stream.fates[-50:]]


def test_the_stream_shows_the_newest_picture_and_fits_it_to_the_link():
    wire = Wire()
    far = wire.run(4, 1e8, 0.1, lost=(70, 71))
    assert [f.sequence for f in far if f.fate != "shown"] == [70, 71] and not any(
        f.level for f in far
    )
    thin = wire.run(10, len(wire.jpeg) * 5, 0.002)  # Room for five of its pictures a second.
    shown = [f for f in thin if f.fate == "shown"]
    assert len(shown) > 30 and min(f.level for f in shown) > 0
    assert max(f.displayed_unix_s - f.captured_unix_s for f in shown) < 0.15
    assert not any(f.level for f in wire.run(10, 1e8, 0.002))
    fates = [timing.fate for _, timing in wire.stream.fates]
    assert fates.count("dropped") == 2 and fates.count("skipped") > 0
