"""The checks of one discrete command. Each returns its part of a row of the Task 3 report."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from wsp_core.control.commands import SCREEN_AXES
from wsp_core.geometry import rotations
from wsp_core.validation.contacts import obstacle, world_axis
from wsp_core.validation.evidence import Change, StepEvidence
from wsp_core.validation.thresholds import Thresholds

# A check's figures, with `applicable` and `pass`, and a `failure` or `warning` if it found one.
Outcome = dict[str, Any]
Outcomes = dict[str, Outcome | None]  # By the check's name.

_DIRECTION_CHECKS = ("screen", "planar", "vertical", "orientation", "gripper")


class _Bounds(NamedTuple):
    step: float  # The motion that was asked for.
    least: float  # The least motion that passes.
    max_off_axis_ratio: float
    unit: str  # For messages, with the factor that converts to it.
    factor: float


def check_step(
    evidence: StepEvidence, limits: Thresholds, locked_right: Sequence[float] | None
) -> Outcomes:
    """Run every check. The direction checks of other families of commands are None."""
    outcomes: Outcomes = dict.fromkeys(_DIRECTION_CHECKS)
    family, pose = evidence.motion.family, evidence.tool_pose
    if evidence.tool_uv_px is not None:
        outcomes["screen"] = _screen(evidence, evidence.tool_uv_px, limits)
        outcomes["planar"] = _not_applicable("not_world_table_translation")
    elif pose is None:
        outcomes["gripper"] = _gripper(evidence, limits)
    elif family == "planar":
        outcomes["screen"] = _not_applicable("world_table_translation")
        outcomes["planar"] = _planar(evidence, pose, limits)
    elif family == "vertical":
        outcomes["vertical"] = _vertical(evidence, pose, limits)
    else:
        outcomes["orientation"] = _orientation(evidence, pose, limits)
    outcomes["inactive_arm_lock"] = _inactive_arm_lock(evidence, limits, locked_right)
    outcomes["action_effect"] = _action_effect(evidence, limits)
    if evidence.cut_short_by:
        for outcome in filter(None, outcomes.values()):
            outcome.pop("warning", None)  # One warning stands for every shortfall.
        warning = f"cut short ({evidence.cut_short_by})"
        outcomes["cut_short"] = {"applicable": True, "pass": True, "warning": warning}
    return outcomes


def _not_applicable(reason: str) -> Outcome:
    return {"applicable": False, "pass": False, "reason": reason}


def _outcome(details: Outcome, problem: str | None, blocked_by: str | None = None) -> Outcome:
    details["applicable"] = True
    details["pass"] = problem is None or blocked_by is not None
    if problem is not None and blocked_by is not None:
        details["warning"] = f"stopped by {blocked_by}: {problem}"
    elif problem is not None:
        details["failure"] = problem
    return details


def _excuse(evidence: StepEvidence, progress: float, step: float, limits: Thresholds) -> str | None:
    """The obstacle that explains a shortfall. None excuses a full step astray, or a retreat."""
    if -limits.max_blocked_retreat_share * step <= progress < step:
        return obstacle(evidence, limits)
    return None


def _direction(
    evidence: StepEvidence, limits: Thresholds, progress: float, off_axis: float, bounds: _Bounds
) -> Outcome:
    """Judge the motion along the command's axis, and the motion off it."""
    step, least, max_ratio, unit, factor = bounds
    ratio = off_axis / max(abs(progress), 1e-6)
    moved, problem = f"moved {progress * factor:.1f} {unit}", None
    if progress < least:
        problem = f"{moved}, and {least * factor:.1f} is the least"
    elif ratio > max_ratio:
        problem = f"{moved} as asked and {off_axis * factor:.1f} astray"
    details = {
        "command": evidence.command,
        "direction_ok": progress > 0,
        "off_axis_ratio": ratio,
        "max_off_axis_ratio": max_ratio,
    }
    blocked_by = _excuse(evidence, progress, step, limits) if problem else None
    return _outcome(details, problem, blocked_by)


