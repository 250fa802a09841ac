"""Checks a recorded take's joints."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from wsp_core import topics
from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS, TICK_S
from wsp_core.records import Contact
from wsp_core.robot import Arm
from wsp_core.safety.interlock import DISARMED, STOPPED
from wsp_core.takes import TakeInfo
from wsp_data.bags.take import RecordedTake
from wsp_data.sensors.joint_copies import gaps
from wsp_data.sensors.joint_grippers import TOLERANCE, check_gripper
from wsp_data.sensors.joint_streams import JointStreams, read_joint_streams
from wsp_data.sensors.joint_tracking import (
    Following,
    JointRows,
    Mask,
    Tracking,
    unmoved,
    without_non_finite,
)
from wsp_data.sensors.report import SensorFinding, SensorReport

_SIMULATED_RAD = 0.01
_REAL_RAD = 0.015
_RECOVERY_S = 0.3  # For an arm to come back to its targets, once nothing holds it.
_SAME_TOOL_M, _SAME_TOOL_RAD = 0.004, 0.012


def following_of(info: TakeInfo) -> Following:
    """How well the take's arms can be expected to follow their targets."""
    limits = info.settings.limits
    if not info.on_hardware:
        return Following(_SIMULATED_RAD, lag_s=limits.lag_s)
    most_rad = limits.max_tracking_error_rad
    return Following(
        _REAL_RAD,
        widest=most_rad / 2,
        sag=most_rad / 4,
        lag_s=limits.lag_s,
        late_s=0.4,
        latest_s=1.5,
        stale_s=limits.stale_state_s,
    )


def check_joints(take: RecordedTake) -> SensorReport:
    """Compares `/joint_states` with the targets, and with every other record of the same motion."""
    robot, duration_s = take.info.robot, round(take.last_tick * TICK_S, 3)

    def unchecked(check: str, message: str) -> SensorReport:
        found = SensorFinding(check, f"/{topics.JOINT_STATES}", 0.0, duration_s, message)
        return SensorReport(not_checked=(found,))

    if (streams := read_joint_streams(take)) is None:
        return unchecked("joint_stuck", "the joints, as some of their samples are missing")
    report = SensorReport()
    for arm in robot.arms:
        report += _check_arm(take, streams, arm)
    if not streams.has_urdf:
        report += unchecked("tool_mismatch", "the tool poses and /tf, as the bag has no URDF")
    return report + streams.copies.report(robot.arms)


def _check_arm(take: RecordedTake, streams: JointStreams, arm: Arm) -> SensorReport:
    at, gripper = take.info.robot.joint_slice(arm), arm.gripper
    names = [joint.name for joint in arm.joints]
    rows, report = without_non_finite(
        JointRows(names, SAMPLE_S, streams.targets[:, at], streams.measured[:, at])
    )
    arm_is_free, fingers_are_free = _free_rows(take, arm, len(rows.targets))
    tracking = Tracking(rows, following_of(take.info))
    found = tracking.check(arm_is_free).failures
    if take.info.on_hardware:
        found = tuple(f for f in found if not _chose_other_joints(streams, arm, rows, f))
    report += SensorReport(found)
    idle = tracking.idle()
    if gripper.present:
        target, reading = (
            (table[:, at.stop, None] - gripper.closed_m) / (gripper.open_m - gripper.closed_m)
            for table in (streams.targets, streams.measured)
        )
        fingers, broken = without_non_finite(JointRows([gripper.joint], SAMPLE_S, target, reading))
        fingers = replace(fingers, targets=fingers.targets.clip(*gripper.stops))
        if take.info.on_hardware:  # Real fingers may rest beyond their configured travel.
            fingers = replace(fingers, measured=fingers.measured.clip(*gripper.stops))
        report += broken + check_gripper(
            fingers, None if take.info.on_hardware else fingers_are_free
        )
        idle += [gripper.joint] if np.ptp(fingers.targets) <= TOLERANCE else []
    failed = {finding.subject for finding in report.failures}
    idle = [name for name in idle if name not in failed]
    whole = f"the {arm.name} arm" if len(idle) == len(names) + gripper.present else ""
    return report + unmoved(idle, round(take.last_tick * TICK_S, 3), whole)


def _free_rows(take: RecordedTake, arm: Arm, count: int) -> tuple[Mask, Mask]:
    """The samples at which nothing can have been holding the arm, and the same for its fingers."""
    of_arm, of_fingers = np.zeros(count, bool), np.zeros(count, bool)
    on_hardware, recovery = take.info.on_hardware, round(_RECOVERY_S / SAMPLE_S)
    contacts: Iterable[Contact] = ()  # A step records only those of the arm that it moves.
    held_until = 0
    for result in take.executed:
        first, last = (state.tick // SAMPLE_TICKS for state in (result.before, result.after))
        if on_hardware:
            guards = (guard for travel in result.travels for guard in travel.guards)
            is_halted = any(guard in (STOPPED, DISARMED) for guard in guards)
            held_until = last + recovery if is_halted else held_until
            of_arm[max(first, held_until) : last + 1] = True
            continue
        if result.is_window:
            contacts = [c for t in result.travels if t.arm == arm.name for c in t.contacts]
        elif result.command.arm == arm.name:
            contacts = result.contacts
        elif any(not contact.grip for contact in result.contacts):
            continue  # The other arm may be pushing this one.
        # Contacts are looked for only now and then, so only a command's end is known to be free.
        if last < count:
            of_arm[last] = all(contact.grip for contact in contacts)
            is_holding = any(s.holding for s in result.after.arms if s.name == arm.name)
            of_fingers[last] = not is_holding and not any(c.on_finger for c in contacts)
    return of_arm, of_fingers


def _chose_other_joints(
    streams: JointStreams,
    arm: Arm,
    rows: JointRows,
    finding: SensorFinding,
) -> bool:
    """Whether the tool is where it was sent all the same, as with a controller that takes twists.

    That takes two joints or more. One wrong reading would put the tool somewhere else.
    """
    first, last = (round(time_s / SAMPLE_S) for time_s in (finding.start_s, finding.end_s))
    for row in np.linspace(first, last, 8).astype(int).tolist():
        found, *sent = (
            streams.copies.tool(arm, dict(zip(rows.names, joints.tolist(), strict=True)))
            for joints in (rows.measured[row], *rows.targets[max(0, row - 15) : row + 1])
        )
        apart = [gaps(found, pose) for pose in sent if found and pose]
        if not any(gap_m <= _SAME_TOOL_M and gap_rad <= _SAME_TOOL_RAD for gap_m, gap_rad in apart):
            return False
    return True
