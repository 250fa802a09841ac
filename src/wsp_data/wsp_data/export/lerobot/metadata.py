"""Writes a dataset's `meta/` from its episodes' evidence, reading one episode at a time."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wsp_core.io.files import sha256, staged, write_whole
from wsp_core.io.json_text import Json, to_json
from wsp_core.robot import Vector
from wsp_data.export.evidence import sealed
from wsp_data.export.lerobot import layout, statistics
from wsp_data.export.lerobot.layout import DatasetPlan, video_key
from wsp_data.media.depth import FARTHEST_MM, SHIFT_MM
from wsp_data.media.video import DEPTH_CODEC, DEPTH_FORMAT
from wsp_data.sources.episode_data import INTERVENTION

_ROWS_AT_ONCE = 200
_INDEX_COLUMNS = ("frame_index", "episode_index", "index", "task_index")

# From these, which are in metres, LeRobot turns a depth video's codes back into depth.
_DEPTH_INFO: Json = {
    "video.codec": DEPTH_CODEC,
    "video.pix_fmt": DEPTH_FORMAT,
    "video.channels": 1,
    "video.depth_min": 0.0,
    "video.depth_max": FARTHEST_MM / 1000,
    "video.shift": SHIFT_MM / 1000,
    "video.use_log": True,
    "is_depth_map": True,
    "depth_unit": "mm",  # Of the statistics.
}

# LeRobot reads the task's text as the pandas index.
_TASKS_FOR_PANDAS = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {
            "name": name,
            "field_name": name,
            "pandas_type": kind,
            "numpy_type": dtype,
            "metadata": None,
        }
        for name, kind, dtype in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def write_metadata(root: Path, plan: DatasetPlan, episodes: Callable[[], Iterator[Json]]) -> None:
    """Each call of `episodes` gives every episode's evidence, in order."""
    if next(episodes(), None) is None:  # Its plan remains, for the episodes that come later.
        _write_export_file(root, plan, [], [])
        return
    tasks = list(dict.fromkeys(episode["instruction"] for episode in episodes()))
    lengths = [episode["frames"] for episode in episodes()]
    shape = next(episodes())["shape"]
    robot_type = next(
        filter(None, (episode["shape"]["robot_type"] for episode in episodes())), None
    )
    write_listing = _write_v3_listing if plan.version == "v3.0" else _write_v2_listing
    written = [*write_listing(root, plan, tasks, episodes), "meta/stats.json", layout.INFO_FILE]
    if plan.active_ranges:
        ranges = {str(e["episode_index"]): e["provenance"]["active_ranges"] for e in episodes()}
        write_whole(root / layout.ACTIVE_RANGES_FILE, to_json(ranges))
        written.append(layout.ACTIVE_RANGES_FILE)
    write_whole(root / "meta/stats.json", to_json(_dataset_stats(root, plan, lengths, episodes)))
    info = {
        "codebase_version": plan.version,
        "robot_type": robot_type,
        "total_episodes": len(lengths),
        "total_frames": sum(lengths),
        "total_tasks": len(tasks),
        "chunks_size": layout.CHUNK_FILES,
        "fps": plan.fps,
        "splits": {"train": f"0:{len(lengths)}"},
        "data_path": layout.DATA_PATHS[plan.version],
        "video_path": layout.VIDEO_PATHS[plan.version] if shape["camera sizes"] else None,
        "features": _features(plan, shape),
    }
    if plan.version == "v3.0":
        info |= {
            "data_files_size_in_mb": layout.MOST_TABLE_MB,
            "video_files_size_in_mb": layout.MOST_VIDEO_MB,
        }
    else:
        info["total_videos"] = len(lengths) * len(shape["camera sizes"])
        info["total_chunks"] = (len(lengths) - 1) // layout.CHUNK_FILES + 1
    write_whole(root / layout.INFO_FILE, json.dumps(info, indent=2) + "\n")
    _write_export_file(root, plan, lengths, written)


def _write_export_file(root: Path, plan: DatasetPlan, lengths: list[int], meta: list[str]) -> None:
    written = [*meta, *map(layout.evidence_file, range(len(lengths)))]
    (root / layout.EXPORT_FILE).parent.mkdir(parents=True, exist_ok=True)
    export = {
        "format_version": layout.EVIDENCE_FORMAT_VERSION,
        "plan": plan.model_dump(mode="json"),
        "episodes": len(lengths),
        "frames": sum(lengths),
        "sha256": {name: sha256(root / name) for name in written},
    }
    write_whole(root / layout.EXPORT_FILE, to_json(sealed(export)))


def _features(plan: DatasetPlan, shape: Json) -> Json:
    vectors = {key: shape[key] for key in ("action", "observation.state")}
    features: Json = {
        key: {"dtype": "float32", "shape": [len(names)], "names": names}
        for key, names in (vectors | shape.get("further features", {})).items()
    }
    if INTERVENTION in features:  # As LeRobot's own rollouts have it.
        features[INTERVENTION] = {"dtype": "bool", "shape": [1], "names": None}
    for camera, (width, height) in shape["camera sizes"].items():
        video = {"height": height, "width": width, "codec": plan.codec, "pix_fmt": "yuv420p"}
        video |= {"fps": plan.fps, "channels": 3}
        info = {f"video.{key}": value for key, value in video.items()} | {"has_audio": False}
        # LeRobot merges datasets only if these agree, key for key, with what it writes itself.
        info["is_depth_map" if plan.version == "v3.0" else "video.is_depth_map"] = False
        if camera in shape.get("depth cameras", ()):
            info |= _DEPTH_INFO
        features[video_key(camera)] = {
            "dtype": "video",
            "shape": [height, width, info["video.channels"]],
            "names": ["height", "width", "channels"],
            "info": info,
        }
    scalars = {"timestamp": "float32", **dict.fromkeys(_INDEX_COLUMNS, "int64")}
    return features | {
        key: {"dtype": kind, "shape": [1], "names": None} for key, kind in scalars.items()
    }


