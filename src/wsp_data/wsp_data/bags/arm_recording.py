"""A take of arms on its way into a bag: which commands are safely stored, and how it ends."""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from pathlib import Path

from typing_extensions import override

from wsp_core import topics
from wsp_core.records import CommandResult, Verdict
from wsp_core.streams import periods, session_streams
from wsp_core.takes import EndState, TakeEnd, TakeInfo, Tally
from wsp_data.bags import folders
from wsp_data.bags.recording import Recording
from wsp_data.bags.recovery import write_clean
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.bags.writer import BagWriter


class ArmRecording(Recording):
    """The counts of messages include those that were undone, until the bag is closed."""

    def __init__(
        self, info: TakeInfo, folder: Path, make_writer: Callable[[Path], BagWriter]
    ) -> None:
        super().__init__(folder, make_writer(folder))
        self.info = info
        self.saved = 0  # The number of the last command that is wholly on disk.
        self.undos = 0
        self.has_gaps = False
        self.last_stamp_ns = info.start_stamp_ns
        self._make_writer = make_writer
        self._adopted: Counter[str] = Counter()
        self._tallies = {0: Tally()}  # After each result, by its number.
        self._failed: set[int] = set()
        self._number = self._judged = 0
        self._unsaved: deque[tuple[int, int]] = deque()  # Each result's number and last tick.
        self._periods = periods(session_streams(info), info.frame_ticks)
        self._ticks = {topic: -period for topic, period in self._periods.items()}  # The latest.

    @override
    def write(self, topic: str, stamp_ns: int, cdr: bytes) -> None:
        super().write(topic, stamp_ns, cdr)
        self.last_stamp_ns = max(self.last_stamp_ns, stamp_ns)
        if period := self._periods.get(topic):
            tick = self.info.tick_at(stamp_ns)
            self.has_gaps |= tick != self._ticks[topic] + period
            self._ticks[topic] = tick

    def adopt(self, take: RecordedTake, known_topics: set[str]) -> None:
        """Copies in an interrupted take, to go on from its end."""
        written = set(self.stored)
        for name, topic in take.bag.topics.items():
            if name not in known_topics:
                self.writer.add_topic(topic)
        for message in take.messages():
            if message.topic not in written:
                self.write(message.topic, message.stamp_ns, message.cdr)
        for result, verdict in zip(take.results, take.verdicts, strict=True):
            self.note_result(result)
            self.note_verdict(verdict)
        self._adopted = self.stored.copy()
        self.save()

    def note_result(self, result: CommandResult) -> None:
        """Counts a command's result, which has been or is about to be written."""
        self._tallies[result.number] = self._tallies[self._number].plus(result)
        self._number = result.number
        self._unsaved.append((result.number, result.after.tick))

    def note_verdict(self, verdict: Verdict) -> None:
        """Counts the validator's verdict on a command."""
        self._judged = verdict.number
        if verdict.status == "fail":
            self._failed.add(verdict.number)

    def rewind(self, stamp_ns: int, number: int, undos: int, cdr: bytes) -> None:
        """Writes an undo, which voids all that came after result `number`."""
        self.write(topics.UNDOS, stamp_ns, cdr)
        self.writer.flush()
        self._tallies = {n: tally for n, tally in self._tallies.items() if n <= number}
        self._failed = {n for n in self._failed if n <= number}
        self._number = max(self._tallies)
        self._unsaved.clear()
        self._ticks = dict.fromkeys(self._ticks, self.info.tick_at(stamp_ns))
        self.saved = self._judged = number
        self.undos, self.last_stamp_ns = undos, stamp_ns

    def save(self) -> bool:
        """Flushes if a command's result, verdict and samples have all come, and says if it did."""
        whole = self.saved
        while self._unsaved and self._is_whole(*self._unsaved[0]):
            whole, _ = self._unsaved.popleft()
        if whole == self.saved:
            return False
        self.writer.flush()
        self.saved = whole
        if self.info.settings.mode != "step":  # No undo will go back to them.
            self._tallies = {n: tally for n, tally in self._tallies.items() if n >= whole}
        return True

    def _is_whole(self, number: int, tick: int) -> bool:
        return number <= self._judged and min(self._ticks.values()) >= tick

    def has_all(self, sent: Mapping[str, int]) -> bool:
        """Whether everything that was sent, counted by topic, has been stored."""
        return all(self.stored[t] >= count + self._adopted[t] for t, count in sent.items())

    def ending(
        self, state: EndState, sent: Mapping[str, int], operator_name: str, cause: str
    ) -> TakeEnd:
        """The take's closing record. An interrupted take ends at its last saved command."""
        last = self.saved if state == "interrupted" else self._number
        tally = self._tallies.get(last) or self._tallies[self._number]
        return TakeEnd(
            state=state,
            ended_unix_s=time.time(),
            tally=tally.model_copy(update={"operator_name": operator_name or tally.operator_name}),
            failed=sum(number <= last for number in self._failed),
            sent={topic: count + self._adopted[topic] for topic, count in sent.items()},
            stored=dict(self.stored),
            undos=self.undos,
            cause=cause,
        )

    def close(self, end: TakeEnd) -> Path | None:
        """Returns where the bag now lies. One that no command was ever sent to is removed.

        One whose commands were all refused or undone goes to the bin.
        """
        self.writer.close()
        is_empty = not self.stored[topics.RESULTS] and not end.sent.get(topics.RESULTS)
        if self.stored[topics.UNDOS] and not is_empty:
            with folders.replacing(self.folder) as previous:
                write_clean(load_take(previous), end, self._make_writer(self.folder))
        nothing_ran = not self._tallies[self._number].commands and not end.lost
        return self.put_away(empty=is_empty, discarded=end.state == "discarded" or nothing_ran)
