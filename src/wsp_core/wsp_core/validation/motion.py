"""The checks of one window of continuous motion: what was requested, against what was measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wsp_core.geometry import rotations
from wsp_core.validation.checks import Outcome
from wsp_core.validation.contacts import UNSENSED
from wsp_core.validation.evidence import BadEvidence, Entry, Push, numbers, read_contacts, section
from wsp_core.validation.thresholds import Thresholds

_MOST_LAG_S = 0.5


@dataclass(frozen=True)
class _Arm:
    name: str
    requested: tuple[Sequence[float], Sequence[float]]  # A shift and a turn.
    sent: tuple[Sequence[float], Sequence[float]]  # Poses, before and after.
    measured: tuple[Sequence[float], Sequence[float]]
    gripper: Sequence[float]  # Target before, target after, measured after.
    stops: Sequence[float]
    paths_m: Sequence[float]  # Sent and measured.
    slack: Sequence[float]  # What lag explains: metres, radians, gripper travel.
    guards: list[str]
    contacts: list[Push]


def check_window(entry: Entry, limits: Thresholds) -> dict[str, Outcome | None]:
    window = section(entry, "window")
    times = [window.get(key) for key in ("duration_sec", "wall_sec", "lag_sec")]
    duration_s, wall_s, lag_s = numbers(times, "the window's times")
    if not isinstance(listed := window.get("arms"), list) or not listed:
        raise BadEvidence("missing_measurement", "the window has no arms")
    arms = [
        _read_arm(item if isinstance(item, dict) else {}, min(lag_s, _MOST_LAG_S))
        for item in listed
    ]
    senses = window.get("contacts_known") is not False
    pace: Outcome = {"applicable": True, "pass": True, "wall_sec": wall_s}
    if wall_s > duration_s / limits.min_real_time_factor:
        pace["warning"] = f"{duration_s:.1f} s of motion took {wall_s:.2f} s: this is not real time"
    return {
        "tracking": _worst([_tracking(arm, limits) for arm in arms]),
        "gripper": _worst([_gripper(arm, limits, senses) for arm in arms]),
        "real_time": pace,
    }


def _read_arm(item: dict[str, Any], lag_s: float) -> _Arm:
    def read(key: str, length: int) -> Sequence[float]:
        return numbers(item.get(key), key, length)

    guards = item.get("guards")
    return _Arm(
        name=str(item.get("arm")),
        requested=(read("requested_shift_m", 3), read("requested_turn_rad", 3)),
        sent=(read("sent_before", 7), read("sent_after", 7)),
        measured=(read("measured_before", 7), read("measured_after", 7)),
        gripper=read("gripper_before_after_measured", 3),
        paths_m=read("path_sent_measured_m", 2),
        stops=read("gripper_stops", 2),
        slack=[peak * lag_s for peak in read("peak_speeds", 3)],
        guards=[str(name) for name in guards] if isinstance(guards, list) else [],
        contacts=read_contacts(item.get("contacts")),
    )


def _worst(outcomes: list[Outcome]) -> Outcome:
    worst = max(outcomes, key=lambda outcome: ("failure" in outcome, "warning" in outcome))
    return worst | {"applicable": True, "pass": "failure" not in worst}


def _change(
    poses: tuple[Sequence[float], Sequence[float]],
) -> tuple[Sequence[float], Sequence[float]]:
    before, after = poses
    return rotations.subtract(after, before), rotations.turn_between(before[3:], after[3:])


def _tracking(arm: _Arm, limits: Thresholds) -> Outcome:
    def gap(asked: tuple[Sequence[float], Sequence[float]], factor: float = 1.0) -> str:
        gap_m, gap_rad = math.dist(asked[0], moved[0]), math.dist(asked[1], moved[1])
        if gap_m > limits.tracking_tolerance_m * factor + arm.slack[0]:
            return f"the {arm.name} tool is {gap_m * 1000:.0f} mm from where it was asked to go"
        if gap_rad > limits.tracking_tolerance_rad * factor + arm.slack[1]:
            return f"the {arm.name} tool is {math.degrees(gap_rad):.0f} degrees from its request"
        return ""

    moved = _change(arm.measured)
    # Against the target itself too, or a slow jam would pass in every window.
    to_target = _change((arm.measured[0], arm.sent[1]))
    astray = gap(_change(arm.sent)) or gap(to_target, 2.0)
    # To and fro, a frozen arm is never far from its target.
    due_m = arm.paths_m[0] - arm.slack[0]
    if due_m > limits.tracking_tolerance_m and arm.paths_m[1] < due_m / 4:
        astray = astray or f"the {arm.name} tool hardly moved, though it was sent to"
    outcome: Outcome = {"arm": arm.name, "error_m": math.dist(arm.requested[0], moved[0])}
    if astray:
        pressed = (
            push for push in arm.contacts if math.hypot(*push.force_n) > limits.min_contact_force_n
        )
        if obstacle := next((push.other for push in pressed if not push.grip), None):
            return outcome | {"warning": f"stopped by {obstacle}: {astray}"}
        return outcome | {"failure": astray}
    if short := gap(arm.requested):
        if arm.guards:
            return outcome | {"warning": f"held back by {', '.join(arm.guards)}: {short}"}
        return outcome | {"failure": short}
    return outcome


def _gripper(arm: _Arm, limits: Thresholds, senses_contact: bool) -> Outcome:
    before, after, measured = arm.gripper
    gap = measured - min(arm.stops[1], max(arm.stops[0], after))
    outcome: Outcome = {"arm": arm.name, "error": gap}
    problem = f"the {arm.name} fingers are {abs(gap):.0%} of their range from their target"
    if abs(gap) <= limits.measured_lock_tolerance_gripper + arm.slack[2] * senses_contact:
        return outcome
    # A grasp is said once, and not for as long as it is held.
    if senses_contact:
        obstacle, is_new = (
            next((p.other for p in arm.contacts if p.on_finger), None),
            after != before,
        )
    elif after != before or (arm.slack[2] and gap < 0):
        return outcome  # A real gripper takes its time.
    else:
        obstacle, is_new = UNSENSED if gap > 0 else None, bool(arm.slack[2])
    if obstacle is None:
        return outcome | {"failure": problem}
    return outcome | {"warning": f"stopped by {obstacle}: {problem}"} if is_new else outcome
