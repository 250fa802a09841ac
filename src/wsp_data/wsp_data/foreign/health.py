"""The check that every stream gets before it is sampled, and the warnings that come of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wsp_core.quality.idle import runs
from wsp_core.robot import Vector
from wsp_data.foreign.streams import Messages, Stream
from wsp_data.sensors.report import SensorFinding

Times = NDArray[np.int64]  # Nanoseconds.

NOTICEABLE_NS = 100_000_000  # Less time than this may be held or cut without a warning.
LEAP_NS = 500_000_000  # No camera's latency changes by this much from one picture to the next.

_MOST_STRAYS = 3
_FEWEST_FOR_A_RATE = 10
_SLOW_FACTOR, _GAP_FACTOR = 1.6, 2.5  # Of the usual period.
_MOST_ALIKE = 5
_BY_LOG = "If its stamps cannot be trusted, set time: log in the mapping"


@dataclass(frozen=True, eq=False)
class Series:
    """Messages that can be used, in order of time, with a row of `values` for each."""

    label: str  # Its topic, and which joints if the topic has others too.
    times_ns: Times
    logs_ns: Times
    values: Vector

    @classmethod
    def merged(cls, label: str, parts: Sequence["Series"]) -> "Series":
        """Of several publishers of the same columns."""
        times_ns = np.concatenate([part.times_ns for part in parts])
        order = np.argsort(times_ns, kind="stable")
        logs_ns = np.concatenate([part.logs_ns for part in parts])
        return cls(
            label, times_ns[order], logs_ns[order], np.vstack([p.values for p in parts])[order]
        )

    @property
    def period_ns(self) -> float:
        """The usual time between two messages, or 0 if there are too few to have one."""
        return _period_ns(self.times_ns) if len(self.times_ns) >= _FEWEST_FOR_A_RATE else 0.0

    @property
    def offset_ns(self) -> int:
        """By how much its stamps usually lead their log times."""
        return usual_offset_ns([self.times_ns - self.logs_ns])

    def newest(self, times_ns: Times) -> NDArray[np.intp]:
        """For each time, the row of the last message that is not after it."""
        return (np.searchsorted(self.times_ns, times_ns, "right") - 1).clip(0)


def usual_offset_ns(offsets_ns: Iterable[Times]) -> int:
    """The middle one of them all, or 0."""
    known = np.concatenate([np.zeros(0, np.int64), *offsets_ns])
    return int(np.partition(known, len(known) // 2)[len(known) // 2]) if len(known) else 0


def _period_ns(times_ns: Times) -> float:
    steps = np.diff(times_ns)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def _count(number: int) -> str:
    return "1 message" if number == 1 else f"{number} messages"


class Health:
    """Gathers the warnings about a bag. Their times count from its first message."""

    def __init__(self, first_log_ns: int, offset_ns: int) -> None:
        """`offset_ns` is by how much the bag's stamps usually lead their log times."""
        self.offset_ns, self._first_log_ns = offset_ns, first_log_ns
        self._found: dict[tuple[str, str], list[SensorFinding]] = defaultdict(list)

    def warn(self, check: str, label: str, logs_ns: Sequence[int] | Times, text: str) -> None:
        """`text` follows the label, and has `{when}` where the span of those log times goes."""
        start_s, end_s = (max(0.0, (int(logs_ns[at]) - self._first_log_ns) / 1e9) for at in (0, -1))
        start, end = f"{start_s:.2f} s", f"{end_s:.2f} s"
        when = f"at {start}" if start == end else f"from {start} to {end}"
        message = f"{label} {text.replace('{when}', when, 1)}"
        found = SensorFinding(check, label, round(start_s, 3), round(end_s, 3), message)
        if found not in (alike := self._found[check, label])[:_MOST_ALIKE]:
            alike.append(found)

    def findings(self) -> Iterator[SensorFinding]:
        """Of many that are alike, the first few and then a sum of the rest."""
        for (check, label), alike in self._found.items():
            yield from alike[:_MOST_ALIKE]
            if rest := alike[_MOST_ALIKE:]:
                start_s, end_s = min(f.start_s for f in rest), max(f.end_s for f in rest)
                total_s = sum(found.end_s - found.start_s for found in rest)
                message = (
                    f"{label} has {len(rest)} more such faults from {start_s:.2f} s to "
                    f"{end_s:.2f} s, which last {total_s:.1f} s in all"
                )
                yield SensorFinding(check, label, start_s, end_s, message)

    def note_unreadable(self, stream: Stream) -> None:
        """Warns of the messages that gave nothing to keep."""
        for cause, logs_ns in stream.unreadable.items():
            self.pass_over("unreadable", stream.topic, logs_ns, f"as {cause}")

    def pass_over(self, check: str, label: str, logs_ns: Sequence[int] | Times, why: str) -> None:
        """Warns that the messages of these log times are not used."""
        self.warn(check, label, logs_ns, f"has {_count(len(logs_ns))} {{when}} passed over, {why}")

    def series(self, label: str, messages: Messages, columns: Sequence[int]) -> Series | None:
        """Those columns, finite and on a steady clock. None if no message is left."""
        stamps_ns, logs_ns = np.array(messages.stamps_ns), np.array(messages.logs_ns)
        values = np.frombuffer(messages.values).reshape(len(stamps_ns), -1)[:, columns]
        is_kept = np.asarray((np.abs(values) < np.finfo(np.float32).max).all(axis=1))
        for start, stop in runs(~is_kept):
            self.pass_over("not_finite", label, logs_ns[start:stop], "as a value is not finite")
        for find in (_repeated_stamps, _strays):
            rows = np.flatnonzero(is_kept)
            for start, stop, why in find(stamps_ns[rows], logs_ns[rows]):
                self.pass_over("stamps", label, logs_ns[rows[start:stop]], f"{why}. {_BY_LOG}")
                is_kept[rows[start:stop]] = False
        if not is_kept.any():
            return None
        times_ns = self._steadied(label, stamps_ns[is_kept], logs_ns := logs_ns[is_kept])
        if len(late := np.flatnonzero((behind := np.maximum.accumulate(times_ns) - times_ns) > 0)):
            text = (
                f"has {_count(len(late))} {{when}} out of order by up to {behind.max() / 1e9:.3f} s"
            )
            self.warn("stamps", label, logs_ns[late], f"{text}, and sorted by stamp")
        return Series.merged(label, [Series(label, times_ns, logs_ns, values[is_kept])])

    def _steadied(self, label: str, stamps_ns: Times, logs_ns: Times) -> Times:
        """Where the sender's clock was set, the side that fits the bag's other stamps stays."""
        errors_ns = _clock_steps_ns(stamps_ns, logs_ns)
        for at in np.flatnonzero(errors_ns).tolist():
            way = "leap ahead" if errors_ns[at] > 0 else "go back"
            text = f"has stamps that {way} by {abs(errors_ns[at]) / 1e9:.2f} s {{when}}"
            self.warn("clock", label, [logs_ns[at + 1]], f"{text}, which is undone. {_BY_LOG}")
        shifts_ns = np.r_[0, np.cumsum(errors_ns)]
        steady_ns = stamps_ns - shifts_ns
        apart_ns = usual_offset_ns([steady_ns - logs_ns]) - self.offset_ns
        # The first side is preferred, so that streams whose clock was set alike choose alike.
        best_ns = min(
            {*shifts_ns.tolist()}, key=lambda s: abs(apart_ns + s) + NOTICEABLE_NS * bool(s)
        )
        return np.asarray(steady_ns + best_ns)

    def note_gaps(self, series: Series) -> None:
        """Warns where a stream that has a rate fell silent, or ran slow."""
        if not (period_ns := series.period_ns):
            return
        for start, stop in runs(np.diff(series.times_ns) > _SLOW_FACTOR * period_ns):
            span_ns, steps = int(series.times_ns[stop] - series.times_ns[start]), stop - start
            logs_ns = series.logs_ns[[start, stop]]
            if span_ns - steps * period_ns <= NOTICEABLE_NS or span_ns < _GAP_FACTOR * period_ns:
                continue
            text = f"has a gap of {span_ns / 1e9:.1f} s {{when}}, in which its last message is held"
            if steps > 1:
                rates = f"{steps * 1e9 / span_ns:.1f} Hz and not {1e9 / period_ns:.1f} Hz"
                text = f"runs at {rates} for {span_ns / 1e9:.1f} s {{when}}, so messages are held"
            self.warn("gap", series.label, logs_ns, text)

    def note_clock(self, series: Series) -> None:
        """Warns if its stamps lie further from the other streams' than latency explains."""
        if abs(apart_ns := series.offset_ns - self.offset_ns) > LEAP_NS and _keep_pace(
            series.times_ns, series.logs_ns
        ):
            way = "ahead of" if apart_ns > 0 else "behind"
            text = f"is timed {abs(apart_ns) / 1e9:.1f} s {way} the other topics {{when}}"
            self.warn("clock", series.label, series.logs_ns, f"{text}. {_BY_LOG}")


