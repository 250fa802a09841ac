"""The audit's statistics, from what a bag recorded of the operator's link."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.inputs.headset import SOURCES
from wsp_core.inputs.operator_link import InputTiming, LinkReport
from wsp_core.quality.grasps import gripper_events
from wsp_core.robot import Vector
from wsp_data.audit.labels import STATISTICS, AuditThresholds, Metrics, judge
from wsp_data.bags.sequences import SpillingList
from wsp_data.bags.take import RecordedTake

Series = NDArray[np.float64]  # Rows of seconds into the take, and milliseconds.
Table = NDArray[np.void]  # A row for each record, with its fields as columns.

_SKEW_S = 0.02  # How far into the future an input may be stamped, beyond the clocks' uncertainty.
_FRAME = np.dtype(
    [("tick", int), ("fate", "U7")]
    + [(f"{stage}_unix_s", float) for stage in ("captured", "received", "displayed")]
)
_INPUT_TIMES = ("sampled_unix_s", "arrived_unix_s", "commanded_unix_s", "queued_s", "delay_s")


@dataclass
class LinkLog:
    """The timings of the pictures and inputs that passed between a take and its operator."""

    reports: Sequence[LinkReport] = ()
    inputs: Sequence[tuple[int, InputTiming]] = ()  # Each with its tick.
    tracked: Sequence[tuple[int, bool]] = ()  # A headset's samples, by tick.

    @classmethod
    def of(cls, take: RecordedTake) -> "LinkLog":
        """Decode the link's messages in a take."""
        reports, inputs = SpillingList[LinkReport](), SpillingList[tuple[int, InputTiming]]()
        tracked, in_use = SpillingList[tuple[int, bool]](), set[str]()
        for message in take.link:
            tick, fields = take.info.tick_at(message.stamp_ns), message.decode()
            if message.topic == topics.LINK:
                reports.append(LinkReport.model_validate(fields))
            elif message.topic == topics.INPUT_TIMINGS:
                inputs.append((tick, InputTiming.model_validate(fields)))
            else:
                in_use |= {hand.side for hand in fields.hands if hand.driving}
                lost = {hand.side for hand in fields.hands if hand.fault}
                tracked.append((tick, fields.head_tracked and not in_use & lost))
        return cls(reports, inputs, tracked)

    @cached_property
    def frames(self) -> Table:
        """The tick, fate and times of each picture, in the order reported."""
        frames = (frame for report in self.reports for frame in report.frames)
        return np.fromiter(map(attrgetter(*_FRAME.names or ()), frames), _FRAME)

    @cached_property
    def timed_inputs(self) -> Table:
        """The tick and times of each input that says when it was sampled."""
        times = attrgetter(*_INPUT_TIMES)
        rows = ((tick, *times(timing)) for tick, timing in self.inputs if timing.sampled_unix_s)
        return np.fromiter(rows, [("tick", int), *((name, float) for name in _INPUT_TIMES)])

    @cached_property
    def until_seen(self) -> tuple[Table, Vector]:
        """Seconds from each capture until it or a newer one was shown, so skips hide no lag."""
        frames = self.frames[np.argsort(self.frames["captured_unix_s"], kind="stable")]
        displayed = np.flatnonzero(frames["displayed_unix_s"])
        next_displayed = np.searchsorted(displayed, np.arange(len(frames)))
        is_seen = (next_displayed < len(displayed)) & (frames["captured_unix_s"] != 0)
        seen_unix_s = frames["displayed_unix_s"][displayed[next_displayed[is_seen]]]
        return frames[is_seen], seen_unix_s - frames["captured_unix_s"][is_seen]

    def stages(self) -> dict[str, Series]:
        """Each stage's delays, by the stage's name."""
        shown, inputs = self.frames[self.frames["fate"] == "shown"], self.timed_inputs
        waits_s = inputs["commanded_unix_s"] - inputs["arrived_unix_s"] - inputs["queued_s"]
        seconds = {
            "capture_to_receipt": (shown, shown["received_unix_s"] - shown["captured_unix_s"]),
            "receipt_to_display": (shown, shown["displayed_unix_s"] - shown["received_unix_s"]),
            "video": self.until_seen,
            "input_to_arrival": (inputs, inputs["arrived_unix_s"] - inputs["sampled_unix_s"]),
            "arrival_to_command": (inputs, waits_s),
            "input": (inputs, inputs["delay_s"]),
            "input_to_display": _responses(inputs, shown),
        }
        return {
            name: np.column_stack([rows["tick"] * TICK_S, delays_s * 1000])
            for name, (rows, delays_s) in seconds.items()
        }


def _responses(inputs: Table, shown: Table) -> tuple[Table, Vector]:
    """Seconds from each input until a picture that was captured after its command was shown."""
    at = np.searchsorted(shown["captured_unix_s"], inputs["commanded_unix_s"])
    inputs, at = inputs[at < len(shown)], at[at < len(shown)]
    return inputs, shown["displayed_unix_s"][at] - inputs["sampled_unix_s"] - inputs["queued_s"]


def _statistics(series: Series) -> dict[str, float] | None:
    if not len(series):
        return None
    median, p95 = np.percentile(series[:, 1], (50, 95)).round(1).tolist()
    return {"median_ms": median, "p95_ms": p95, "samples": len(series)}


