"""Checks that each row of a dataset has a frame of its own, of the declared size."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from wsp_core.robot import Vector
from wsp_data.export.lerobot.faults import Faults
from wsp_data.export.lerobot.reader import StoredDataset, StoredEpisode
from wsp_data.export.lerobot.row_checks import TOLERANCE_S, size_faults
from wsp_data.media.video import codec_of, frame_times_s, probe_video


def check_videos(
    dataset: StoredDataset, key: str, times_s: Mapping[int, Vector], faults: Faults
) -> None:
    """For one camera. `times_s` has the episodes' timestamps."""
    files: dict[Path, list[tuple[float, int]]] = defaultdict(list)
    for episode in dataset.episodes.values():
        path, start_s = dataset.video(episode, key)
        if path is None:
            faults.add(episode.index, f"the video {key} is missing for {{episodes}}")
        else:
            files[path].append((start_s, episode.index))
    for path, starts in files.items():
        frames_s, own = np.array(frame_times_s(path)), list(_file_faults(dataset, key, path))
        reached_s, holder = -np.inf, -1
        for start_s, index in sorted(starts):
            episode = dataset.episodes[index]
            rows_s = times_s.get(index, np.arange(episode.rows) / dataset.fps)
            span = _span_faults(dataset, key, episode, start_s, rows_s, frames_s)
            for fault in (*own, *(span if len(frames_s) else ())):
                faults.add(index, fault)
            if start_s < reached_s - 0.5 / dataset.fps:
                faults.add(index, f"its span of {key} overlaps that of episode {holder}")
            reached_s, holder = max(
                (reached_s, holder), (start_s + episode.rows / dataset.fps, index)
            )


def _file_faults(dataset: StoredDataset, key: str, path: Path) -> Iterator[str]:
    if (video := probe_video(path)) is None or not video.frames:
        yield f"the video {key} is unreadable"
        return
    yield from size_faults(key, feature := dataset.features[key], video.width, video.height)
    codec = info.get("video.codec") if isinstance(info := feature.get("info"), dict) else None
    if codec in ("h264", "hevc", "av1") and codec != codec_of(path):
        yield f"{key} is declared as {codec}, but is {codec_of(path)}"


def _span_faults(
    dataset: StoredDataset,
    key: str,
    episode: StoredEpisode,
    start_s: float,
    rows_s: Vector,
    frames_s: Vector,
) -> Iterator[str]:
    offsets, is_shared = np.round((frames_s - start_s) * dataset.fps), dataset.version == "v3.0"
    count = int(((offsets >= 0) & ((offsets < episode.rows) | (not is_shared))).sum())
    nearest_s = frames_s[np.searchsorted((frames_s[:-1] + frames_s[1:]) / 2, start_s + rows_s)]
    if count != episode.rows:
        yield f"it has {episode.rows} rows, but {key} has {count} frames"
    elif len(wrong := np.flatnonzero(np.abs(nearest_s - start_s - rows_s) > TOLERANCE_S)):
        yield f"{key} has no frame at the time of row {wrong[0]}"
    end_s = episode.listed.get(f"videos/{key}/to_timestamp")
    if (
        is_shared
        and isinstance(end_s, float)
        and abs((end_s - start_s) * dataset.fps - episode.rows) > 0.5
    ):
        yield f"its span of {key} lasts {end_s - start_s:g} s, but it has {episode.rows} rows"