def _keep_pace(stamps_ns: Times, logs_ns: Times) -> bool:
    """False for a bag that was written afterwards, or of a simulator far from real time."""
    return len(logs_ns) > 1 and 0.5 < np.median(np.diff(logs_ns)) / (_period_ns(stamps_ns) or 1) < 2


def _clock_steps_ns(stamps_ns: Times, logs_ns: Times) -> Times:
    """Between each two messages, by how much the clock was set, which is nearly always 0."""
    steps, log_steps = np.diff(stamps_ns), np.diff(logs_ns)
    expected = np.full_like(steps, _period_ns(stamps_ns))
    is_set = steps < -NOTICEABLE_NS
    if _keep_pace(stamps_ns, logs_ns):
        expected = np.where(log_steps < 0, expected, log_steps)
        is_set |= steps - expected > max(LEAP_NS, 3 * _period_ns(stamps_ns))
    return np.where(is_set, steps - expected, 0)


def _repeated_stamps(stamps_ns: Times, logs_ns: Times) -> Iterator[tuple[int, int, str]]:
    for start, stop in runs(np.diff(stamps_ns) == 0):
        if (span_ns := logs_ns[stop] - logs_ns[start]) > LEAP_NS:
            yield start + 1, stop + 1, f"as one stamp is repeated for {span_ns / 1e9:.1f} s"


def _strays(stamps_ns: Times, logs_ns: Times) -> Iterator[tuple[int, int, str]]:
    """The few messages whose stamps lie far from those on either side."""
    steps, count = np.diff(stamps_ns), len(stamps_ns)
    is_set = _clock_steps_ns(stamps_ns, logs_ns) != 0
    cuts = np.flatnonzero(is_set | (steps > max(LEAP_NS, 3 * _period_ns(stamps_ns)))) + 1
    edges = [0, *cuts.tolist(), count]
    for start, stop in pairwise(edges) if len(cuts) else ():
        if start == 0:
            is_stray = is_set[stop - 1] and edges[2] - stop > _MOST_STRAYS
        elif stop == count:
            is_stray = is_set[start - 1] and start - edges[-3] > _MOST_STRAYS
        else:
            is_stray = (
                min(steps[start - 1], steps[stop - 1]) < 0 <= stamps_ns[stop] - stamps_ns[start - 1]
            )
        if is_stray and stop - start <= _MOST_STRAYS:
            apart_s = (stamps_ns[start] - stamps_ns[start - 1 if start else stop]) / 1e9
            yield (
                start,
                stop,
                f"as stamped {abs(apart_s):.1f} s too {'late' if apart_s > 0 else 'early'}",
            )