def _longest_gap_s(ticks: Iterable[int], last_tick: int) -> float:
    return max(b - a for a, b in pairwise([0, *sorted(ticks), last_tick])) * TICK_S


def _interface_of(take: RecordedTake) -> str:
    sources = {name for r in take.executed for name in r.command.source.split("+") if name}
    if sources & set(SOURCES.values()):
        return "vr"
    is_script = sources == {"script"} and take.tally.source_type == "scripted"
    return "script" if is_script else "flat"


def grasp_attempts(openings: Iterable[float]) -> int:
    """Count the closings in one gripper's targets, which run from 0 (closed) to 1 (open)."""
    return len(gripper_events(openings)[::2])


def metrics_of(take: RecordedTake, log: LinkLog, limits: AuditThresholds) -> Metrics:
    """A take's statistics and faults. `limits` decide what counts as a stall or a gap."""
    info, interface, frames = take.info, _interface_of(take), log.frames
    rows = [row for tick, row in sorted(take.frame_actions.items()) if tick <= take.last_tick]
    columns = [info.robot.joint_slice(arm).stop for arm in info.robot.arms]
    facts: dict[str, Any] = {
        "id": info.take_id,
        "interface": interface,
        "task": info.episode.task,
        "success": take.tally.success,
        "grasp_attempts": sum(grasp_attempts(row[at] for row in rows) for at in columns),
    }
    if interface == "script":  # A script has no operator, and so no link.
        return Metrics(**facts, not_applicable=STATISTICS)

    stages = {name: _statistics(series) for name, series in log.stages().items()}
    video, inputs, key = stages["video"], stages["input"], f"{limits.delay_statistic}_ms"
    tracked = [good for _, good in log.tracked]
    clocks = (report for report in log.reports if report.clock_uncertainty_s)
    best = min(clocks, key=lambda report: report.clock_uncertainty_s, default=None)
    lost = sum(report.lost_inputs for report in log.reports)
    # TCP loses nothing, so a link that stalls shows as pictures that were skipped for too long.
    longest_s = ((video["median_ms"] if video else 0) + limits.max_delay_ms) / 1000
    seen, waits_s = log.until_seen
    stalled = int(np.sum((seen["fate"] == "skipped") & (waits_s > longest_s)))
    fates = Counter(frames["fate"])
    return Metrics(
        **facts,
        delay_ms=round(video[key] + inputs[key], 1) if video and inputs else None,
        dropped_frames=fates["dropped"] + stalled if len(frames) else None,
        tracking=math.floor(sum(tracked) / len(tracked) * 1e4) / 1e4 if tracked else None,
        not_applicable=() if interface == "vr" else ("tracking",),
        faults=tuple(_faults(take, log, limits, lost)),
        details={
            "stages": stages,
            "shown_frames": fates["shown"],
            "skipped_frames": fates["skipped"] - stalled,
            "lost_inputs": lost,
            "clock_offset_ms": best and round(best.clock_offset_s * 1000, 2),
            "clock_uncertainty_ms": best and round(best.clock_uncertainty_s * 1000, 2),
            "injected": info.settings.injected,
        },
    )


def _faults(take: RecordedTake, log: LinkLog, limits: AuditThresholds, lost: int) -> Iterator[str]:
    shown = log.frames["tick"][log.frames["fate"] == "shown"].tolist()
    # A simulated step is drawn faster than it is shown, so its pictures may all be skipped.
    if shown and take.info.settings.mode == "step":
        shown = log.until_seen[0]["tick"].tolist()
    tracked = [tick for tick, _ in log.tracked] if _interface_of(take) == "vr" else []
    for what, ticks in (("picture was shown", shown), ("tracking sample came", tracked)):
        if ticks and (gap_s := _longest_gap_s(ticks, take.last_tick)) > limits.max_gap_s:
            yield f"no {what} for {gap_s:.1f} s"
    stalls_s = (r.wall_s - (r.after.tick - r.before.tick) * TICK_S for r in take.executed)
    if (stall_s := max(stalls_s, default=0.0)) > limits.max_gap_s:
        yield f"the take's clock fell {stall_s:.1f} s behind at one point"
    if lost > limits.max_lost_inputs * (lost + len(log.inputs)):
        yield f"{lost} of {lost + len(log.inputs)} inputs were lost"
    untimed = len(log.inputs) - len(log.timed_inputs)
    if 0 < untimed < len(log.inputs):
        yield f"{untimed} inputs have no time of their own"
    slack_s = _SKEW_S + max((report.clock_uncertainty_s for report in log.reports), default=0.0)
    if np.any(log.timed_inputs["delay_s"] < -slack_s):
        yield "inputs are stamped in the future: synchronise the clocks"


def label_of(take: RecordedTake, limits: AuditThresholds) -> dict[str, Any]:
    """The part of a take's audit that exports store, with the thresholds that were used."""
    return exported_label(metrics_of(take, LinkLog.of(take), limits), limits)


def exported_label(metrics: Metrics, limits: AuditThresholds) -> dict[str, Any]:
    """As `label_of`, from the metrics of any source."""
    audit = judge(metrics, limits)
    kept = ("label", "reasons", "interface", *STATISTICS)
    return {key: audit[key] for key in kept} | {"thresholds": limits.model_dump()}
