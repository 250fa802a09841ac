"""`wsp inspect` for an episode file."""

from pathlib import Path
from typing import Any

import numpy as np

from wsp_core.errors import WspError
from wsp_data.episodes.files import EpisodeFiles, first_instruction
from wsp_data.episodes.hdf5 import is_swapped, open_episode
from wsp_data.episodes.pace import pace_of
from wsp_data.media.video import decode_jpeg, probe_video


def summarise_episode(path: Path) -> dict[str, Any]:
    """Its counts, cameras and instruction, and `problems` where its files disagree."""
    problems, cameras = [], []
    with open_episode(path) as episode:
        actions = episode.actions()
        for name, jpegs in episode.cameras().items():
            camera: dict[str, Any] = {"name": name, "frames": len(jpegs)}
            if len(jpegs) != len(actions):
                problems.append(f"{name} has {len(jpegs)} frames for {len(actions)} rows")
            try:
                height, width = decode_jpeg(first := bytes(jpegs[0])).shape[:2]
                camera |= {"size": f"{width}x{height}", "red_blue_swapped": is_swapped(first)}
            except (OSError, IndexError, WspError):
                problems.append(f"{name} does not begin with a JPEG")
            cameras.append(camera)
    pace = pace_of(path, is_wsps=episode.scripted)
    summary = {
        "kind": "episode",
        "frames": len(actions),
        "action_columns": actions.shape[1],
        "repeated_rows": int((np.diff(actions, axis=0) == 0).all(axis=1).sum()),
        "nominal_fps": round(float(pace.fps), 3),
        **({"note": pace.assumption} if pace.assumption else {}),
        "scripted": episode.scripted,
        "cameras": cameras,
    }
    files = EpisodeFiles.of_name(path.absolute().parent.parent, path.name)
    if files and path.absolute().parent.name == "data":
        try:
            summary["instruction"] = first_instruction(files.read_instructions())
        except WspError as error:
            problems.append(str(error))
        if video := probe_video(files.video) if files.video.is_file() else None:
            summary |= {"video_frames": video.frames, "video_declared_fps": round(video.fps, 3)}
            if abs(video.frames - len(actions)) > files.newer:  # The newer one drops a last row.
                problems.append(f"the video has {video.frames} frames for {len(actions)} rows")
        elif files.video.exists():
            problems.append(f"{files.video} is unreadable")
    return summary | {"problems": problems}
