"""Checks a take folder's videos against its trace."""

import math
from dataclasses import asdict
from pathlib import Path, PureWindowsPath

from wsp_core.io.json_text import Json
from wsp_core.validation.judge import Finding
from wsp_data.export.task3.report import validate_trace
from wsp_data.export.task3.trace import RAW_VIDEO_FILE, TRACE_FILE, VIDEO_FILE
from wsp_data.media.video import probe_video


def validate_folder(folder: Path, trace: Json) -> Json:
    """The trace, and that the videos beside it are the ones it describes."""
    video, failures = _check_video(folder, trace, "video", VIDEO_FILE)
    failures += _check_video(folder, trace, "raw_video", RAW_VIDEO_FILE)[1]
    return validate_trace(trace, failures) | {"trace_path": TRACE_FILE, "video": video}


def _check_video(folder: Path, trace: Json, key: str, usual: str) -> tuple[Json, list[Finding]]:
    # By name alone, as WorldSimProbe's paths are absolute and folders move.
    name = PureWindowsPath(str(trace.get(key) or usual)).name
    facts = probe_video(folder / name) if (folder / name).is_file() else None
    summary = {
        "path": name,
        "exists": (folder / name).is_file(),
        **(asdict(facts) if facts else {}),
    }
    frames, fps = trace.get("frames"), trace.get("fps")
    if facts is None:
        problem = f"{name} is missing or unreadable"
    elif frames is not None and facts.frames != frames:
        problem = f"{name} has {facts.frames} frames, but the trace has {frames}"
    elif isinstance(fps, int | float) and not math.isclose(facts.fps, fps, abs_tol=0.01):
        problem = f"{name} plays at {facts.fps:g} fps, but the trace has {fps:g}"
    else:
        return summary, []
    return summary, [Finding("video", None, problem)]
