"""The audit's statistics, from what a bag recorded of the operator's link."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.inputs.headset import SOURCES
from wsp_core.inputs.operator_link import FrameTiming, InputTiming, LinkReport
from wsp_core.quality.grasps import gripper_events
from wsp_data.audit.labels import STATISTICS, AuditThresholds, Metrics, judge
from wsp_data.bags.take import RecordedTake

Series = list[tuple[float, float]]  # Seconds into the take, and milliseconds.

_SKEW_S = 0.02  # How far into the future an input may be stamped, beyond the clocks' uncertainty.


@dataclass
class LinkLog:
    """The timings of the pictures and inputs that passed between a take and its operator."""

    reports: list[LinkReport] = field(default_factory=list)
    inputs: list[tuple[int, InputTiming]] = field(default_factory=list)  # Each with its tick.
    tracked: list[tuple[int, bool]] = field(default_factory=list)  # A headset's samples, by tick.

    @classmethod
    def of(cls, take: RecordedTake) -> "LinkLog":
        """Decode the link's messages in a take."""
        log, in_use = cls(), set[str]()
        for message in take.link:
            tick = take.info.tick_at(message.stamp_ns)
            if message.topic == topics.LINK:
                log.reports.append(LinkReport.model_validate(message.decode()))
            elif message.topic == topics.INPUT_TIMINGS:
                log.inputs.append((tick, InputTiming.model_validate(message.decode())))
            elif message.topic == topics.TRACKING:
                sample = message.decode()
                in_use |= {hand.side for hand in sample.hands if hand.driving}
                lost = {hand.side for hand in sample.hands if hand.fault}
                log.tracked.append((tick, sample.head_tracked and not in_use & lost))
        return log

    @property
    def frames(self) -> list[FrameTiming]:
        """The timing and fate of each picture, in the order reported."""
        return [frame for report in self.reports for frame in report.frames]

    def stages(self) -> dict[str, Series]:
        """Each stage's delays by the stage's name, as (seconds into the take, milliseconds)."""
        shown = [(f.tick * TICK_S, f) for f in self.frames if f.fate == "shown"]
        inputs = [(tick * TICK_S, i) for tick, i in self.inputs if i.sampled_unix_s]
        seconds = {
            "capture_to_receipt": [(t, f.received_unix_s - f.captured_unix_s) for t, f in shown],
            "receipt_to_display": [(t, f.displayed_unix_s - f.received_unix_s) for t, f in shown],
            "video": [(f.tick * TICK_S, s) for f, s in _until_seen(self.frames)][::-1],
            "input_to_arrival": [(t, i.arrived_unix_s - i.sampled_unix_s) for t, i in inputs],
            "arrival_to_command": [
                (t, i.commanded_unix_s - i.arrived_unix_s - i.queued_s) for t, i in inputs
            ],
            "input": [(t, i.delay_s) for t, i in inputs],
            "input_to_display": list(_responses(inputs, [frame for _, frame in shown])),
        }
        return {name: [(t, s * 1000) for t, s in series] for name, series in seconds.items()}


def _until_seen(frames: Sequence[FrameTiming]) -> Iterator[tuple[FrameTiming, float]]:
    """Seconds from each capture until it or a newer one was shown, so that skips hide no lag."""
    displayed_s = 0.0
    for frame in sorted(frames, key=lambda frame: -frame.captured_unix_s):
        displayed_s = frame.displayed_unix_s or displayed_s
        if displayed_s and frame.captured_unix_s:
            yield frame, displayed_s - frame.captured_unix_s


def _responses(
    inputs: Sequence[tuple[float, InputTiming]], shown: Sequence[FrameTiming]
) -> Iterator[tuple[float, float]]:
    """Seconds from each input until a picture that was captured after its command was shown."""
    for time_s, timing in inputs:
        at = bisect_left(shown, timing.commanded_unix_s, key=lambda frame: frame.captured_unix_s)
        if at < len(shown):
            yield time_s, shown[at].displayed_unix_s - timing.sampled_unix_s - timing.queued_s


def _statistics(series: Series) -> dict[str, float] | None:
    if not series:
        return None
    median, p95 = np.percentile([ms for _, ms in series], (50, 95)).round(1).tolist()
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
    clocks = [report for report in log.reports if report.clock_uncertainty_s]
    best = min(clocks, key=lambda report: report.clock_uncertainty_s, default=None)
    lost = sum(report.lost_inputs for report in log.reports)
    # TCP loses nothing, so a link that stalls shows as pictures that were skipped for too long.
    longest_s = ((video["median_ms"] if video else 0) + limits.max_delay_ms) / 1000
    stalled = sum(f.fate == "skipped" and s > longest_s for f, s in _until_seen(frames))
    fates = Counter(frame.fate for frame in frames)
    return Metrics(
        **facts,
        delay_ms=round(video[key] + inputs[key], 1) if video and inputs else None,
        dropped_frames=fates["dropped"] + stalled if frames else None,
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
    shown = [frame.tick for frame in log.frames if frame.fate == "shown"]
    # A simulated step is drawn faster than it is shown, so its pictures may all be skipped.
    if shown and take.info.settings.mode == "step":
        shown = [frame.tick for frame, _ in _until_seen(log.frames)]
    tracked = [tick for tick, _ in log.tracked] if _interface_of(take) == "vr" else []
    for what, ticks in (("picture was shown", shown), ("tracking sample came", tracked)):
        if ticks and (gap_s := _longest_gap_s(ticks, take.last_tick)) > limits.max_gap_s:
            yield f"no {what} for {gap_s:.1f} s"
    stalls_s = (r.wall_s - (r.after.tick - r.before.tick) * TICK_S for r in take.executed)
    if (stall_s := max(stalls_s, default=0.0)) > limits.max_gap_s:
        yield f"the take's clock fell {stall_s:.1f} s behind at one point"
    if lost > limits.max_lost_inputs * (lost + len(log.inputs)):
        yield f"{lost} of {lost + len(log.inputs)} inputs were lost"
    untimed = sum(not timing.sampled_unix_s for _, timing in log.inputs)
    if 0 < untimed < len(log.inputs):
        yield f"{untimed} inputs have no time of their own"
    slack_s = _SKEW_S + max((report.clock_uncertainty_s for report in log.reports), default=0.0)
    if any(timing.delay_s < -slack_s for _, timing in log.inputs if timing.sampled_unix_s):
        yield "inputs are stamped in the future: synchronise the clocks"


def label_of(take: RecordedTake, limits: AuditThresholds) -> dict[str, Any]:
    """The part of a take's audit that exports store, with the thresholds that were used."""
    return exported_label(metrics_of(take, LinkLog.of(take), limits), limits)


def exported_label(metrics: Metrics, limits: AuditThresholds) -> dict[str, Any]:
    """As `label_of`, from the metrics of any source."""
    audit = judge(metrics, limits)
    kept = ("label", "reasons", "interface", *STATISTICS)
    return {key: audit[key] for key in kept} | {"thresholds": limits.model_dump()}
