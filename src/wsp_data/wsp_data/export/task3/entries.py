"""One command as an entry of a Task 3 command log."""

import math
from typing import Any

from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.control.commands import COMMANDS, CONTINUOUS, SCREEN_AXES
from wsp_core.geometry import rotations
from wsp_core.records import ArmState, Command, CommandResult, Telemetry
from wsp_core.takes import TakeInfo
from wsp_data.export.task3.windows import window_evidence

Json = dict[str, Any]

_DELTA_TYPES = {
    "planar": "table_translation",
    "vertical": "translation",
    "rotation": "rotation",
    "gripper": "gripper",
}
_COPIED_FROM_PLAN = (
    "orientation_axis",
    "orientation_axis_world",
    "orientation_delta",
    "primary_rad",
    "angle_delta_deg",
    "translation_frame",
    "world_delta",
    "world_axis",
    "primary_world_delta",
    "off_axis_world_delta",
)


def evidence_entry(result: CommandResult) -> Json:
    """The keys that the validator reads."""
    if result.travels:
        return {"index": result.index, "command": CONTINUOUS, "window": window_evidence(result)}
    command, family = result.command, COMMANDS[result.command.name].family
    states = {
        f"{when}_{arm.name}": arm
        for when, telemetry in (("before", result.before), ("after", result.after))
        for arm in telemetry.arms
    }
    projections = {
        "before_projection": _projection(result.before.arm(command.arm)),
        "after_projection": _projection(result.after.arm(command.arm)),
    }
    entry = {
        "index": result.index,
        "command": command.name,
        "arm": command.arm,
        "scale": command.scale,
        "requested_step": result.step,
        "translation_frame": "world_table" if family == "planar" and not result.on_screen else None,
        "input_event": input_event(command, result),
        **{key: arm.action for key, arm in states.items()},
        "measured": {key: arm.measured for key, arm in states.items()},
        "controller_eval": None if family == "gripper" else projections,
        "gripper_stops": list(result.before.arm(command.arm).gripper_stops),
        "contacts": [contact.model_dump() for contact in result.contacts],
        "contacts_known": result.contacts_known,
        "arm_count": len(result.before.arms),
    }
    if result.on_screen:
        start = result.before.arm(command.arm).tool_pose
        shift_m = rotations.subtract(result.planned_tool_pose.xyz_m, start.xyz_m)
        entry["screen_world_axis"] = [value / (math.hypot(*shift_m) or 1) for value in shift_m]
    return entry


def log_entry(result: CommandResult, info: TakeInfo) -> Json:
    """The whole entry."""
    entry = evidence_entry(result)
    if result.travels:
        return entry | _window_entry(result, info)
    name, family = result.command.arm, COMMANDS[result.command.name].family
    before, after = result.before, result.after
    changes = {
        arm.name: [b - a for a, b in zip(arm.action, after.arm(arm.name).action, strict=True)]
        for arm in before.arms
    }
    idle = next((other for other in changes if other != name), None)
    ticks = after.tick - before.tick
    plan = {} if family == "gripper" else _plan(result, info)
    if plan:
        entry["controller_eval"]["selected"] = plan
    return {
        **{key: plan.get(key) for key in _COPIED_FROM_PLAN},
        **entry,
        "active_arm": name,
        "inactive_arm": idle,
        "control_mode": "eef_6d",
        "eef_delta_type": _delta_type(result),
        "before_action": before.action,
        "after_action": after.action,
        "action_14d": after.action,
        "q_delta": [value for change in changes.values() for value in change],
        **{f"{arm.name}_action": arm.action for arm in after.arms},
        **{f"{arm}_changed": any(change) for arm, change in changes.items()},
        "active_changed": any(changes[name]),
        "inactive_max_abs_error": max(map(abs, changes[idle])) if idle else 0.0,
        "planner": _planner(family, info),
        "execution_mode": info.settings.runtime_execution_mode,
        "path_steps": ticks,
        "plan_scale": None,
        "plan_error": None,
        "start_frame": before.tick // TASK3_FRAME_TICKS,
        "end_frame": after.tick // TASK3_FRAME_TICKS,
        **{f"{arm.name}_tcp_pose": arm.tool_pose.as_list() for arm in after.arms},
        "active_tcp_pose": after.arm(name).tool_pose.as_list(),
        "active_gripper_state": gripper_state(after.arm(name)),
        "gripper_per_step": changes[name][-1] / ticks if family == "gripper" else None,
        "telemetry_after": snapshot(after, info, result.command),
    }


def _window_entry(result: CommandResult, info: TakeInfo) -> Json:
    before, after = result.before, result.after
    return {
        "input_event": {"source": result.command.source, "human": result.human},
        "before_action": before.action,
        "after_action": after.action,
        "action_14d": after.action,
        "planner": "continuous_servo",
        "path_steps": after.tick - before.tick,
        "start_frame": before.tick // TASK3_FRAME_TICKS,
        "end_frame": after.tick // TASK3_FRAME_TICKS,
        **{f"{arm.name}_tcp_pose": arm.tool_pose.as_list() for arm in after.arms},
        "telemetry_after": snapshot(after, info, None),
    }


def _delta_type(result: CommandResult) -> str:
    return "translation" if result.on_screen else _DELTA_TYPES[COMMANDS[result.command.name].family]


def _planner(family: str, info: TakeInfo) -> str:
    if family == "gripper":
        return "gripper_ramp"
    fixed = info.settings.control_mode == "fixed_delta" and family != "rotation"
    return "fixed_delta_joint_servo" if fixed else "straight_line_ik"


