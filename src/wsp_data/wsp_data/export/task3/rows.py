"""`dataset_row.json`, and the evaluator's `references.jsonl`."""

import json
from collections.abc import Collection
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import write_whole
from wsp_core.io.json_text import Json, read_json_object
from wsp_data.export.task3.trace import REPORT_FILE, ROW_FILE, TRACE_FILE, frame_times_s

REFERENCES_FILE = "references.jsonl"

_ROW_KEYS = (
    "format_version task_id source_type task episode_id instruction reference_video first_frame"
)
_METADATA_KEYS = (
    "sample_type frame_id raw_action_index reference_video reference_fps reference_start_frame "
    "reference_start_time_sec control_mode screen_step_px prefix_replay_steps_per_action "
    "gripper_step gripper_interpolation_steps runtime_execution_mode commands command_arms "
    "arms_used operator_control_mode frames raw_frames "
    "fps take_id backend seed operator_name task_success undos status origin"
)
_REFERENCE_METADATA_KEYS = "backend seed frame_id operator_name task_success runtime_execution_mode"
_NEWER_METADATA_KEYS = ("interface_label", "status", "origin")  # Earlier exports lack them.


def dataset_row(trace: Json, audit: Json, *, valid: bool) -> Json:
    """The take's `dataset_row.json`, before its evidence is added."""
    return {
        **{key: trace[key] for key in _ROW_KEYS.split()},
        "episode": trace["source_episode_index"],
        "output_video": trace["video"],
        "output_raw_video": trace["raw_video"],
        "output_trace": TRACE_FILE,
        "metadata": {
            "type": "worldsimprobe_task3_operator_sample_v1",
            "command_count": len(trace["command_log"]),
            "eval_json": REPORT_FILE,
            "trace_contract_pass": int(valid),
            "interface_label": audit["label"],
            "interface_audit": audit,
            **{key: trace[key] for key in _METADATA_KEYS.split()},
        },
    }


def _reference_row(folder_name: str, row: Json) -> Json:
    """The ground truth is the take's own raw video. Without frame times, 5 fps is assumed."""
    metadata = row["metadata"]
    return {
        "format_version": row["format_version"],
        "sample_id": folder_name,
        **{
            key: row[key] for key in ("task_id", "source_type", "task", "episode_id", "instruction")
        },
        "reference_video": f"{folder_name}/{row['output_raw_video']}",
        "first_frame": f"{folder_name}/{row['first_frame']}",
        "output_trace": f"{folder_name}/{row['output_trace']}",
        "video_fps": metadata["fps"],
        "canonical_eval_timestamps_sec": frame_times_s(metadata["raw_frames"]),
        "metadata": {key: metadata[key] for key in _REFERENCE_METADATA_KEYS.split()}
        | {key: metadata.get(key) for key in _NEWER_METADATA_KEYS},
    }


def write_references(root: Path, without: Collection[str] = ()) -> Path:
    """A row for each valid take in the folder, but for those names. Others' rows are kept."""
    path = root / REFERENCES_FILE
    old_lines = path.read_text("utf-8-sig", "replace").split("\n") if path.is_file() else []
    lines = [line for line in old_lines if line.strip() and not _is_ours(line)]
    for row_file in sorted(root.glob(f"[!.]*/{ROW_FILE}")):
        if row_file.parent.name in without:
            continue
        try:
            row = read_json_object(row_file, "a dataset row")
            if "format_version" in row and row["metadata"]["trace_contract_pass"]:
                lines.append(json.dumps(_reference_row(row_file.parent.name, row)))
        except (WspError, KeyError, TypeError):
            continue  # A damaged take is not a valid one.
    write_whole(path, "".join(f"{line}\n" for line in lines))
    return path


def exported_takes(path: Path, file: str = ROW_FILE) -> list[Path]:
    """The take folders that hold this file: the path itself, and those inside it."""
    return [found.parent for found in (*path.glob(file), *sorted(path.glob(f"[!.]*/{file}")))]


def _is_ours(line: str) -> bool:
    try:
        row = json.loads(line)
    except ValueError:
        return False
    return isinstance(row, dict) and "format_version" in row and "output_trace" in row
