"""Builds evidence straight from a `CommandResult`, for live verdicts and for bags."""

import math
from collections.abc import Sequence

from wsp_core.clock import TICK_S
from wsp_core.control.commands import COMMANDS
from wsp_core.geometry import rotations
from wsp_core.records import CommandResult, Contact, Travel
from wsp_core.validation import evidence
from wsp_core.validation.evidence import (
    ArmWindow,
    BadEvidence,
    Change,
    ContactEvidence,
    LoggedCommand,
    StepEvidence,
    WindowEvidence,
    numbers,
)


def logged_command(result: CommandResult) -> LoggedCommand:
    """The evidence of a command that ran. A number that is not finite makes it `BadEvidence`."""
    found: StepEvidence | WindowEvidence | BadEvidence
    try:
        found = evidence.checked_window(window_of(result)) if result.is_window else _step(result)
    except BadEvidence as error:
        found = error
    command = result.command
    return LoggedCommand(command.name, result.index, command.sender, command.sequence, found)


def screen_world_axis(result: CommandResult) -> list[float]:
    """The unit vector, in the world frame, along which a move on the screen was sent."""
    start = result.before.arm(result.command.arm).tool_pose
    shift_m = rotations.subtract(result.planned_tool_pose.xyz_m, start.xyz_m)
    return [value / (math.hypot(*shift_m) or 1) for value in shift_m]


def window_of(result: CommandResult) -> WindowEvidence:
    """A window of continuous motion as it was recorded, before its numbers are checked."""
    duration_s = round((result.after.tick - result.before.tick) * TICK_S, 3)
    arms = [_arm_window(travel, result) for travel in result.travels]
    return WindowEvidence(duration_s, result.wall_s, result.lag_s, result.contacts_known, arms)


def _arm_window(travel: Travel, result: CommandResult) -> ArmWindow:
    before, after = result.before.arm(travel.arm), result.after.arm(travel.arm)
    gripper = [before.gripper_target, after.gripper_target, after.gripper_opening]
    return ArmWindow(
        arm=travel.arm,
        requested_shift_m=list(travel.requested_shift_m),
        requested_turn_rad=list(travel.requested_turn_rad),
        sent_before=travel.sent_before.as_list(),
        sent_after=travel.sent_after.as_list(),
        measured_before=before.tool_pose.as_list(),
        measured_after=after.tool_pose.as_list(),
        gripper_before_after_measured=gripper,
        gripper_stops=list(after.gripper_stops),
        path_sent_measured_m=[travel.sent_path_m, travel.measured_path_m],
        peak_speeds=[travel.peak_m_s, travel.peak_rad_s, travel.peak_gripper_per_s],
        guards=list(travel.guards),
        contacts=_contacts(travel.contacts),
    )


def _contacts(contacts: Sequence[Contact]) -> list[ContactEvidence]:
    return [
        ContactEvidence(c.other, c.point_m, c.force_n, c.opening_force_n, c.on_finger, c.grip)
        for c in contacts
    ]


def _step(result: CommandResult) -> StepEvidence:
    def targets(arm: str) -> Change:
        before, after = result.before.arm(arm), result.after.arm(arm)
        return evidence.checked_joints(before.action, after.action, arm)

    def measured(arm: str) -> Change:
        before, after = result.before.arm(arm), result.after.arm(arm)
        return evidence.checked_joints(before.measured, after.measured, arm, "measured.")

    command, motion = result.command, COMMANDS[result.command.name]
    idle_arm, step = evidence.other_arm(command.arm), evidence.checked_step(result.step)
    before, after = result.before.arm(command.arm), result.after.arm(command.arm)
    tool_pose = tool_uv_px = axis = None
    if result.on_screen:
        tool_uv_px = evidence.checked_pixels(before.tool_uv_px, after.tool_uv_px)
        numbers([command.scale], "scale")
        axis = numbers(screen_world_axis(result), "screen_world_axis")
    if motion.family != "gripper":
        tool_pose = evidence.checked_poses(before.tool_pose.as_list(), after.tool_pose.as_list())
    has_idle = len(result.before.arms) > 1
    return StepEvidence(
        command=command.name,
        motion=motion,
        arm=command.arm,
        idle_arm=idle_arm,
        step=step,
        scale=command.scale,
        targets=targets(command.arm),
        idle_targets=targets(idle_arm) if has_idle else None,
        measured=measured(command.arm),
        idle_measured=measured(idle_arm) if has_idle else None,
        tool_pose=tool_pose,
        tool_uv_px=tool_uv_px,
        screen_world_axis=axis,
        gripper_stops=numbers(before.gripper_stops, "gripper_stops"),
        contacts=evidence.checked_contacts(_contacts(result.contacts)),
        contacts_known=result.contacts_known,
        cut_short_by=result.cut_short_by,
    )
