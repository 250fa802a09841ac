"""Checks the joints of an episode of which only its state and action columns are known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wsp_core.robot import Vector
from wsp_data.sensors.joint_tracking import (
    Following,
    JointRows,
    Tracking,
    leaps,
    noise_of,
    unmoved,
    without_non_finite,
)
from wsp_data.sensors.report import SensorFinding, SensorReport
from wsp_data.sources.episode_data import names_gripper

_SHARE_OF_MOTION = 0.03  # With no unit known, the widest movement gives the scale.
_GRIPPER_WAIT_S = 1.0


def check_columns(
    period_s: float,
    state_names: Sequence[str],
    state: Vector,
    action_names: Sequence[str],
    action: Vector,
) -> SensorReport:
    """Compares each column of the state with the action's of the same name, in any unit."""
    duration_s = round((len(state) - 1) * period_s, 3)
    paired = [name for name in dict.fromkeys(state_names) if name in action_names]
    alone = [name for name in state_names if name not in action_names]
    message = f"{', '.join(alone)}, as the action has no column of the same name"
    report = SensorReport(
        not_checked=tuple(SensorFinding("joint_stuck", n, 0.0, duration_s, message) for n in alone)
    )
    grippers = [name for name in paired if names_gripper(name)]
    joints = [name for name in paired if name not in grippers]
    for names in filter(None, (joints, *([name] for name in grippers))):
        targets = action[:, [action_names.index(name) for name in names]]
        measured = state[:, [state_names.index(name) for name in names]]
        rows, broken = without_non_finite(JointRows(names, period_s, targets, measured))
        if np.ptp(rows.targets, axis=0).max() <= 12 * noise_of(rows.targets).max():
            report += broken + unmoved(names, duration_s)
        elif names is joints:
            report += broken + _check_joints(rows, duration_s)
        else:
            report += broken + _check_gripper(rows)
    return report


def _check_joints(rows: JointRows, duration_s: float) -> SensorReport:
    """Nothing says what touched the robot, so what an obstacle could do is only a warning."""
    least = _SHARE_OF_MOTION * float(np.ptp(rows.targets, axis=0).max())
    following = Following(least, 4 * least, lag_s=0.2, late_s=0.5, latest_s=2, stale_s=0.5, unit="")
    tracking, count = Tracking(rows, following), len(rows.targets)
    sure = tracking.check(np.zeros(count, bool)).failures
    leapt = leaps(rows.measured, tracking.tolerance)

    def may_be_at_its_limit(finding: SensorFinding) -> bool:
        column, last = rows.names.index(finding.subject), round(finding.end_s / rows.period_s)
        reading = rows.measured[:, column]
        is_extreme = np.ptp(reading) > 0 and reading[last] in (reading.min(), reading.max())
        has_leapt = leapt[last : last + 2, column].any()
        return finding.check == "joint_stuck" and bool(is_extreme) and not has_leapt

    warnings = [
        replace(finding, message=f"{finding.message}, unless it is at its limit")
        for finding in sure
        if may_be_at_its_limit(finding)
    ]
    warnings += [
        finding
        for finding in tracking.check(np.ones(count, bool)).failures
        if finding.end_s - finding.start_s > 0.9 * duration_s
        and finding.subject not in (other.subject for other in sure)
    ]
    failures = tuple(finding for finding in sure if not may_be_at_its_limit(finding))
    named = {finding.subject for finding in (*failures, *warnings)}
    idle = [name for name in tracking.idle() if name not in named]
    return SensorReport(failures, tuple(warnings)) + unmoved(idle, duration_s)


def _check_gripper(rows: JointRows) -> SensorReport:
    """Which way it opens is not known, so only one that never moves can be told from a grasp."""
    target, reading = rows.targets[:, 0], rows.measured[:, 0]
    travel, everything = float(np.ptp(target)), slice(0, len(target))
    if np.ptp(reading) > 0.01 * travel + 12 * noise_of(reading):
        return SensorReport()
    is_away = np.abs(target - reading) > 0.1 * travel
    was_loose = (
        not is_away[0] or target.min() + 0.1 * travel < reading[0] < target.max() - 0.1 * travel
    )
    is_clear = travel > 0.1 * np.abs(target).max() and is_away.sum() >= rows.count(_GRIPPER_WAIT_S)
    if was_loose and is_clear:
        wording = "never answers: its reading stays the same {}, while its target moves"
        return SensorReport((rows.finding("gripper_dead", 0, everything, wording),))
    wording = "never moved, but may have been holding something, or had too little time"
    return SensorReport(not_checked=(rows.finding("gripper_dead", 0, everything, wording),))
