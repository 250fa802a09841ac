"""One page's pictures: the newest as soon as the link has room, and what became of each."""

import io
import json
import struct
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from PIL import Image

from wsp_console.protocol import Shown
from wsp_core.inputs.operator_link import Fate, FrameTiming

# Divisor of the size, and JPEG quality, for each level after the original.
_REDUCTIONS = ((1, 55), (2, 60), (2, 30))
_SLOW_S, _QUICK_S = 0.04, 0.015  # A picture's time on the wire, beyond an empty message's.
_SLOW_FRAMES, _QUICK_FRAMES = 5, 50

_MOST_QUEUED_S = 0.05  # Beyond the quickest round trip, so a distant link still gets every frame.
_ROUND_TRIPS = 100


@dataclass(frozen=True)
class View:
    """What the operator sees at one moment: one JPEG, or one for each eye. See View.msg."""

    take_id: str
    sequence: int
    tick: int
    captured_unix_s: float  # 0 if it is not to be timed.
    gaze_rad: list[float]
    bounds: list[list[float]]
    jpegs: list[bytes]


@dataclass(frozen=True)
class _Sent:
    view: View
    level: int
    unix_s: float


class VideoStream:
    """Sends a page the newest picture whenever earlier ones are not queueing up.

    If it `adapts`, it lowers the quality while the link is slow.
    """

    def __init__(self, send: Callable[[bytes], None], *, adapts: bool) -> None:
        self.fates: list[tuple[str, FrameTiming]] = []  # With the take. Its reader clears it.
        self._send = send
        self._adapts = adapts
        self._level = 0
        self._sequence = 0
        self._held: View | None = None
        self._on_the_way: deque[_Sent] = deque()
        self._round_trips_s: deque[float] = deque(maxlen=_ROUND_TRIPS)
        self._transits_s: deque[float] = deque(maxlen=_QUICK_FRAMES)

    def offer(self, view: View, now_unix_s: float) -> None:
        """Takes a new picture. One that was still waiting is skipped."""
        for sequence in range(self._sequence + 1, view.sequence) if self._sequence else ():
            lost = FrameTiming(sequence=sequence, tick=view.tick, fate="dropped")
            self.fates.append((view.take_id, lost))
        if self._held:
            self._note(self._held, "skipped")
        self._sequence, self._held = view.sequence, view
        self._send_held(now_unix_s)

    def confirm(self, shown: Shown, now_unix_s: float) -> None:
        """Records a picture as shown. The socket loses nothing, so earlier ones were skipped."""
        while self._on_the_way and self._on_the_way[0].view.sequence <= shown.sequence:
            sent = self._on_the_way.popleft()
            if sent.view.sequence < shown.sequence:
                self._note(sent.view, "skipped", sent.level)
                continue
            received_s, displayed_s = shown.received_ms / 1000, (shown.displayed_ms or 0) / 1000
            fate: Fate = "shown" if displayed_s else "dropped"
            self._note(sent.view, fate, sent.level, received_s, displayed_s)
            self._round_trips_s.append(now_unix_s - sent.unix_s)
            if self._adapts and sent.level == self._level:
                self._adapt(received_s - sent.unix_s - shown.uncertainty_ms / 1000)
        self._send_held(now_unix_s)

    def close(self) -> None:
        """Records the pictures that are still on their way as dropped."""
        for sent in self._on_the_way:
            self._note(sent.view, "dropped", sent.level)

    def _note(
        self, view: View, fate: Fate, level: int = 0, received_s: float = 0, displayed_s: float = 0
    ) -> None:
        if view.captured_unix_s:
            timing = FrameTiming(
                sequence=view.sequence,
                tick=view.tick,
                fate=fate,
                level=level,
                captured_unix_s=view.captured_unix_s,
                received_unix_s=received_s,
                displayed_unix_s=displayed_s,
            )
            self.fates.append((view.take_id, timing))

    def _send_held(self, now_unix_s: float) -> None:
        view, patience_s = self._held, min(self._round_trips_s, default=0.0) + _MOST_QUEUED_S
        if view is None or (
            self._on_the_way and now_unix_s > self._on_the_way[0].unix_s + patience_s
        ):
            return
        self._held = None
        self._on_the_way.append(_Sent(view, self._level, now_unix_s))
        self._send(_packed(view, [_reduced(jpeg, self._level) for jpeg in view.jpegs]))

    def _adapt(self, transit_s: float) -> None:
        transits_s, level = self._transits_s, self._level
        transits_s.append(transit_s)
        if len(transits_s) >= _SLOW_FRAMES and median([*transits_s][-_SLOW_FRAMES:]) > _SLOW_S:
            self._level = min(level + 1, len(_REDUCTIONS))
        elif len(transits_s) == _QUICK_FRAMES and median(transits_s) < _QUICK_S:
            self._level = max(level - 1, 0)
        if self._level != level:
            transits_s.clear()


def _reduced(jpeg: bytes, level: int) -> bytes:
    if not level:
        return jpeg
    (divisor, quality), stream = _REDUCTIONS[level - 1], io.BytesIO()
    try:
        image = Image.open(io.BytesIO(jpeg))
        image.draft("RGB", (image.width // divisor, image.height // divisor))
        image.convert("RGB").save(stream, "JPEG", quality=quality)
    except OSError:
        return jpeg  # The page will report it as dropped.
    return stream.getvalue()


def _packed(view: View, jpegs: list[bytes]) -> bytes:
    """`wsp:`, the length of a JSON header, the header, and the pictures."""
    sizes = [len(jpeg) for jpeg in jpegs]
    fields = {"sequence": view.sequence, "gaze": view.gaze_rad, "bounds": view.bounds}
    header = json.dumps(fields | {"sizes": sizes}).encode()
    return b"".join((b"wsp:", struct.pack("<I", len(header)), header, *jpegs))
