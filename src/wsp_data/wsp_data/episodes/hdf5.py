"""Reads an episode's HDF5 file, in either of RoboTwin's layouts."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wsp_core.errors import WspError
from wsp_core.io.copies import refuse_lfs_pointer
from wsp_core.robot import Vector
from wsp_core.world import RgbImage
from wsp_data.media.video import decode_jpeg

_SIDES = ("left", "right")
# Rows are commands in each. In the newer layout `action` is `state` a row later, and it is
# `state` that goes with the pictures.
_ACTION_DATASETS = (
    ["joint_action/vector"],
    [f"joint_action/{side}_{part}" for side in _SIDES for part in ("arm", "gripper")],
    *(
        [f"{group}/{side}_{part}_joint_states" for side in _SIDES for part in ("arm", "ee")]
        for group in ("state", "action")
    ),
)
_NEWER_CAMERAS = {
    "cam_head": "head_camera",
    "cam_left_wrist": "left_camera",
    "cam_right_wrist": "right_camera",
}
_MOST_ROW_VALUES = 64
_MOST_NAMES = 10
_TRUE_COLOUR_MARK = b"XPL-RGB1"


class EpisodeFile:
    """An episode's open HDF5 file. Get one from `open_episode`."""

    def __init__(self, path: Path, file: Any) -> None:
        self.path = path
        self._file = file
        self.scripted = file.attrs.get("source_type") == "scripted"

    def actions(self, columns: int | None = None) -> Vector:
        """One action for each row. Raises `WspError` as `check_actions` does."""
        names = next((n for n in _ACTION_DATASETS if all(part in self._file for part in n)), None)
        if names is None and not self.cameras():
            raise WspError(f"{self.path} is no RoboTwin episode: {self._contents()}")
        if names is None:
            raise WspError(
                f"{self.path} has no joint_action/vector: collect it with data_type qpos on"
            )
        return check_actions(
            np.column_stack([self._file[name][()] for name in names]), columns, self.path
        )

    def _contents(self) -> str:
        """What a file of another kind holds, and what to do with it."""
        data = self._file["data"] if isinstance(self._file.get("data"), h5py.Group) else {}
        demos = [name for name in data if name.startswith("demo_")]
        if demos:
            keys = ", ".join(data[demos[0]])
            held = f"{len(demos)} demonstrations in robomimic's layout, each with {keys}"
        else:
            kind = "ALOHA's layout, with " * ("observations/qpos" in self._file)
            held = kind + (", ".join(islice(self._file, _MOST_NAMES)) or "nothing")
        return f"it holds {held}. Convert it to a LeRobot dataset, or read it with a plug-in"

    def cameras(self) -> dict[str, Any]:
        """Each camera's dataset of JPEGs."""
        return {
            _NEWER_CAMERAS.get(name, name): group[key]
            for parent, key in (("observation", "rgb"), ("vision", "colors"))
            for name, group in self._file.get(parent, {}).items()
            if isinstance(group, h5py.Group) and key in group
        }

    def tables(self) -> dict[str, Any]:
        """Every dataset of numbers that is small for each row, so not depth or point clouds."""
        found = {}

        def visit(name: str, item: Any) -> None:
            is_table = isinstance(item, h5py.Dataset) and item.dtype.kind in "fiub" and item.ndim
            if is_table and 0 < item.size <= _MOST_ROW_VALUES * len(item):
                found[name] = item[()]

        self._file.visititems(visit)
        return found

    def calibration(self, camera: str) -> dict[str, Any]:
        """The camera's matrices at the first row, flattened, as far as the file has them."""
        group = self.cameras()[camera].parent
        keys = {"intrinsic_cv": "intrinsics", "extrinsic_cv": "world_to_camera_at_start"}
        return {ours: group[key][0].ravel().tolist() for key, ours in keys.items() if key in group}

    def frames(self, camera: str) -> Iterator[RgbImage]:
        """The camera's picture for each row, with red and blue the right way round."""
        for row, item in enumerate(self.cameras()[camera]):
            try:
                rgb = decode_jpeg(jpeg := bytes(item))
            except WspError as error:
                raise WspError(
                    f"{self.path} is damaged at frame {row} of {camera}: copy or collect it again"
                ) from error
            yield rgb[..., ::-1] if is_swapped(jpeg) else rgb


def is_swapped(jpeg: bytes) -> bool:
    """RoboTwin exchanges red and blue in its JPEGs, unless a comment in them says otherwise."""
    return _TRUE_COLOUR_MARK not in jpeg[: jpeg.find(b"\xff\xda")]


@contextmanager
def open_episode(path: Path) -> Iterator[EpisodeFile]:
    """Raises `WspError` if the file is missing, or turns out in the block to be damaged."""
    if not path.is_file():
        raise WspError(f"{path} does not exist: check the path")
    refuse_lfs_pointer(path)
    try:
        with h5py.File(path, "r", locking=False) as file:  # Locks fail on shared disks.
            yield EpisodeFile(path, file)
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise WspError(
            f"{path} is truncated or damaged ({error}): copy or collect it again"
        ) from error


def read_actions(path: Path, columns: int | None = None) -> Vector:
    """An episode file's actions, one for each row."""
    with open_episode(path) as episode:
        return episode.actions(columns)


def check_actions(rows: Any, columns: int | None, source: Path) -> Vector:
    """Rows as an array. Raises `WspError` unless they are a finite table, `columns` wide."""
    try:
        actions = np.asarray(rows, dtype=np.float64)
    except (ValueError, TypeError, OverflowError):
        actions = np.empty(0)
    if actions.ndim != 2 or not actions.size:
        raise WspError(f"the actions in {source} are not a table of numbers: make it again")
    if columns is not None and actions.shape[1] != columns:
        raise WspError(
            f"{source} has {actions.shape[1]} action columns, but the embodiment has {columns}: "
            "use the --task-config that the episode was collected with"
        )
    if len(bad := np.flatnonzero(~np.isfinite(actions).all(axis=1))):
        raise WspError(f"row {bad[0]} of the actions in {source} is not finite: make it again")
    return actions
