"""Labels a take `clean` or `interface-risk`, by how well the operator's link worked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean
from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from wsp_core.records import Record

CLEAN, RISK = "clean", "interface-risk"
STATISTICS = ("delay_ms", "dropped_frames", "tracking")


class AuditThresholds(Record):
    """The limits within which a take is clean, as in config/audit.yaml."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    max_delay_ms: NonNegativeFloat = 100.0
    delay_statistic: Literal["median", "p95"] = "median"
    max_dropped_frames: NonNegativeInt = 3
    min_tracking: float = Field(default=0.95, ge=0, le=1)
    max_lost_inputs: float = Field(default=0.05, ge=0, le=1)  # A share of all inputs.
    max_gap_s: PositiveFloat = 1.0  # With no picture, no tracking, or a stalled clock.


@dataclass(frozen=True)
class Metrics:
    """What is known of one episode's link, from a bag or from a row of a table.

    One of the `STATISTICS` that is None counts against the episode, unless `not_applicable` names
    it.
    """

    id: str
    delay_ms: float | None = None  # From input to command, plus from capture to display.
    dropped_frames: int | None = None
    tracking: float | None = None  # The share of a headset's samples that were tracked.
    not_applicable: tuple[str, ...] = ()
    interface: str = ""  # Such as flat, vr or script.
    task: str = ""
    success: bool | None = None
    grasp_attempts: int | None = None
    faults: tuple[str, ...] = ()  # Reasons that the three statistics do not show.
    details: dict[str, Any] = field(default_factory=dict)  # Reported, but not judged.


def _reasons(metrics: Metrics, limits: AuditThresholds) -> Iterator[str]:
    delay_ms, dropped, tracking = metrics.delay_ms, metrics.dropped_frames, metrics.tracking
    if delay_ms is not None and delay_ms > limits.max_delay_ms:
        yield f"delay of {delay_ms:g} ms is over {limits.max_delay_ms:g}"
    if dropped is not None and dropped > limits.max_dropped_frames:
        yield f"{dropped} dropped frames are over {limits.max_dropped_frames}"
    if tracking is not None and tracking < limits.min_tracking:
        yield f"tracking of {tracking:g} is under {limits.min_tracking:g}"
    for name in STATISTICS:
        if getattr(metrics, name) is None and name not in metrics.not_applicable:
            yield f"{name} is missing"
    yield from metrics.faults


def judge(metrics: Metrics, limits: AuditThresholds) -> dict[str, Any]:
    """An episode's row of the audit: its `label`, the `reasons` against it, and its metrics."""
    reasons = list(_reasons(metrics, limits))
    facts = {k: v for k, v in vars(metrics).items() if k not in ("faults", "details")}
    facts["not_applicable"] = list(metrics.not_applicable)
    label = RISK if reasons else CLEAN
    return {"id": metrics.id, "label": label, "reasons": reasons, **facts, **metrics.details}


def summarise(episodes: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each task and interface, from `judge`'s rows. Means leave out unknown values."""

    def key(episode: dict[str, Any]) -> tuple[str, str]:
        return episode["task"], episode["interface"]

    def mean(group: list[dict[str, Any]], name: str) -> float | None:
        known = [episode[name] for episode in group if episode[name] is not None]
        return round(fmean(known), 3) if known else None

    groups = ((found, list(group)) for found, group in groupby(sorted(episodes, key=key), key))
    return [
        {
            "task": task,
            "interface": interface,
            "episodes": len(group),
            "clean": sum(episode["label"] == CLEAN for episode in group),
            "success_rate": mean(group, "success"),
            "grasp_attempts": mean(group, "grasp_attempts"),
            "delay_ms": mean(group, "delay_ms"),
        }
        for (task, interface), group in groups
    ]
