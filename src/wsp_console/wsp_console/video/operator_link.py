"""The console's end of the operator's link, which times the pictures that pages show."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby
from statistics import median

from wsp_console.operator.clients import Clients
from wsp_console.protocol import Shown
from wsp_console.video.impairment import Impairment
from wsp_console.video.stream import VideoStream, View
from wsp_console.video.viewer import Viewer
from wsp_core.inputs.operator_link import Injection, InputTiming, LinkReport

_RECENT = 25
_METER_S = 0.4
_MOST_UNREPORTED = 50  # A hidden tab confirms nothing.


class ConsoleLink:
    """Streams pictures to each page, and reports what the one in control saw.

    `limit_ms` is the audit's limit on delay, which the pages show beside their own figures.
    """

    def __init__(
        self,
        clients: Clients,
        injection: Injection,
        limit_ms: float,
        report: Callable[[LinkReport], None],
    ) -> None:
        self.inputs = Impairment(injection, "input")
        self.lost_inputs = 0
        self.operator: Viewer | None = None  # Only what it sees is recorded.
        self._video = Impairment(injection, "video")
        clients.take_over_main_camera(Impairment(injection, "video").carry)
        self._report = report
        self._streams: dict[Viewer, VideoStream] = {}
        self._newest: dict[str, View] = {}
        self._facts = {"type": "link", "limit_ms": limit_ms, "injected": injection.injected}
        self._take_id, self._dropped = "", 0
        self._delays_s: dict[str, deque[float]] = {
            path: deque(maxlen=_RECENT) for path in ("video", "input")
        }
        self._meter: asyncio.TimerHandle | None = None

    def join(self, viewer: Viewer) -> None:
        """Starts a stream for a page that times its pictures, with the newest one."""
        if viewer.view:
            stream = self._streams[viewer] = VideoStream(viewer.put, adapts=viewer.view == "stereo")
            if newest := self._newest.get(viewer.view):
                stream.offer(replace(newest, captured_unix_s=0.0), time.time())
            self._announce()

    def leave(self, viewer: Viewer) -> None:
        """Ends a page's stream. Pictures that it never confirmed count as dropped."""
        if stream := self._streams.pop(viewer, None):
            stream.close()
            self._pass_on(viewer, stream, None)

    def on_view(self, kind: str, view: View) -> None:
        """Offers a new picture to the pages of that `kind`, `flat` or `stereo`."""
        if not self._video.loses():
            self._video.carry(partial(self._offer, kind, view))

    def _offer(self, kind: str, view: View) -> None:
        self._newest[kind] = view
        for viewer, stream in self._streams.items():
            if viewer.view == kind:
                stream.offer(view, time.time())
                if len(stream.fates) > _MOST_UNREPORTED:
                    self._pass_on(viewer, stream, None)

    def on_shown(self, viewer: Viewer, shown: Shown) -> None:
        """A page has confirmed a picture."""
        if stream := self._streams.get(viewer):
            stream.confirm(shown, time.time())
            self._pass_on(viewer, stream, shown)

    def _pass_on(self, viewer: Viewer, stream: VideoStream, shown: Shown | None) -> None:
        fates, stream.fates = stream.fates, []
        for take_id, group in groupby(fates if viewer is self.operator else (), lambda f: f[0]):
            report = LinkReport(
                take_id=take_id,
                view=viewer.view,
                clock_offset_s=shown.offset_ms / 1000 if shown else 0.0,
                clock_uncertainty_s=shown.uncertainty_ms / 1000 if shown else 0.0,
                lost_inputs=self.lost_inputs,
                frames=tuple(timing for _, timing in group),
            )
            self.lost_inputs = 0
            self._report(report)
            if take_id != self._take_id:
                self._take_id, self._dropped = take_id, 0
            for frame in report.frames:
                self._dropped += frame.fate == "dropped"
                if frame.fate == "shown":
                    self._measure("video", frame.displayed_unix_s - frame.captured_unix_s)

    def on_input(self, timing: InputTiming) -> None:
        """Adds an input's delay to the figures that the pages show."""
        if timing.sampled_unix_s:
            self._measure("input", timing.delay_s)

    def _measure(self, path: str, delay_s: float) -> None:
        self._delays_s[path].append(delay_s)
        self._meter = self._meter or asyncio.get_running_loop().call_later(_METER_S, self._announce)

    def _announce(self) -> None:
        self._meter = None
        recent = {
            f"{path}_ms": median(s) * 1000 if s else None for path, s in self._delays_s.items()
        }
        text = json.dumps({**self._facts, **recent, "dropped": self._dropped})
        for viewer in self._streams:
            viewer.put(text)