def _episode_stats(episode: Json) -> dict[str, statistics.Stats]:
    return dict(episode["stats"]) | {
        video_key(camera): statistics.of_histogram(np.array(counts), episode["frames"])
        for camera, counts in episode["histograms"].items()
    }


def _dataset_stats(
    root: Path, plan: DatasetPlan, lengths: list[int], episodes: Callable[[], Iterator[Json]]
) -> Json:
    """Exact quantiles need every value, so the values go through a file."""
    first, total = next(episodes()), sum(lengths)
    with ExitStack() as stack:
        files = {
            key: [stack.enter_context(tempfile.TemporaryFile(dir=root)) for _ in stats["min"]]
            for key, stats in first["stats"].items()
        }
        numbers = dict.fromkeys(layout.place_of(episode, layout.TABLE)[0] for episode in episodes())
        tables = (pq.ParquetFile(root / plan.data_file(number)) for number in numbers)
        for batch in (batch for table in tables for batch in table.iter_batches(use_threads=False)):
            for key, channels in files.items():
                column = batch[key].flatten() if len(channels) > 1 else batch[key]
                values = column.to_numpy(zero_copy_only=False).reshape(len(batch), -1)
                for file, channel in zip(channels, values.T, strict=True):
                    file.write(channel.astype(np.float64).tobytes())
        stats = {
            key: statistics.of_channels(map(_read_back, channels))
            for key, channels in files.items()
        }
    for camera, histogram in first["histograms"].items():
        counts = np.zeros_like(histogram, np.int64)
        for episode in episodes():
            counts += episode["histograms"][camera]
        stats[video_key(camera)] = statistics.of_histogram(counts, total)
    return stats


def _read_back(file: IO[bytes]) -> Vector:
    file.seek(0)
    return np.frombuffer(file.read())


def _write_v3_listing(
    root: Path, plan: DatasetPlan, tasks: list[str], episodes: Callable[[], Iterator[Json]]
) -> list[str]:
    def rows() -> Iterator[Json]:
        start = 0
        for index, episode in enumerate(episodes()):
            chunk, file = divmod(layout.place_of(episode, layout.TABLE)[0], layout.CHUNK_FILES)
            length = episode["frames"]
            row = {
                "episode_index": index,
                "tasks": [episode["instruction"]],
                "length": length,
                "dataset_from_index": start,
                "dataset_to_index": start + length,
                "data/chunk_index": chunk,
                "data/file_index": file,
                "meta/episodes/chunk_index": 0,
                "meta/episodes/file_index": 0,
            }
            for camera in episode["histograms"]:
                number, first = layout.place_of(episode, camera)
                place = {
                    "chunk_index": number // layout.CHUNK_FILES,
                    "file_index": number % layout.CHUNK_FILES,
                    "from_timestamp": first / plan.fps,
                    "to_timestamp": (first + length) / plan.fps,
                }
                row |= {f"videos/{video_key(camera)}/{key}": value for key, value in place.items()}
            for feature, stats in _episode_stats(episode).items():
                row |= {f"stats/{feature}/{key}": value for key, value in stats.items()}
            start += length
            yield row

    names = ["meta/tasks.parquet", "meta/episodes/chunk-000/file-000.parquet"]
    table = pa.table(
        {"task_index": range(len(tasks)), "task": tasks},
        metadata={"pandas": json.dumps(_TASKS_FOR_PANDAS)},
    )
    with staged(root / names[0]) as partial:
        pq.write_table(table, partial)
    (root / names[1]).parent.mkdir(parents=True, exist_ok=True)
    schema, remaining = pa.Table.from_pylist([next(rows())]).schema, rows()
    with staged(root / names[1]) as partial, pq.ParquetWriter(partial, schema) as writer:
        while batch := list(islice(remaining, _ROWS_AT_ONCE)):
            writer.write_table(pa.Table.from_pylist(batch, schema))
    return names


def _write_v2_listing(
    root: Path, plan: DatasetPlan, tasks: list[str], episodes: Callable[[], Iterator[Json]]
) -> list[str]:
    listings: dict[str, Iterator[Json]] = {
        "meta/tasks.jsonl": ({"task_index": n, "task": task} for n, task in enumerate(tasks)),
        "meta/episodes.jsonl": (
            {
                "episode_index": e["episode_index"],
                "tasks": [e["instruction"]],
                "length": e["frames"],
            }
            for e in episodes()
        ),
        "meta/episodes_stats.jsonl": (
            {"episode_index": e["episode_index"], "stats": _episode_stats(e)} for e in episodes()
        ),
    }
    for name, rows in listings.items():
        with staged(root / name) as partial, partial.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return list(listings)