def _screen(evidence: StepEvidence, uv_px: Change, limits: Thresholds) -> Outcome:
    delta_px = (uv_px.after[0] - uv_px.before[0], uv_px.after[1] - uv_px.before[1], 0.0)
    least_px = limits.min_screen_primary_px * evidence.shrink
    primary_px, off_axis_px = rotations.split_along(delta_px, SCREEN_AXES[evidence.command])
    bounds = _Bounds(least_px / 0.6, least_px, limits.max_screen_off_axis_ratio, "px", 1.0)
    return _direction(evidence, limits, primary_px, off_axis_px, bounds) | {
        "primary_px": primary_px,
        "off_axis_px": off_axis_px,
        "magnitude_px": math.hypot(*delta_px),
        "min_primary_px": least_px,
        "uv_delta": list(delta_px[:2]),
    }


def _planar(evidence: StepEvidence, pose: Change, limits: Thresholds) -> Outcome:
    delta_m = rotations.subtract(pose.after, pose.before)
    least_m = limits.min_abs_planar_delta * evidence.shrink
    primary_m, off_axis_m = rotations.split_along(delta_m, evidence.motion.axis)
    bounds = _Bounds(evidence.step, least_m, limits.max_planar_off_axis_ratio, "mm", 1000.0)
    return _direction(evidence, limits, primary_m, off_axis_m, bounds) | {
        "primary_world_delta": primary_m,
        "off_axis_world_delta": off_axis_m,
        "min_abs_primary_m": least_m,
        "world_axis": list(evidence.motion.axis),
        "world_delta": list(delta_m),
    }


def _vertical(evidence: StepEvidence, pose: Change, limits: Thresholds) -> Outcome:
    z_delta_m = pose.after[2] - pose.before[2]
    progress_m = z_delta_m * evidence.motion.axis[2]
    least_m = limits.min_abs_z_delta * evidence.shrink
    details = {
        "command": evidence.command,
        "z_delta": z_delta_m,
        "sign_ok": progress_m > 0,
        "min_abs_z_delta": least_m,
    }
    if progress_m >= least_m:
        return _outcome(details, None)
    problem = f"moved {progress_m * 1000:.1f} mm, and {least_m * 1000:.1f} is the least"
    return _outcome(details, problem, _excuse(evidence, progress_m, evidence.step, limits))


def _orientation(evidence: StepEvidence, pose: Change, limits: Thresholds) -> Outcome:
    axis = world_axis(evidence)
    turn_rad = rotations.turn_between(pose.before[3:], pose.after[3:])
    least_rad = limits.min_abs_orientation_rad * evidence.shrink
    primary_rad, off_axis_rad = rotations.split_along(turn_rad, axis)
    max_ratio = limits.max_orientation_off_axis_ratio
    bounds = _Bounds(evidence.step, least_rad, max_ratio, "degrees", 180 / math.pi)
    return _direction(evidence, limits, primary_rad, off_axis_rad, bounds) | {
        "primary_rad": primary_rad,
        "primary_deg": math.degrees(primary_rad),
        "off_axis_rad": off_axis_rad,
        "min_abs_primary_rad": least_rad,
        "orientation_axis_world": list(axis),
        "orientation_delta": list(turn_rad),
    }


def _finger_travel_due(evidence: StepEvidence, measured: Change) -> float:
    """How far the fingers should move. Around an object they may be past the target already."""
    least, most = evidence.gripper_stops
    before, after = (
        min(most, max(least, targets[-1]))
        for targets in (evidence.targets.before, evidence.targets.after)
    )
    room = evidence.motion.axis[0] * (after - measured.before[-1])
    return max(0.0, min(room, abs(after - before)))


