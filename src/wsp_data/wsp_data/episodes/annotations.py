"""Task 3 annotations: an episode's scene, instruction and actions in one JSON file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wsp_core.errors import WspError
from wsp_core.io.files import locked, writable_folder, write_whole
from wsp_core.io.json_text import read_json_object, to_json
from wsp_core.io.text import lower_keys
from wsp_core.robot import Vector
from wsp_data.episodes.hdf5 import check_actions

ANNOTATION_FORMAT_VERSION = 1

_ACTION_KEYS = ("robotwin_action", "action.joint_position", "action")
_FIX = "mend it, or delete it to have it made anew"


@dataclass(frozen=True)
class Annotation:
    """Which scene to build, by task and episode index, and the actions to play in it."""

    task: str
    index: int
    instruction: str
    actions: Vector

    @classmethod
    def of_episode(cls, task: str, index: int, instruction: str, actions: Vector) -> "Annotation":
        """Rounds to the file's precision, so a take is the same whether it was read or made."""
        return cls(task, index, instruction, actions.astype(np.float32).astype(np.float64))


def read_annotation(path: Path, columns: int) -> Annotation:
    """Raises `WspError` if a key is missing, or its actions do not have `columns` columns."""
    document = lower_keys(read_json_object(path, "an annotation, or delete it"))
    task, index = document.get("task"), str(document.get("source_episode_index")).strip()
    if not isinstance(task, str) or not (index.isascii() and index.isdigit() and len(index) < 10):
        raise WspError(f"{path} needs a task and a source_episode_index: {_FIX}")
    rows = next(filter(None, map(document.get, _ACTION_KEYS)), None)
    if rows is None:
        raise WspError(f"{path} has no {_ACTION_KEYS[0]}: {_FIX}")
    texts = document.get("texts")
    instruction = texts[0] if isinstance(texts, list) and texts else texts
    return Annotation(task, int(index), str(instruction or ""), check_actions(rows, columns, path))


def write_annotation(path: Path, annotation: Annotation, video: Path) -> bool:
    """Writes the file unless it exists by now, and returns whether it did."""
    document = {
        "format_version": ANNOTATION_FORMAT_VERSION,
        "episode_id": path.stem,
        "task": annotation.task,
        "source_episode_index": annotation.index,
        "texts": [annotation.instruction],
        "videos": [{"camera": "head_camera", "video_path": str(video)}],
        **dict.fromkeys(_ACTION_KEYS, annotation.actions.tolist()),
    }
    with locked(writable_folder(path.parent, "--annotation-root")):
        if path.exists():
            return False
        try:
            write_whole(path, to_json(document))
        except OSError as error:
            raise WspError(f"cannot write {path} ({error.strerror}): free some space") from error
    return True
