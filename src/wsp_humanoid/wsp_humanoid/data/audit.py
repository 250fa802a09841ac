"""The audit's statistics for a humanoid's take.

Its bag does not time the operator's own link. It does show the delay that was injected, the
reference frames that the guard skipped, and whether a headset kept track of the operator.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from wsp_core.clock import TICK_S
from wsp_data.audit.labels import AuditThresholds, Metrics
from wsp_humanoid.control.tracking import Step
from wsp_humanoid.data.take import HumanoidTake

_NOT_RECORDED = (
    *("shown_frames", "skipped_frames", "lost_inputs"),
    *("clock_offset_ms", "clock_uncertainty_ms"),
)


def audit_metrics(take: HumanoidTake, limits: AuditThresholds) -> Metrics:
    """The delay applies only if some was injected, and tracking only if a headset was used."""
    conditions, last = take.info.conditions, take.steps[-1]
    is_delayed, tracked = bool(conditions.delay_s or conditions.jitter_s), list(_tracked(take))
    delay = _reference_delay(take.steps) if is_delayed else None
    arrivals = [b.tick for a, b in pairwise(take.steps) if b.frames_used > a.frames_used]
    gap_s = max((b - a for a, b in pairwise(arrivals)), default=0) * TICK_S
    faults = [f"no reference came for {gap_s:.1f} s"] if gap_s > limits.max_gap_s else []
    applies = {"delay_ms": is_delayed, "tracking": bool(tracked)}
    return Metrics(
        id=take.info.take_id,
        delay_ms=delay[f"{limits.delay_statistic}_ms"] if delay else None,
        dropped_frames=last.frames_skipped,
        tracking=sum(tracked) * 10_000 // len(tracked) / 10_000 if tracked else None,
        not_applicable=tuple(name for name, applied in applies.items() if not applied),
        interface="vr" if tracked else "motion_capture" if last.human else "script",
        faults=(*faults, *(() if arrivals else ("no reference frame was used",))),
        details={
            "stages": {"reference": delay},
            **dict.fromkeys(_NOT_RECORDED),
            "injected": conditions.injected,
        },
    )


def _reference_delay(steps: Sequence[Step]) -> dict[str, float] | None:
    """From when each pose first appears as the live reference until the policy receives it."""
    live, received = (
        {pose.tobytes(): s.tick for s in steps[::-1] if (pose := getattr(s, name)) is not None}
        for name in ("live_rad", "received_rad")
    )
    delays_ms = [(received[pose] - live[pose]) * TICK_S * 1000 for pose in live.keys() & received]
    if not delays_ms:
        return None
    median, p95 = np.percentile(delays_ms, (50, 95)).round(1).tolist()
    return {"median_ms": median, "p95_ms": p95, "samples": len(delays_ms)}


def _tracked(take: HumanoidTake) -> Iterator[bool]:
    """For each headset sample, whether it has the head and every hand that was seen so far."""
    seen: set[str] = set()
    for message in take.headset:
        sample = message.decode()
        seen |= (hands := {hand.side for hand in sample.hands if hand.tracked})
        yield sample.head_tracked and hands == seen
