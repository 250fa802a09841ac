"""Plays a take's bag against a clock that is passed in."""

from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from wsp_core import topics
from wsp_core.clock import TICK_NS
from wsp_core.errors import WspError
from wsp_core.records import Playback
from wsp_data.bags.folders import latest
from wsp_data.bags.reader import Bag
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.sources.registry import require_kind
from wsp_humanoid.data.take import HumanoidTake, load_humanoid_take

PlayableTake = RecordedTake | HumanoidTake

_MOST_LAG_S = 0.25  # A player that falls further behind plays slower, and skips nothing.


def playable_take(text: str) -> PlayableTake:
    """The take in a bag. Raises `WspError` unless that is a whole, closed MCAP bag."""
    if not text:
        raise WspError("no bag is named: pass bag:=FOLDER")
    path = latest(Path(text).expanduser())
    is_humanoid = require_kind(path) == "humanoid_bag"
    take = load_humanoid_take(Bag(path)) if is_humanoid else load_take(path)
    if take.bag.in_use():
        raise WspError(f"{text} is still being recorded: finish the take first")
    holds_undone = isinstance(take, RecordedTake) and take.undos and take.rewinds
    if take.bag.count() is None or take.bag.damage or holds_undone:
        raise WspError(f"{text} is not a whole MCAP bag: run wsp recover on it")
    return take


def preview_topics(take: PlayableTake) -> dict[str, str]:
    """For each recorded topic that the arms' page shows, the topic that the page listens to."""
    if not isinstance(take, RecordedTake):
        return {}
    previews = {topics.image(c.name): topics.preview(c.name) for c in take.info.robot.cameras}
    return previews | {topics.TELEMETRY: topics.TELEMETRY_PREVIEW}


class PlaybackCursor:
    """A position in a take, which moves at `rate` times the elapsed time."""

    def __init__(self, take: PlayableTake, rate: float, *, paused: bool) -> None:
        self.rate, self.paused = rate, paused
        self._take = take
        self._end_ns = take.last_tick * TICK_NS
        results = take.results if isinstance(take, RecordedTake) else ()
        self._result_ns = [result.after.tick * TICK_NS for result in results]
        self.seek(0.0)

    def seek(self, position_s: float) -> None:
        """Moves to the last frame at or before a time in the take."""
        frame_ns = self._take.info.frame_ticks * TICK_NS
        asked_ns = round(min(position_s * 1e9, self._end_ns))
        self._position_ns = asked_ns // frame_ns * frame_ns
        self._messages = self._take.bag.from_time(
            self._take.info.start_stamp_ns + self._position_ns
        )
        self._next = next(self._messages, None)

    def advance(self, elapsed_s: float) -> Iterator[tuple[str, bytes]]:
        """Yields the topic and CDR of each message that is now due. It pauses at the end."""
        if not self.paused:
            step_ns = round(min(elapsed_s, _MOST_LAG_S) * self.rate * 1e9)
            self._position_ns = min(self._end_ns, self._position_ns + step_ns)
            self.paused = self._position_ns == self._end_ns
        while self._next and self._next[1] <= self.stamp_ns:
            yield self._next[0], self._next[2]
            self._next = next(self._messages, None)

    @property
    def stamp_ns(self) -> int:
        """The position, as a stamp in the bag."""
        return self._take.info.start_stamp_ns + self._position_ns

    @property
    def state(self) -> Playback:
        """What the page's controls show."""
        return Playback(
            position_s=self._position_ns / 1e9,
            duration_s=self._end_ns / 1e9,
            rate=self.rate,
            paused=self.paused,
            number=bisect_right(self._result_ns, self._position_ns),
        )
