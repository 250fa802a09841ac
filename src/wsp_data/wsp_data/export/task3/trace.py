"""A recorded take as `teleoperation_trace.json`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS, TICK_S
from wsp_core.control.planner import gripper_ticks
from wsp_core.episodes import SETTLE_TICKS
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.records import CommandResult, Telemetry
from wsp_core.robot import Robot
from wsp_core.takes import TakeInfo, TakeStatus, status_of
from wsp_data.bags.sequences import Mapped, SpillingList
from wsp_data.bags.take import RecordedTake
from wsp_data.export.privacy import shareable_settings, shareable_video
from wsp_data.export.task3.entries import input_event, log_entry, snapshot, tcp_poses
from wsp_data.sensors.take import check_sensors

TASK3_FORMAT_VERSION = 1

VIDEO_FILE = "teleoperation.mp4"
RAW_VIDEO_FILE = "teleoperation_raw.mp4"
FIRST_FRAME_FILE = "first_frame.png"
TRACE_FILE = "teleoperation_trace.json"
REPORT_FILE = "task3_trace_validation.json"
ROW_FILE = "dataset_row.json"

_ALIGNMENT_TOLERANCE = 0.01


def masks_name(take_id: str) -> str:
    """The name of the file, beside a take's folder, that holds its masks of the robot."""
    return f"{take_id}.masks.npz"


def read_trace(path: Path) -> Json:
    """From a take's folder or the file itself. Raises `WspError` if it is not a JSON object."""
    return read_json_object(path / TRACE_FILE if path.is_dir() else path, "a Task 3 trace")


def status_of_trace(trace: Json, *, valid: bool) -> TakeStatus:
    """The status of a trace's take, given its report's verdict."""
    return status_of(str(trace.get("recording_state") or "finished"), valid=valid)


def origin_of(trace: Json) -> str:
    """As `TakeInfo.origin`. A trace from before it was stored has the same facts."""
    if trace.get("backend") != "robot":
        return "simulator"
    versions = trace.get("versions")
    return "mock" if isinstance(versions, dict) and versions.get("robot") == "mock" else "robot"


def build_trace(take: RecordedTake) -> Json:
    """The take's whole trace, with an entry in `command_log` for each command that ran."""
    trace = spilled_trace(take)
    return trace | {key: list(trace[key]) for key in ("frame_actions", "command_log")}


def spilled_trace(take: RecordedTake) -> Json:
    """The same in little memory, for `json_pieces`: its longest values are not plain lists."""
    log = SpillingList(log_entry(result, take.info) for result in take.executed)
    return trace_header(take) | {"command_log": log}


def trace_header(take: RecordedTake) -> Json:
    """The take's trace with `command_log` left empty."""
    info, tally, executed = take.info, take.tally, take.executed
    episode, camera = info.episode, info.robot.cameras[0]
    start = take.first_telemetry or (take.results[0].before if take.results else None)
    initial = {arm.name: arm.action for arm in start.arms} if start else {}
    moved = [_arms_moved(result) for result in executed]
    arms = [arm for names in moved for arm in names]
    refused = [result for result in take.results if result.refusal]
    refused_numbers = {result.number for result in refused}
    frame_ticks = range(0, take.last_tick + 1, TASK3_FRAME_TICKS)
    times_s, wall_s = frame_times_s(len(frame_ticks)), sum(result.wall_s for result in executed)
    size = f"{camera.width_px}x{camera.height_px}"
    last = executed[-1] if executed else None
    human = tally.source_type == "human_teleoperation"
    return {
        "format_version": TASK3_FORMAT_VERSION,
        "take_id": info.take_id,
        "task_id": "task3",
        "source_type": tally.source_type,
        "sample_type": "operator_console_user_teleop" if human else "scripted_teleop",
        "type": f"robotwin_simulator_{'bimanual' if 'right' in arms else 'left'}_controls_replay",
        "backend": info.backend,
        "origin": info.origin,
        "renderer": info.renderer,
        "versions": info.versions,
        **info.model_dump(mode="json", include={"policy", "fork"}, exclude_none=True),
        "operator_name": tally.operator_name,
        "task_success": tally.success,
        "episode_id": episode.episode_id,
        "task": episode.task,
        "instruction": episode.instruction,
        "task_config": episode.config,
        "source_episode_index": episode.index,
        "seed": episode.seed,
        "frame_id": info.frame_id,
        "raw_action_index": info.start_row,
        **reference_keys(info),
        "reference_video": shareable_video(episode.video),
        "commands": [
            command.name
            for number, command in enumerate(take.commands, start=1)
            if number not in refused_numbers
        ],
        "command_arms": ["+".join(names) for names in moved],
        "action_names": info.robot.joint_names,
        "action_14d": [result.after.action for result in executed],
        "arms_used": sorted(set(arms)),
        **settings_keys(info),
        "fixed_delta_source": shareable_settings(info.settings)["fixed_delta_source"] or None,
        **{f"initial_{arm}_action": action for arm, action in initial.items()},
        "right_locked_action": None if "right" in arms else _lock(take, initial.get("right")),
        "video": VIDEO_FILE,
        "raw_video": RAW_VIDEO_FILE,
        "first_frame": FIRST_FRAME_FILE,
        "frames": len(frame_ticks),
        "raw_frames": len(frame_ticks),
        "size": size,
        "raw_size": size,
        "frame_timestamps_sec": times_s,
        "frame_actions": Mapped(partial(_action_at, take), frame_ticks),
        **({"frame_ages_sec": take.frame_ages_s(camera.name, times_s)} if info.on_hardware else {}),
        "real_time_factor": take.last_tick * TICK_S / wall_s if wall_s else None,
        "reset_state": _reset_state(info, start) if start else None,
        "telemetry": snapshot(last.after, info, last.command) if last else None,
        "command_log": [],
        "refused_commands": [
            {"number": r.number, "reason": r.refusal, "input_event": input_event(r)}
            for r in refused
        ],
        "undos": take.undos,
        "recording_state": take.end.state if take.end else "unclosed",
        "recording_problems": take.problems(),
        "recording_warnings": take.warnings(),
        "sensor_checks": check_sensors(take).as_json(),
        "elapsed_sec": _ended_unix_s(take) - info.started_unix_s,
    }


