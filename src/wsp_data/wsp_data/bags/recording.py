"""One take on its way into a bag: what is stored, what is safe, and how it ends."""

import shutil
import time
from collections import Counter, deque
from collections.abc import Mapping
from pathlib import Path

from wsp_core import topics
from wsp_core.records import CommandResult, Verdict
from wsp_core.takes import EndState, TakeEnd, TakeInfo, Tally
from wsp_data.bags.take import stream_periods
from wsp_data.bags.writer import BagWriter

DISCARDED_FOLDER = ".discarded"


class Recording:
    def __init__(self, info: TakeInfo, folder: Path, writer: BagWriter) -> None:
        self.info = info
        self.folder = folder
        self.saved = 0
        self.stored: Counter[str] = Counter()
        self.last_stamp_ns = info.start_stamp_ns
        self._writer = writer
        self._tally = Tally()
        self._failed = 0
        self._judged = 0
        self._unsaved: deque[tuple[int, int]] = deque()  # Each result's number and last tick.
        self._periods = stream_periods(info)

    def write(self, topic: str, stamp_ns: int, cdr: bytes) -> None:
        self._writer.write(f"/{topic}", stamp_ns, cdr)
        self.stored[topic] += 1
        self.last_stamp_ns = max(self.last_stamp_ns, stamp_ns)

    def note_result(self, result: CommandResult) -> None:
        self._tally = self._tally.plus(result)
        self._unsaved.append((result.number, result.after.tick))

    def note_verdict(self, verdict: Verdict) -> None:
        self._judged = verdict.number
        self._failed += verdict.status == "fail"

    def save(self) -> bool:
        """Flushes if a command has become whole, and says whether one did."""
        whole = self.saved
        while self._unsaved and self._is_whole(*self._unsaved[0]):
            whole, _ = self._unsaved.popleft()
        if whole == self.saved:
            return False
        self._writer.flush()
        self.saved = whole
        return True

    def _is_whole(self, number: int, tick: int) -> bool:
        return number <= min(self._judged, self.stored[topics.RESULTS]) and all(
            self.stored[topic] > tick // period for topic, period in self._periods.items()
        )

    def has_all(self, sent: Mapping[str, int]) -> bool:
        return all(self.stored[topic] >= count for topic, count in sent.items())

    def ending(self, state: EndState, sent: Mapping[str, int], operator_name: str) -> TakeEnd:
        name = operator_name or self._tally.operator_name
        return TakeEnd(
            state=state,
            ended_unix_s=time.time(),
            tally=self._tally.model_copy(update={"operator_name": name}),
            failed=self._failed,
            sent=dict(sent),
            stored=dict(self.stored),
        )

    def close(self, end: TakeEnd) -> Path | None:
        """Returns where the bag now lies. One that no command was ever sent to is removed."""
        self._writer.close()
        if not self.stored[topics.RESULTS] and not end.sent.get(topics.RESULTS):
            shutil.rmtree(self.folder)
            return None
        if end.state == "discarded":
            bin_folder = self.folder.parent / DISCARDED_FOLDER
            bin_folder.mkdir(exist_ok=True)
            return self.folder.rename(bin_folder / self.folder.name)
        return self.folder
