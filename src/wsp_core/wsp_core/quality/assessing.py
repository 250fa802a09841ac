"""From one episode's motion to its measures, and the flags that need no other episode."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wsp_core.quality import measures
from wsp_core.quality.comparison import outline_of
from wsp_core.quality.grasps import gripper_events
from wsp_core.quality.idle import idle_ranges, runs
from wsp_core.quality.motion import Limb, Motion
from wsp_core.quality.records import Assessment, Flag, FlagName
from wsp_core.robot import Vector

_LONG_IDLE_S = 2.0
_MOST_REVERSALS = 0.25
_MOST_SATURATION = 0.1
_MOST_LAG_S, _MOST_LEAD_S, _LAG_SEARCH_S = 0.3, 0.1, 1.5
_REVERSAL_RAD = 0.004  # A cheap servo's reading flickers by less.
_REST_RAD_S, _REST_SHARE = 0.01, 0.02  # The share is of the episode's top speed.
_LEAST_MOVEMENT_S = 0.2
_SAME_PLACE_M, _SAME_PLACE_RAD = 0.04, 0.12
_CARRIED = 3.0  # Times those. A gripper that went further while closed was carrying something.

_Found = tuple[dict[str, float | None], list[Flag]]


def assess(motion: Motion, about: Assessment) -> Assessment:
    """Adds the motion's measures and flags to what its source says `about` the episode."""
    found: dict[str, float | None] = {}
    flags: list[Flag] = []
    for part in (_idleness, _smoothness, _paths, _saturation, _grasps, _lag):
        values, raised = part(motion)
        found |= values
        flags += raised
    unknown = {
        "saturation, as the joints' limits are not known": motion.limits is None,
        "retries, as no column is known to be a gripper's": found["grasp_attempts"] is None,
        "tracking lag, as no readings match the targets": motion.measured is None,
    }
    rounded = {k: v if v is None else round(v, 5) for k, v in (found | about.measures).items()}
    added = {
        "flags": (*flags, *about.flags),
        "measures": rounded,
        "not_checked": (*(text for text, holds in unknown.items() if holds), *about.not_checked),
        "outline": outline_of(motion.path),
    }
    return about.model_copy(update=added)


def _flag(name: FlagName, wording: str, motion: Motion, first: int, last: int) -> Flag:
    start_s, end_s = (round(row / motion.rate_hz, 3) for row in (first, last))
    message = f"{wording} from {start_s:.1f} s to {end_s:.1f} s"
    return Flag(name=name, message=message, start_s=start_s, end_s=end_s)


def _idleness(motion: Motion) -> _Found:
    count, ranges = len(motion.joints), idle_ranges(motion.path, motion.rate_hz)
    lengths_s = {(start, stop): (stop - 1 - start) / motion.rate_hz for start, stop in ranges}
    duration_s = (count - 1) / motion.rate_hz
    values: dict[str, float | None] = {
        "duration_s": duration_s,
        "idle_share": sum(lengths_s.values()) / duration_s if duration_s else 0.0,
        "idle_start_s": sum(s for (start, _), s in lengths_s.items() if start == 0),
        "idle_end_s": sum(s for (_, stop), s in lengths_s.items() if stop == count),
        "longest_idle_s": max(lengths_s.values(), default=0.0),
    }
    return values, [
        _flag("idle", "nothing moves", motion, start, stop - 1)
        for (start, stop), length_s in lengths_s.items()
        if length_s >= _LONG_IDLE_S or stop - start == count
    ]


def _movements(motion: Motion) -> Iterator[Vector]:
    """The speed profile of each stretch between two rests."""
    speed = measures.step_lengths(motion.joints) * motion.rate_hz
    moves = speed > max(_REST_RAD_S, _REST_SHARE * speed.max(initial=0))
    for start, stop in runs(moves):
        if stop - start >= max(3, _LEAST_MOVEMENT_S * motion.rate_hz):
            yield speed[max(0, start - 1) : stop + 1]


def _mean_by_length(profiles: list[Vector], scores: list[float | None]) -> float | None:
    known = [(s, len(p)) for s, p in zip(scores, profiles, strict=True) if s is not None]
    return sum(s * n for s, n in known) / sum(n for _, n in known) if known else None


