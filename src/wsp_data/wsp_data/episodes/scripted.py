"""Writes a scripted expert's episode."""

import json
from collections.abc import Iterable, Iterator

import h5py
import numpy as np

from wsp_core.io.files import staged, write_whole
from wsp_core.robot import Robot, Vector
from wsp_core.world import RgbImage
from wsp_data.episodes.files import ROW_FPS, EpisodeFiles, write_episode_video
from wsp_data.media.video import encode_jpeg

EPISODE_FORMAT_VERSION = 1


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

    write_episode_video(files.video, kept())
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