def reference_keys(info: TakeInfo) -> Json:
    """The keys that name the reference episode's video, and where in it the take starts."""
    episode = info.episode
    return {
        "reference_video": episode.video,
        "reference_scripted": episode.scripted,
        "reference_fps": episode.video_fps,
        "reference_start_frame": info.start_row,
        "reference_start_time_sec": round(info.start_row / episode.video_fps, 4),
    }


def settings_keys(info: TakeInfo) -> Json:
    """The take's settings under Task 3's names."""
    settings = info.settings
    return {
        "operator_control_mode": "eef_6d",
        **settings.model_dump(),
        "fixed_delta_source": settings.fixed_delta_source or None,
        "fixed_delta_commands": sorted(settings.fixed_deltas_rad),
        "physics_step_sec": TICK_S,
        "gripper_interpolation_steps": gripper_ticks(settings.gripper_step),
        "hold_frames": 0,
        "record_every_path_step": TASK3_FRAME_TICKS,
        "fps": float(TASK3_FPS),
    }


def frame_times_s(frames: int) -> list[float]:
    """The time of each frame of a video at Task 3's rate, from 0."""
    return [frame / TASK3_FPS for frame in range(frames)]


def _action_at(take: RecordedTake, tick: int) -> list[float] | None:
    return list(take.frame_actions[tick]) if tick in take.frame_actions else None


def _lock(take: RecordedTake, action: list[float] | None) -> list[float] | None:
    """None if a real robot's right arm got new targets, as it does whenever it is disarmed."""
    if action and take.info.on_hardware:
        return action if all(r.after.arm("right").action == action for r in take.executed) else None
    return action


def _arms_moved(result: CommandResult) -> list[str]:
    if not result.is_window:
        return [result.command.arm]
    return [a.name for a in result.after.arms if a.action != result.before.arm(a.name).action]


def _ended_unix_s(take: RecordedTake) -> float:
    if take.end is not None:
        return take.end.ended_unix_s
    return take.results[-1].received_unix_s if take.results else take.info.started_unix_s


def _reset_state(info: TakeInfo, start: Telemetry) -> Json:
    measured = [value for arm in start.arms for value in arm.measured]
    state = {
        "event": "reset",
        "task": info.episode.task,
        "episode": info.episode.index,
        "seed": info.episode.seed,
        "action": start.action,
        **tcp_poses(start),
        "prefix_start_action": list(info.prefix_actions[0]),
        "prefix_replay": {
            "enabled": info.start_row > 0,
            "raw_action_index": info.start_row,
            "replayed_actions": info.start_row,
            "steps_per_action": info.settings.prefix_replay_steps_per_action,
        },
        "initial_alignment": _alignment(info.robot, start.action, measured),
    }
    if info.start_row > 0:
        first = (info.prefix_actions[0], info.first_row_measured)
        state["pre_prefix_alignment"] = _alignment(info.robot, *first)
    return state


def _alignment(robot: Robot, action: Sequence[float], measured: Sequence[float]) -> Json:
    errors = [abs(a - b) for a, b in zip(action, measured, strict=True)]
    alignment: Json = {}
    for arm in robot.arms:
        joints = robot.joint_slice(arm)
        values = {
            "arm_max_abs_error": max(errors[joints]),
            "gripper_qpos_max_abs_error": errors[joints.stop],
            "gripper_drive_max_abs_error": 0.0,  # The action is the drive target itself.
            "gripper_target": action[joints.stop],
            "gripper_qpos": [measured[joints.stop]],
            "gripper_drive": [action[joints.stop]],
        }
        alignment |= {f"{arm.name}_{key}": value for key, value in values.items()}
    # Fingers that hold something stay short of their target, so they do not count.
    worst = max(max(errors[robot.joint_slice(arm)]) for arm in robot.arms)
    return alignment | {
        "max_abs_error": worst,
        "settle_steps": SETTLE_TICKS,
        "tolerance": _ALIGNMENT_TOLERANCE,
        "settled": worst <= _ALIGNMENT_TOLERANCE,
    }