def input_event(command: Command, result: CommandResult) -> Json:
    event = {
        "source": command.source or "unknown",
        "message_type": "keydown" if command.key_code else "command",
        "arm": command.arm,
        "active_arm": command.arm,
        "command": command.name,
        "client_time_ms": command.client_time_ms or None,
        "server_time": result.received_unix_s,
        "human": result.human,
        "sender": command.sender,
        "sequence": command.sequence,
    }
    if command.key_code:
        event |= {"code": command.key_code, "key": _key_of(command.key_code)}
    return event


def _key_of(code: str) -> str:
    return code.removeprefix("Key").lower() if code.startswith("Key") else code


def _projection(arm: ArmState) -> Json:
    return {
        "uv": list(arm.tool_uv_px),
        "depth": arm.tool_depth_m,
        "tcp_pose": arm.tool_pose.as_list(),
    }


def _plan(result: CommandResult, info: TakeInfo) -> Json:
    """Task 3's `selected`: the prediction. Our validator reads none of its figures."""
    motion = COMMANDS[result.command.name]
    before, after = (t.arm(result.command.arm) for t in (result.before, result.after))
    start, goal = before.tool_pose, result.planned_tool_pose
    in_view_m = result.before.cameras[0].optical_pose.to_local(goal.xyz_m)
    uv_px = info.robot.cameras[0].project(in_view_m)
    q_delta = [
        b - a for a, b in zip(before.joint_targets_rad, after.joint_targets_rad, strict=True)
    ]
    shift_m = rotations.subtract(goal.xyz_m, start.xyz_m)
    plan: Json = {
        "q_delta": q_delta,
        "target_qpos": list(after.joint_targets_rad),
        "q_delta_norm": math.hypot(*q_delta),
        "projection": {"uv": list(uv_px), "depth": in_view_m[2], "tcp_pose": goal.as_list()},
        "eef_delta_type": _delta_type(result),
    }
    if motion.family == "rotation":
        axis = rotations.rotate(start.quat_wxyz, motion.axis)
        turn_rad = rotations.turn_between(start.quat_wxyz, goal.quat_wxyz)
        primary, off_axis = rotations.split_along(turn_rad, axis)
        plan |= {
            "orientation_axis": result.command.name.partition("_")[0],
            "orientation_sign": int(sum(motion.axis)),
            "orientation_axis_world": list(axis),
            "orientation_delta": list(turn_rad),
            "target_angle_rad": result.step,
            "primary_rad": primary,
            "off_axis_rad": off_axis,
            "angle_delta_deg": math.degrees(primary),
            "xyz_drift": math.hypot(*shift_m),
        }
    else:
        primary, off_axis = rotations.split_along(shift_m, motion.axis)
        plan |= {
            "z_delta": shift_m[2],
            "xy_delta": math.hypot(*shift_m[:2]),
            "uv_delta": [b - a for a, b in zip(before.tool_uv_px, uv_px, strict=True)],
        }
    if result.on_screen:
        delta_px = (*plan["uv_delta"], 0.0)
        primary, off_axis = rotations.split_along(delta_px, SCREEN_AXES[result.command.name])
        plan |= {
            "primary_px": primary,
            "off_axis_px": off_axis,
            "magnitude_px": math.hypot(*delta_px),
            "z_drift": abs(shift_m[2]),
        }
    elif motion.family == "planar":
        plan |= {
            "translation_frame": "world_table",
            "world_axis": [float(value) for value in motion.axis],
            "target_world_delta": list(rotations.scaled(motion.axis, result.step)),
            "world_delta": list(shift_m),
            "primary_world_delta": primary,
            "off_axis_world_delta": off_axis,
        }
    return plan | {"direction_ok": primary > 0}


def gripper_state(arm: ArmState) -> Json:
    return {
        "target": arm.gripper_target,
        "qpos": [arm.gripper_opening],
        "drive_target": [arm.gripper_target],
        "qpos_mean": arm.gripper_opening,
        "drive_target_mean": arm.gripper_target,
    }


def _rounded(values: tuple[float, ...], digits: int = 4) -> list[float]:
    return [round(value, digits) for value in values]


def snapshot(telemetry: Telemetry, info: TakeInfo, command: Command | None) -> Json:
    """Task 3's telemetry object."""
    return {
        "task": info.episode.task,
        "episode_id": info.episode.episode_id,
        "frame_id": info.frame_id,
        "raw_action_index": info.start_row,
        "active_arm": command.arm if command else telemetry.arms[0].name,
        "active_command": f"{command.arm} {command.name}" if command else None,
        "success": telemetry.outcome,
        "robot": {
            arm.name: {
                "tcp_xyz": _rounded(arm.tool_pose.xyz_m),
                "tcp_quat": _rounded(arm.tool_pose.quat_wxyz),
                "screen_uv": _rounded(arm.tool_uv_px, 2),
                "depth": round(arm.tool_depth_m, 4),
                "qpos": _rounded(arm.joint_positions_rad),
                "gripper": round(arm.gripper_target, 4),
                "gripper_runtime": gripper_state(arm),
            }
            for arm in telemetry.arms
        },
        "objects": [
            {
                "role": item.role,
                "name": item.name,
                "xyz": _rounded(item.pose.xyz_m),
                "quat": _rounded(item.pose.quat_wxyz),
                **({"qpos": _rounded(item.joint_positions)} if item.joint_positions else {}),
            }
            for item in telemetry.objects
        ],
    }
