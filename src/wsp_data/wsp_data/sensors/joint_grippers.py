"""Checks a gripper's reading against its target, on plain arrays, from 0 (shut) to 1 (open)."""

import numpy as np

from wsp_core.robot import Vector
from wsp_data.sensors.joint_tracking import (
    LEAST_STUCK_S,
    JointRows,
    Mask,
    leaps,
    noise_of,
    recent_range,
    spans,
    still_spans,
)
from wsp_data.sensors.report import SensorFinding, SensorReport

TOLERANCE = 0.06  # Of the travel.
_CLEAR_REQUEST = 0.1
_LEAST_ANSWER = 0.005
_MOST_NOISE = 0.1  # Fingers that chatter on what they hold are moving, and not noisy.
_REAL_LAG_S = 1.0  # A real gripper waits for its goal, and is slow.
_GOAL_AFTER_S = 0.16  # A closing target becomes a goal only once it has rested.
_LEAST_ASTRAY_S = 0.3
_SMOOTH_ROWS = 4


def check_gripper(rows: JointRows, free: Mask | None) -> SensorReport:
    """`rows` has one column, and `free` the rows at which nothing touched the fingers.

    It is None if contacts are not known. Fingers that stay too open may then hold something.
    """
    target, reading = rows.targets[:, 0], rows.measured[:, 0]
    noise = min(6 * float(noise_of(reading)), _MOST_NOISE)
    tolerance, everything = TOLERANCE + noise, slice(0, len(reading))
    low, high = recent_range(target, rows.count(_REAL_LAG_S if free is None else 0.1), 2)
    errors = reading - reading.clip(low, high)
    is_asked = np.abs(target - target[0]) > tolerance
    if np.ptp(reading) <= _LEAST_ANSWER + 2 * noise and is_asked.any():
        # Fingers that hold something from the start are squeezing it, or are known to touch it.
        was_loose = abs(reading[0] - target[0]) <= tolerance and np.ptp(target) >= _CLEAR_REQUEST
        if free is None:
            had_time = len(target) - is_asked.argmax() >= rows.count(_REAL_LAG_S)
            least, most = recent_range(target, rows.count(_GOAL_AFTER_S))
            had_goal = (is_asked & (most - least < _LEAST_ANSWER)).any()
            is_dead = had_time and ((was_loose and had_goal) or errors.min() < -tolerance)
        else:
            is_exact = np.ptp(reading) <= 2 * noise
            is_dead = (was_loose and is_exact) or (np.abs(errors[free]) > tolerance).any()
        if is_dead:
            wording = (
                f"never answers: it reads {reading[0]:.0%} open {{}}, "
                f"while it was sent between {target.min():.0%} and {target.max():.0%}"
            )
            return SensorReport((rows.finding("gripper_dead", 0, everything, wording),))
        if free is None or np.ptp(reading) <= 2 * noise:
            wording = "never moved, but may have been holding something, or had too little time"
            return SensorReport(not_checked=(rows.finding("gripper_dead", 0, everything, wording),))
    return SensorReport(tuple(_astray(rows, errors, tolerance, free)))


def _astray(
    rows: JointRows, errors: Vector, tolerance: float, free: Mask | None
) -> list[SensorFinding]:
    reading, astray = rows.measured[:, 0], np.abs(errors) > tolerance
    leapt = leaps(reading, 2 * tolerance)
    still = still_spans(reading, rows.count(LEAST_STUCK_S))
    senses_contact = free is not None
    if free is None:
        # Some drivers report only now and then, so that every movement is a leap.
        moving = spans(np.abs(np.diff(reading)) > _LEAST_ANSWER)
        leapt &= any(run.stop - run.start >= _SMOOTH_ROWS for run in moving)
        least, most = recent_range(reading, rows.count(_REAL_LAG_S))
        free = (errors < 0) & (most - least < tolerance / 2)  # No grasp stops fingers opening.
    found = []
    for span in spans(astray, rows.count(LEAST_STUCK_S)):
        is_lasting = astray[span].sum() >= rows.count(_LEAST_ASTRAY_S)
        held = next((s for s in still if s.start <= span.start and span.stop <= s.stop + 1), None)
        held = held if held and np.ptp(rows.targets[held]) > tolerance else None
        is_sure = leapt[span.start : span.stop + 1].any() or (astray & free)[span].any()
        # Simulated fingers give a little, whatever keeps them from opening.
        is_sure |= bool(held) and senses_contact and errors[span].min() < -tolerance
        if not (is_lasting and is_sure):
            continue
        if held:
            wording = "is stuck {}: its reading never changed while its target moved"
            found.append(rows.finding("joint_stuck", 0, held, wording))
        else:
            size = np.median(np.abs(errors[span][astray[span]]))
            wording = f"is offset {{}}: it reads about {size:.0%} of its travel from its target"
            found.append(rows.finding("joint_offset", 0, span, wording))
    return list(dict.fromkeys(found))
