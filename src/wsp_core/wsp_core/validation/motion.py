"""The checks of one window of continuous motion: what was requested, against what was measured."""

import math
from collections.abc import Sequence

from wsp_core.geometry import rotations
from wsp_core.validation.checks import Outcome, Outcomes
from wsp_core.validation.contacts import UNSENSED
from wsp_core.validation.evidence import ArmWindow, WindowEvidence
from wsp_core.validation.thresholds import Thresholds

_MOST_LAG_S = 0.5  # A trace cannot excuse itself by claiming more.

_Displacement = tuple[Sequence[float], Sequence[float]]  # A shift in metres, and a turn in radians.


def check_window(window: WindowEvidence, limits: Thresholds) -> Outcomes:
    """The outcomes `tracking`, `gripper` and `real_time`, each for the arm that did worst."""
    duration_s, wall_s = window.duration_sec, window.wall_sec
    lag_s, senses_contact = min(window.lag_sec, _MOST_LAG_S), window.contacts_known
    pace: Outcome = {"applicable": True, "pass": True, "wall_sec": wall_s}
    if wall_s > duration_s / limits.min_real_time_factor:
        pace["warning"] = f"{duration_s:.1f} s of motion took {wall_s:.2f} s: this is not real time"
    return {
        "tracking": _worst([_tracking(arm, lag_s, limits) for arm in window.arms]),
        "gripper": _worst([_gripper(arm, lag_s, limits, senses_contact) for arm in window.arms]),
        "real_time": pace,
    }


def _worst(outcomes: list[Outcome]) -> Outcome:
    worst = max(outcomes, key=lambda outcome: ("failure" in outcome, "warning" in outcome))
    return worst | {"applicable": True, "pass": "failure" not in worst}


def _displacement(before: Sequence[float], after: Sequence[float]) -> _Displacement:
    return rotations.subtract(after, before), rotations.turn_between(before[3:], after[3:])


def _tracking(arm: ArmWindow, lag_s: float, limits: Thresholds) -> Outcome:
    def gap(asked: _Displacement, factor: float = 1.0) -> str:
        gap_m, gap_rad = math.dist(asked[0], moved[0]), math.dist(asked[1], moved[1])
        if gap_m > limits.tracking_tolerance_m * factor + lag_m:
            return f"the {arm.arm} tool is {gap_m * 1000:.0f} mm from where it was asked to go"
        if gap_rad > limits.tracking_tolerance_rad * factor + lag_rad:
            return f"the {arm.arm} tool is {math.degrees(gap_rad):.0f} degrees from its request"
        return ""

    lag_m, lag_rad, _ = (peak * lag_s for peak in arm.peak_speeds)  # The error that lag explains.
    moved = _displacement(arm.measured_before, arm.measured_after)
    # Compare with the target itself too, or a slow jam would pass in every window.
    to_target = _displacement(arm.measured_before, arm.sent_after)
    astray = gap(_displacement(arm.sent_before, arm.sent_after)) or gap(to_target, 2.0)
    # A frozen arm that is sent to and fro is never far from its target, so compare the paths.
    sent_m, measured_m = arm.path_sent_measured_m
    if (due_m := sent_m - lag_m) > limits.tracking_tolerance_m and measured_m < due_m / 4:
        astray = astray or f"the {arm.arm} tool hardly moved, though it was sent to"
    outcome: Outcome = {"arm": arm.arm, "error_m": math.dist(arm.requested_shift_m, moved[0])}
    if astray:
        pressed = (c for c in arm.contacts if math.hypot(*c.force_n) > limits.min_contact_force_n)
        if obstacle := next((contact.other for contact in pressed if not contact.grip), None):
            return outcome | {"warning": f"stopped by {obstacle}: {astray}"}
        return outcome | {"failure": astray}
    if short := gap((arm.requested_shift_m, arm.requested_turn_rad)):
        if arm.guards:
            return outcome | {"warning": f"held back by {', '.join(arm.guards)}: {short}"}
        return outcome | {"failure": short}
    return outcome


def _gripper(arm: ArmWindow, lag_s: float, limits: Thresholds, senses_contact: bool) -> Outcome:
    before, after, measured = arm.gripper_before_after_measured
    gap = measured - min(arm.gripper_stops[1], max(arm.gripper_stops[0], after))
    lag = arm.peak_speeds[2] * lag_s
    outcome: Outcome = {"arm": arm.arm, "error": gap}
    problem = f"the {arm.arm} fingers are {abs(gap):.0%} of their range from their target"
    if abs(gap) <= limits.measured_lock_tolerance_gripper + (lag if senses_contact else 0.0):
        return outcome
    # A grasp gives one warning when it begins, and none while it is held.
    if senses_contact:
        obstacle = next((contact.other for contact in arm.contacts if contact.on_finger), None)
        is_new = after != before
    elif after != before or (lag and gap < 0):
        return outcome  # A real gripper may still be on its way.
    else:
        obstacle, is_new = UNSENSED if gap > 0 else None, bool(lag)
    if obstacle is None:
        return outcome | {"failure": problem}
    return outcome | {"warning": f"stopped by {obstacle}: {problem}"} if is_new else outcome