def _smoothness(motion: Motion) -> _Found:
    profiles = list(_movements(motion))
    share = measures.reversal_share(motion.joints, _REVERSAL_RAD)
    tools = [limb.tool_m for limb in motion.limbs if limb.tool_m is not None]
    tool_hz = motion.rate_hz / motion.tool_stride
    values = {
        "sparc": _mean_by_length(profiles, [measures.sparc(p, motion.rate_hz) for p in profiles]),
        "ldlj": _mean_by_length(profiles, list(map(measures.log_dimensionless_jerk, profiles))),
        "stops": max(0, len(profiles) - 1),
        "reversal_share": share,
        "rms_jerk_m_s3": measures.rms_jerk(np.hstack(tools), tool_hz) if tools else None,
    }
    if share is None or share <= _MOST_REVERSALS:
        return values, []
    return values, [Flag(name="jerky", message=f"it turns back in {share:.0%} of its moving rows")]


def _events(limb: Limb) -> list[int]:
    return [] if limb.openings is None else gripper_events(limb.openings.tolist())


def _course(motion: Motion, limb: Limb, first: int, last: int) -> Vector:
    """Its tool's positions between two rows, or failing those its joints'."""
    if limb.tool_m is None:
        return motion.joints[first : last + 1, limb.columns]
    return limb.tool_m[first // motion.tool_stride : last // motion.tool_stride + 1]


def _paths(motion: Motion) -> _Found:
    moving = [m for m in motion.limbs if np.ptp(motion.joints[:, m.columns], axis=0).any()]
    legs = [
        _course(motion, limb, first, last)
        for limb in moving
        for first, last in pairwise((0, *_events(limb), len(motion.joints) - 1))
    ]
    return {
        "joint_path_rad": float(measures.step_lengths(motion.joints).sum()),
        "path_efficiency": measures.path_efficiency(*legs),
    }, []


def _saturation(motion: Motion) -> _Found:
    if motion.limits is None:
        return {"saturation": None}, []
    # A joint that is parked at its limit holds nothing back.
    moves = np.ptp(motion.joints, axis=0) > 0
    rows = measures.saturated_rows(motion.joints[:, moves], motion.rate_hz, motion.limits[:, moves])
    if motion.guarded is not None:
        rows |= motion.guarded
    if (share := float(rows.mean())) <= _MOST_SATURATION:
        return {"saturation": share}, []
    start, stop = max(runs(rows), key=lambda run: run[1] - run[0])
    wording = f"a limit or a guard holds it back for {share:.0%} of the time, longest"
    return {"saturation": share}, [_flag("saturation", wording, motion, start, stop - 1)]


def _grasps(motion: Motion) -> _Found:
    if all(limb.openings is None for limb in motion.limbs):
        return {"grasp_attempts": None, "retries": None}, []
    attempts, flags = 0, []
    for limb in motion.limbs:
        closings = _events(limb)[::2]
        attempts += len(closings)
        near = _SAME_PLACE_RAD if limb.tool_m is None else _SAME_PLACE_M
        for first, again in pairwise(closings if limb.columns else ()):
            course = _course(motion, limb, first, again)
            away = np.linalg.norm(course - course[0], axis=1)
            if away[-1] < near and away.max() < _CARRIED * near:
                wording = (
                    f"the {limb.name} gripper".replace("  ", " ") + " grasps twice in one place"
                )
                flags.append(_flag("retries", wording, motion, first, again))
    return {"grasp_attempts": attempts, "retries": len(flags)}, flags


def _lag(motion: Motion) -> _Found:
    most_rows, rows = round(_LAG_SEARCH_S * motion.rate_hz), None
    if motion.measured is not None:
        rows = measures.tracking_lag_rows(motion.joints, motion.measured, most_rows)
    if rows is None:
        return {"tracking_lag_s": None}, []
    lag_s, flags = rows / motion.rate_hz, []
    if abs(rows) > 1 and not -_MOST_LEAD_S <= lag_s <= _MOST_LAG_S:
        words = "follow" if rows > 0 else "run ahead of"
        message = f"the joints {words} their targets by {abs(lag_s):.2f} s"
        flags.append(Flag(name="lag", message=message))
    return {"tracking_lag_s": lag_s}, flags
