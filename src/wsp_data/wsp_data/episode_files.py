"""Original episodes on disk, in RoboTwin's layout."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import h5py
import numpy as np

from wsp_core.clock import EPISODE_ROW_TICKS, TICK_HZ
from wsp_core.errors import WspError
from wsp_core.files import staged, write_whole
from wsp_core.robot import Robot, Vector
from wsp_core.world import RgbImage
from wsp_data.video import encode_jpeg, write_video

ROW_FPS = Fraction(TICK_HZ, EPISODE_ROW_TICKS)
EPISODE_FORMAT_VERSION = 1

_SCRUB_KEYFRAME_EVERY = 8


@dataclass(frozen=True)
class EpisodeFiles:
    folder: Path  # <root>/data/<task>/<config>
    index: int

    @property
    def hdf5(self) -> Path:
        return self.folder / "data" / f"episode{self.index}.hdf5"

    @property
    def video(self) -> Path:
        return self.folder / "video" / f"episode{self.index}.mp4"

    @property
    def instructions(self) -> Path:
        return self.folder / "instructions" / f"episode{self.index}.json"

    def exist(self) -> bool:
        return all(path.is_file() for path in (self.hdf5, self.video, self.instructions))

    def read_actions(self) -> Vector:
        try:
            with h5py.File(self.hdf5, "r") as file:
                return np.asarray(file["joint_action/vector"], dtype=np.float64)
        except (OSError, KeyError) as error:
            raise WspError(
                f"cannot read {self.hdf5} ({error}): delete it to make it anew"
            ) from error


def write_scripted_episode(
    files: EpisodeFiles, robot: Robot, actions: Vector, frames: Iterable[RgbImage], instruction: str
) -> None:
    """`frames` are the first camera's, one for each row. Hold the folder's lock."""
    for path in (files.hdf5, files.video, files.instructions):
        path.parent.mkdir(parents=True, exist_ok=True)
    jpegs: list[bytes] = []

    def kept() -> Iterator[RgbImage]:
        for rgb in frames:
            # RoboTwin's JPEGs have red and blue exchanged, and its readers expect that.
            jpegs.append(encode_jpeg(rgb[..., ::-1], 85))
            yield rgb

    with staged(files.video) as partial:
        write_video(partial, kept(), ROW_FPS, keyframe_every=_SCRUB_KEYFRAME_EVERY)
    write_whole(files.instructions, json.dumps({"seen": [instruction], "unseen": []}))
    with staged(files.hdf5) as partial, h5py.File(partial, "w") as file:
        file.attrs.update(
            wsp_format_version=EPISODE_FORMAT_VERSION, source_type="scripted", fps=float(ROW_FPS)
        )
        file["joint_action/vector"] = actions
        for arm in robot.arms:
            joints = robot.joint_slice(arm)
            file[f"joint_action/{arm.name}_arm"] = actions[:, joints]
            file[f"joint_action/{arm.name}_gripper"] = actions[:, joints.stop]
        camera = robot.cameras[0]
        file[f"observation/{camera.name}/rgb"] = np.array(jpegs)
        intrinsics = np.array(camera.intrinsics, dtype=np.float32).reshape(1, 3, 3)
        file[f"observation/{camera.name}/intrinsic_cv"] = intrinsics.repeat(len(jpegs), axis=0)
