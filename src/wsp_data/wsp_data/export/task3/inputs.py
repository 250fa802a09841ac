"""Exported takes as a world model's inputs, with nothing in them of the reference videos."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import locked, staged, writable_folder, write_whole
from wsp_core.io.json_text import read_json_object, to_json
from wsp_data.export.task3.rows import exported_takes
from wsp_data.export.task3.trace import FIRST_FRAME_FILE, ROW_FILE, TASK3_FORMAT_VERSION, read_trace

INPUTS_FILE = "inputs.jsonl"
_INPUT_FILE = "input.json"


def export_inputs(paths: Sequence[Path], out: Path) -> list[str]:
    """From take folders, or folders of them. Those that failed validation are left out."""
    folders = []
    for path in paths:
        if not (found := exported_takes(path)):
            raise WspError(f"{path} has no exported take: run wsp export task3 first")
        folders += [folder.resolve() for folder in found]
    if any(out.resolve().is_relative_to(folder.parent) for folder in folders):
        raise WspError(f"{out} is among the reference videos: choose an --out apart from them")
    written = []
    with locked(writable_folder(out, "--out")):
        for folder in folders:
            metadata = read_json_object(folder / ROW_FILE, "a dataset row").get("metadata") or {}
            if metadata.get("trace_contract_pass"):
                if not (out / folder.name).exists():
                    _write_input(folder, out / folder.name)
                written.append(folder.name)
        rows = (
            read_json_object(path, "an input") for path in sorted(out.glob(f"[!.]*/{_INPUT_FILE}"))
        )
        write_whole(out / INPUTS_FILE, "".join(f"{json.dumps(row)}\n" for row in rows))
    return written


def _write_input(folder: Path, target: Path) -> None:
    trace = read_trace(folder)
    row = {
        "format_version": TASK3_FORMAT_VERSION,
        "sample_id": folder.name,
        **{
            key: trace[key]
            for key in ("task_id", "source_type", "instruction", "fps", "action_names")
        },
        "first_frame": f"{folder.name}/{FIRST_FRAME_FILE}",
        "horizon_sec": trace["frame_timestamps_sec"][-1],
        "timestamps_sec": trace["frame_timestamps_sec"],
        "actions": trace["frame_actions"],
    }
    with staged(target) as partial:
        partial.mkdir()
        shutil.copyfile(folder / FIRST_FRAME_FILE, partial / FIRST_FRAME_FILE)
        (partial / _INPUT_FILE).write_text(to_json(row), "utf-8")
