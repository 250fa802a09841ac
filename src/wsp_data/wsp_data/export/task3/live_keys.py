"""A take in progress, with the keys of Task 3's `status` and `trace_update` messages."""

import time
from pathlib import Path

from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.io.json_text import Json
from wsp_core.records import Command, CommandResult, Telemetry
from wsp_core.takes import TakeInfo
from wsp_data.export.task3 import trace
from wsp_data.export.task3.entries import log_entry, snapshot

_FROM_ENTRY = (
    "command arm active_arm planner execution_mode path_steps gripper_per_step "
    "active_gripper_state eef_delta_type action_14d input_event"
)
_FROM_PLAN = (
    "direction_ok uv_delta translation_frame world_delta world_axis primary_world_delta "
    "off_axis_world_delta primary_px off_axis_px z_delta orientation_delta angle_delta_deg"
)


def file_paths(folder: Path) -> Json:
    """Where the files of a take that is exported to `folder` lie, under Task 3's keys."""
    return {
        "output_dir": str(folder),
        "trace": str(folder / trace.TRACE_FILE),
        "video": str(folder / trace.VIDEO_FILE),
        "raw_video": str(folder / trace.RAW_VIDEO_FILE),
        "first_frame": str(folder / trace.FIRST_FRAME_FILE),
    }


class LiveKeys:
    """Gives the console Task 3's keys. Its paths are where an export would write the files."""

    def __init__(self, output_root: Path) -> None:
        self._root = output_root

    def of_take(self, info: TakeInfo) -> Json:
        """The keys of `status` that hold for the whole take."""
        episode = info.episode
        return {
            "episode_id": episode.episode_id,
            "frame_id": info.frame_id,
            "task": episode.task,
            "source_episode_index": episode.index,
            "instruction": episode.instruction,
            "renderer": info.renderer,
            "show_overlay": info.settings.show_video_overlay,
            **file_paths(self._root / info.take_id),
            **trace.reference_keys(info),
            **trace.settings_keys(info),
        }

    def of_telemetry(self, telemetry: Telemetry, info: TakeInfo, command: Command | None) -> Json:
        """The `telemetry` object. `command` is the one that ran last."""
        return snapshot(telemetry, info, command)

    def of_result(self, result: CommandResult, info: TakeInfo) -> Json:
        """The keys of the `trace_update` that follows a command that ran."""
        entry = log_entry(result, info)
        plan = (entry.get("controller_eval") or {}).get("selected", {})
        return {
            "step": result.index,
            "manifest": str(self._root / info.take_id / trace.TRACE_FILE),
            "telemetry": entry["telemetry_after"],
            **{key: entry.get(key) for key in _FROM_ENTRY.split()},
            **{key: plan.get(key) for key in _FROM_PLAN.split()},
            "server_timing": {
                "total_ms": round((time.time() - result.received_unix_s) * 1000, 1),
                "frame_count": entry["path_steps"] // TASK3_FRAME_TICKS,
                # Other processes do these steps in parallel, so they are not timed here.
                **dict.fromkeys(("step_ms", "jpeg_encode_ms", "socket_send_ms")),
            },
        }
