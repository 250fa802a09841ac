"""One command as an entry of a Task 3 command log."""

import math
from collections.abc import Sequence

from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.control.commands import COMMANDS, CONTINUOUS, SCREEN_AXES
from wsp_core.geometry import rotations
from wsp_core.io.json_text import Json
from wsp_core.records import ArmState, Command, CommandResult, Telemetry
from wsp_core.takes import TakeInfo
from wsp_core.validation.results import screen_world_axis, window_of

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


def log_entry(result: CommandResult, info: TakeInfo) -> Json:
    """The entry of a command that ran, or of a window of continuous motion."""
    return _window_entry(result, info) if result.is_window else _step_entry(result, info)


def planner_keys(result: CommandResult, info: TakeInfo) -> Json:
    """An entry's `planner`, and its `path_steps`, which counts physics ticks."""
    if result.is_window:
        planner = "continuous_servo"
    elif (family := COMMANDS[result.command.name].family) == "gripper":
        planner = "gripper_ramp"
    elif info.settings.control_mode == "fixed_delta" and family != "rotation":
        planner = "fixed_delta_joint_servo"
    else:
        planner = "straight_line_ik"
    return {"planner": planner, "path_steps": result.after.tick - result.before.tick}


def tcp_poses(telemetry: Telemetry) -> Json:
    """Each arm's `<arm>_tcp_pose`: `[x, y, z, qw, qx, qy, qz]` in the world frame."""
    return {f"{arm.name}_tcp_pose": arm.tool_pose.as_list() for arm in telemetry.arms}


def _step_entry(result: CommandResult, info: TakeInfo) -> Json:
    command, before, after = result.command, result.before, result.after
    family, start = COMMANDS[command.name].family, before.arm(command.arm)
    end, planned = after.arm(command.arm), planner_keys(result, info)
    states = {
        f"{when}_{arm.name}": arm
        for when, telemetry in (("before", before), ("after", after))
        for arm in telemetry.arms
    }
    changes = {arm.name: _minus(after.arm(arm.name).action, arm.action) for arm in before.arms}
    idle = next((other for other in changes if other != command.arm), None)
    plan = {} if family == "gripper" else _plan(result, info)
    tool = {"before_projection": _projection(start), "after_projection": _projection(end)}
    return {
        **{key: plan.get(key) for key in _COPIED_FROM_PLAN},
        "index": result.index,
        "command": command.name,
        "arm": command.arm,
        "scale": command.scale,
        "requested_step": result.step,
        "input_event": input_event(result),
        **{key: arm.action for key, arm in states.items()},
        "measured": {key: arm.measured for key, arm in states.items()},
        "controller_eval": tool | {"selected": plan} if plan else None,
        "gripper_stops": list(start.gripper_stops),
        "contacts": [contact.model_dump() for contact in result.contacts],
        "contacts_known": result.contacts_known,
        **({"cut_short_by": result.cut_short_by} if result.cut_short_by else {}),
        "arm_count": len(before.arms),
        **({"screen_world_axis": screen_world_axis(result)} if result.on_screen else {}),
        "active_arm": command.arm,
        "inactive_arm": idle,
        "control_mode": "eef_6d",
        "eef_delta_type": _delta_type(result),
        **_actions(result),
        "q_delta": _minus(after.action, before.action),
        **{f"{arm.name}_action": arm.action for arm in after.arms},
        **{f"{arm}_changed": any(change) for arm, change in changes.items()},
        "active_changed": any(changes[command.arm]),
        "inactive_max_abs_error": max(map(abs, changes[idle])) if idle else 0.0,
        "planner": planned["planner"],
        "execution_mode": info.settings.runtime_execution_mode,
        "path_steps": (ticks := planned["path_steps"]),
        "plan_scale": None,
        "plan_error": None,
        **_frames_and_poses(result),
        "active_tcp_pose": end.tool_pose.as_list(),
        "active_gripper_state": _gripper_state(end),
        "gripper_per_step": changes[command.arm][-1] / ticks if family == "gripper" else None,
        "telemetry_after": snapshot(after, info, command),
    }


def _window_entry(result: CommandResult, info: TakeInfo) -> Json:
    window = window_of(result)
    arms = [
        vars(arm) | {"contacts": [contact.model_dump() for contact in travel.contacts]}
        for arm, travel in zip(window.arms, result.travels, strict=True)
    ]
    return {
        "index": result.index,
        "command": CONTINUOUS,
        "window": vars(window) | {"arms": arms},
        "input_event": {"source": result.command.source, "human": result.human},
        **_actions(result),
        **planner_keys(result, info),
        **_frames_and_poses(result),
        "telemetry_after": snapshot(result.after, info, None),
    }


def _actions(result: CommandResult) -> Json:
    before, after = result.before, result.after
    return {
        "before_action": before.action,
        "after_action": after.action,
        "action_14d": after.action,
    }


def _frames_and_poses(result: CommandResult) -> Json:
    start, end = (state.tick // TASK3_FRAME_TICKS for state in (result.before, result.after))
    return {"start_frame": start, "end_frame": end, **tcp_poses(result.after)}


def _minus(after: Sequence[float], before: Sequence[float]) -> list[float]:
    return [b - a for a, b in zip(before, after, strict=True)]


def _delta_type(result: CommandResult) -> str:
    return "translation" if result.on_screen else _DELTA_TYPES[COMMANDS[result.command.name].family]


def input_event(result: CommandResult) -> Json:
    """Who sent a command and when, with the key that was pressed if there was one."""
    command = result.command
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
    """Task 3's `selected`: the motion that was planned. The validator reads none of its figures."""
    motion = COMMANDS[result.command.name]
    before, after = (t.arm(result.command.arm) for t in (result.before, result.after))
    start, goal = before.tool_pose, result.planned_tool_pose
    in_view_m = result.before.cameras[0].optical_pose.to_local(goal.xyz_m)
    uv_px = info.robot.cameras[0].project(in_view_m)
    q_delta = _minus(after.joint_targets_rad, before.joint_targets_rad)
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
            "uv_delta": _minus(uv_px, before.tool_uv_px),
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


def _gripper_state(arm: ArmState) -> Json:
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
    """Task 3's telemetry object, rounded for display. `command` is the one that ran last."""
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
                "gripper_runtime": _gripper_state(arm),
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
