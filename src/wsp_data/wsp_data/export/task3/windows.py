"""A window of continuous motion, as the validator reads it in a trace."""

from typing import Any

from wsp_core.clock import TICK_S
from wsp_core.records import CommandResult, Travel


def window_evidence(result: CommandResult) -> dict[str, Any]:
    return {
        "duration_sec": round((result.after.tick - result.before.tick) * TICK_S, 3),
        "wall_sec": result.wall_s,
        "lag_sec": result.lag_s,
        "contacts_known": result.contacts_known,
        "arms": [_arm(travel, result) for travel in result.travels],
    }


def _arm(travel: Travel, result: CommandResult) -> dict[str, Any]:
    before, after = result.before.arm(travel.arm), result.after.arm(travel.arm)
    return {
        "arm": travel.arm,
        "requested_shift_m": list(travel.requested_shift_m),
        "requested_turn_rad": list(travel.requested_turn_rad),
        "sent_before": travel.sent_before.as_list(),
        "sent_after": travel.sent_after.as_list(),
        "measured_before": before.tool_pose.as_list(),
        "measured_after": after.tool_pose.as_list(),
        "gripper_before_after_measured": [
            before.gripper_target,
            after.gripper_target,
            after.gripper_opening,
        ],
        "gripper_stops": list(after.gripper_stops),
        "path_sent_measured_m": [travel.sent_path_m, travel.measured_path_m],
        "peak_speeds": [travel.peak_m_s, travel.peak_rad_s, travel.peak_gripper_per_s],
        "guards": list(travel.guards),
        "contacts": [contact.model_dump() for contact in travel.contacts],
    }


def arms_moved(result: CommandResult) -> list[str]:
    if not result.travels:
        return [result.command.arm]
    return [
        arm.name for arm in result.after.arms if arm.action != result.before.arm(arm.name).action
    ]