def _gripper(evidence: StepEvidence, limits: Thresholds) -> Outcome:
    sign, tolerance = evidence.motion.axis[0], limits.gripper_tolerance
    before, after = evidence.targets.before[-1], evidence.targets.after[-1]
    boundary = 1.0 if sign > 0 else 0.0
    at_boundary = sign * (boundary - before) <= tolerance
    direction_ok = sign * (after - before) > tolerance or (
        at_boundary and abs(after - before) <= tolerance
    )
    in_range = -tolerance <= after <= 1 + tolerance
    details = {
        "command": evidence.command,
        "arm": evidence.arm,
        "before_gripper": before,
        "after_gripper": after,
        "delta": after - before,
        "boundary": boundary,
        "at_boundary": at_boundary,
        "direction_ok": direction_ok,
        "in_range": in_range,
        "tolerance": tolerance,
    }
    if not (direction_ok and in_range):
        excuse = _excuse(evidence, sign * (after - before), evidence.step, limits)
        problem = f"the target went from {before:.3f} to {after:.3f}"
        return _outcome(details, problem, excuse if evidence.cut_short_by and in_range else None)
    if evidence.measured is None:
        return _outcome(details, None)

    moved = sign * (evidence.measured.after[-1] - evidence.measured.before[-1])
    due = _finger_travel_due(evidence, evidence.measured)
    details["measured_delta"] = sign * moved
    least = limits.min_measured_gripper_share * due - limits.measured_gripper_tolerance
    if due <= limits.measured_gripper_tolerance:  # A grip that eases lets the fingers shift.
        least = -limits.measured_lock_tolerance_gripper
    if moved >= least:
        return _outcome(details, None)
    problem = f"the fingers moved {round(moved * 100)}% of their range, where {due:.0%} was asked"
    return _outcome(details, problem, _excuse(evidence, moved, evidence.step, limits))


def _inactive_arm_lock(
    evidence: StepEvidence, limits: Thresholds, locked_right: Sequence[float] | None
) -> Outcome:
    if (targets := evidence.idle_targets) is None:
        return _not_applicable("no_inactive_arm_state") | {"pass": True}
    idle, error = evidence.idle_arm, max(targets.sizes())
    if idle == "right" and locked_right and len(locked_right) == len(targets.after):
        error = max(error, *Change(locked_right, targets.after).sizes())
    details = {
        "active_arm": evidence.arm,
        "inactive_arm": idle,
        "max_abs_error": error,
        "tolerance": limits.lock_tolerance,
    }
    problem = None
    # A real robot that is halted is held where it is measured, so only its motion can be judged.
    is_held = evidence.cut_short_by and evidence.idle_measured is not None
    if error > limits.lock_tolerance and not is_held:
        problem = f"a target of the idle {idle} arm changed by {error:.2g}"
    elif evidence.idle_measured is not None:
        *joints_rad, gripper = evidence.idle_measured.sizes()
        details["measured_max_abs_error"] = drift_rad = max(joints_rad, default=0.0)
        if drift_rad > limits.measured_lock_tolerance_rad:
            problem = f"the idle {idle} arm moved {math.degrees(drift_rad):.1f} degrees"
        elif gripper > limits.measured_lock_tolerance_gripper:
            problem = f"the idle {idle} gripper moved {gripper:.0%} of its range"
    return _outcome(details, problem)


def _action_effect(evidence: StepEvidence, limits: Thresholds) -> Outcome:
    tolerance = limits.joint_change_tolerance
    is_gripper = evidence.motion.family == "gripper"
    opening = evidence.targets.before[-1]
    room = 1 - opening if evidence.motion.axis[0] > 0 else opening
    expected = not is_gripper or room > tolerance
    change = max(evidence.targets.sizes())
    details = {
        "command": evidence.command,
        "arm": evidence.arm,
        "expected_change": expected,
        "max_abs_delta": change,
        "joint_tolerance": tolerance,
    }
    if not expected:
        return _outcome(details, None)
    if change <= tolerance:
        # A command that pushes a blocked arm on asks for the same target as the one before it.
        blocked_by = (
            None if is_gripper and not evidence.cut_short_by else obstacle(evidence, limits)
        )
        return _outcome(details, "no target changed", blocked_by)
    if evidence.measured is None:
        return _outcome(details, None)
    details["measured_max_abs_delta"] = moved = max(evidence.measured.sizes())
    if moved > limits.measured_change_tolerance or (
        is_gripper
        and _finger_travel_due(evidence, evidence.measured) <= limits.measured_gripper_tolerance
    ):
        return _outcome(details, None)
    return _outcome(details, "no joint moved", obstacle(evidence, limits))
