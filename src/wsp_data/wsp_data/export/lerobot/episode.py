"""Writes one episode's table and videos, and returns its evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from PIL import Image

from wsp_core.errors import WspError
from wsp_core.io.files import link_or_copy, sha256, sync
from wsp_core.io.json_text import Json
from wsp_core.io.progress import progress
from wsp_data.export.lerobot import statistics
from wsp_data.export.lerobot.layout import EVIDENCE_FORMAT_VERSION, DatasetPlan
from wsp_data.media.depth import CODES, depth_codes
from wsp_data.media.video import even, write_depth_video, write_video
from wsp_data.sources.episode_data import INTERVENTION, EpisodeData

_LEFT_OUT = "{} is left out, as it is depth, which v2.1 cannot hold: export with --format v3.0"
_GREY = "{} is depth, but this dataset was begun with it as 8-bit grey: use another --out"


@dataclass(frozen=True)
class Video:
    """One camera's file, and how often each level occurs in its red, green and blue, or depth."""

    path: Path
    size_px: list[int]
    histogram: list[list[int]]

    @property
    def is_depth(self) -> bool:
        """Whether it holds depth's codes, which are one channel."""
        return len(self.histogram) == 1


@dataclass(frozen=True)
class Encoded:
    """The slow part of an episode, which does not depend on its place in a dataset."""

    episode: EpisodeData  # Without its cameras.
    videos: dict[str, Video]
    key: str = ""  # By which a later export knows that the dataset has it.
    source: Path = Path()
    cameras: tuple[str, ...] = ()  # Those that were sampled, even if the format left them out.


def encode(folder: Path, episode: EpisodeData, plan: DatasetPlan) -> Encoded:
    """Writes its videos in `folder`. Raises `WspError` if its rows or frames are unfit."""
    widths = (len(episode.state_names), len(episode.action_names))
    if len(episode.action) and (episode.state.shape, episode.action.shape) != tuple(
        (len(episode.action), n) for n in widths
    ):
        raise WspError("its state and action need equal rows and a name for each column: mend it")
    if not len(episode.action):
        raise WspError("it is shorter than one row: record a longer one")
    tables = (episode.action, episode.state, *(values for _, values in episode.extras.values()))
    if not all(np.isfinite(rows.astype(np.float32)).all() for rows in tables):
        raise WspError("it has values that are not finite: leave it out")
    folder.mkdir(parents=True, exist_ok=True)
    depths = () if plan.depth_as_grey else episode.depths
    left_out = depths if plan.version == "v2.1" else ()
    videos = {
        camera: _write_camera(folder / f"{number}.mp4", episode, camera, plan, camera in depths)
        for number, camera in enumerate(episode.cameras)
        if camera not in left_out
    }
    episode = episode.with_warnings(_LEFT_OUT.format(camera) for camera in left_out)
    episode = episode.with_warnings(_GREY.format(c) for c in episode.depths if c not in depths)
    return Encoded(replace(episode, cameras={}, depths={}), videos, cameras=tuple(episode.cameras))


def write_episode(
    root: Path, encoded: Encoded, plan: DatasetPlan, index: int, first_row: int, task_index: int
) -> Json:
    """Writes its table, links its videos beside it, and returns its evidence."""
    episode, videos = encoded.episode, encoded.videos
    rows = np.arange(len(episode.action))
    columns: dict[str, Any] = {
        "action": episode.action.astype(np.float32),
        "observation.state": episode.state.astype(np.float32),
        **{
            key: values.astype(bool if key == INTERVENTION else np.float32)
            for key, (_, values) in episode.extras.items()
        },
        "timestamp": (rows / float(episode.fps)).astype(np.float32),
        "frame_index": rows,
        **numbering(rows, index, first_row, task_index),
    }
    files = [plan.data_file(index), *(plan.video_file(index, camera) for camera in videos)]
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    table = pa.table({key: _column(values) for key, values in columns.items()})
    pq.write_table(table, root / files[0], compression="snappy")
    for video, name in zip(videos.values(), files[1:], strict=True):
        link_or_copy(video.path, root / name)
    for name in files:
        sync(root / name)
    return {
        "format_version": EVIDENCE_FORMAT_VERSION,
        "episode_index": index,
        "frames": len(rows),
        "instruction": episode.instruction,
        "shape": {
            "robot_type": episode.robot_type,
            "action": episode.action_names,
            "observation.state": episode.state_names,
            "further features": {key: names for key, (names, _) in episode.extras.items()},
            "camera sizes": {camera: video.size_px for camera, video in videos.items()},
            "depth cameras": [camera for camera, video in videos.items() if video.is_depth],
        },
        "provenance": episode.provenance,
        "sha256": {name: sha256(root / name) for name in files},
        "stats": {
            k: statistics.of_channels(v.reshape(len(rows), -1).T) for k, v in columns.items()
        },
        "histograms": {camera: video.histogram for camera, video in videos.items()},
    }


def numbering(rows: NDArray[Any], index: int, first_row: int, task_index: int) -> dict[str, Any]:
    """The columns that depend on an episode's place in its dataset."""
    return {
        "episode_index": np.full_like(rows, index),
        "index": rows + first_row,
        "task_index": np.full_like(rows, task_index),
    }


def _column(values: Any) -> Any:
    if values.ndim == 1 or values.shape[1] == 1:
        return pa.array(values.ravel())
    # Parquet's own name for a list's items, so that a table that is written again is the same.
    flat = pa.array(values.ravel())
    kind = pa.list_(pa.field("element", flat.type), values.shape[1])
    return pa.FixedSizeListArray.from_arrays(flat, type=kind)


def _write_camera(
    path: Path, episode: EpisodeData, camera: str, plan: DatasetPlan, is_depth: bool
) -> Video:
    histogram, sizes = np.zeros((1, CODES) if is_depth else (3, 256), np.int64), set()

    def counted(frames: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
        for frame in progress(map(even, frames), len(episode.action), "frame"):
            sizes.add((frame.shape[1], frame.shape[0]))
            if len(sizes) > 1:
                raise WspError(f"{camera} changes size: leave that camera out")
            if is_depth:
                histogram[0] += np.bincount(frame.ravel(), minlength=CODES)
            else:
                histogram[:] += np.reshape(Image.fromarray(frame).histogram(), (3, 256))
            yield frame

    if is_depth:
        codes = counted(map(depth_codes, episode.depths[camera]()))
        count = write_depth_video(path, codes, episode.fps, keyframe_every=plan.keyframe_every)
    else:
        options: Json = plan.model_dump(include={"keyframe_every", "crf", "codec"})
        count = write_video(path, counted(episode.cameras[camera]()), episode.fps, **options)
    if count != len(episode.action):
        raise WspError(f"{camera} has {count} frames for {len(episode.action)} rows: leave it out")
    return Video(path, list(sizes.pop()), histogram.tolist())
