"""Checks the rows of a dataset's tables: their shapes, values, indices, times and tasks."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from wsp_core.io.json_text import Json
from wsp_core.robot import Vector
from wsp_data.export.lerobot.faults import Faults
from wsp_data.export.lerobot.reader import StoredDataset, StoredEpisode
from wsp_data.export.lerobot.values import NUMBER_TYPES, numbers, value_names

TOLERANCE_S = 1e-4  # LeRobot's, between a row's time and its frame's.

_BATCH_ROWS = 1024
_BOOKKEEPING = ("index", "frame_index", "timestamp", "task_index")


def check_rows(
    dataset: StoredDataset, tasks: Mapping[Any, Any] | None, faults: Faults
) -> dict[int, Vector]:
    """Returns each episode's timestamps, if it has any."""
    columns: dict[int, dict[str, list[Vector]]] = defaultdict(lambda: defaultdict(list))
    first_rows, count = dict[int, int](), 0
    for path in sorted({path for episode in dataset.episodes.values() for path in episode.files}):
        try:
            for batch in pq.ParquetFile(path).iter_batches(_BATCH_ROWS, use_threads=False):
                indices = batch["episode_index"].to_numpy()
                for index, first in zip(*np.unique(indices, return_index=True), strict=True):
                    own = batch.filter(pa.array(indices == index))
                    is_first = first_rows.setdefault(int(index), count + int(first)) >= count
                    for fault in _feature_faults(dataset, own, columns[int(index)], is_first):
                        faults.add(int(index), fault)
                count += len(batch)
        except (pa.ArrowException, OSError):
            dataset.unreadable.append(str(path.relative_to(dataset.root)))
    times_s = {}
    for index, parts in sorted(columns.items()):
        whole = {key: np.concatenate(values) for key, values in parts.items()}
        episode = dataset.episodes[index]
        for fault in (
            *_order_faults(dataset, episode, whole, first_rows[index]),
            *_task_faults(episode, whole.get("task_index"), tasks),
        ):
            faults.add(index, fault)
        if "timestamp" in whole:
            times_s[index] = whole["timestamp"]
    return times_s


def _feature_faults(
    dataset: StoredDataset, rows: Any, kept: dict[str, list[Vector]], is_first: bool
) -> Iterator[str]:
    """Adds the columns of `_BOOKKEEPING` to `kept`."""
    for key in rows.schema.names:
        if key not in dataset.features:
            yield f"the column {key} is not among the features in info.json"
    yield from (f"there is no column {key}" for key in _BOOKKEEPING if key not in rows.schema.names)
    for key, feature in dataset.features.items():
        if (dtype := str(feature.get("dtype"))) == "video":
            continue
        if key not in rows.schema.names:
            yield f"there is no column {key}"
        elif dtype == "image":
            yield from _picture_faults(dataset, key, rows[key], is_first)
        elif dtype.startswith(NUMBER_TYPES):
            try:
                values = numbers(rows[key])
            except ValueError as error:
                yield f"{key} {error}"
                continue
            yield from _number_faults(key, feature, values)
            if key in _BOOKKEEPING and values.size == len(rows):
                kept[key].append(values.ravel())


def _number_faults(key: str, feature: Json, values: Vector) -> Iterator[str]:
    found, declared = list(values.shape[1:]) or [1], feature.get("shape")
    names = value_names(feature)
    if found != (declared or [1]):
        yield f"{key} is declared with the shape {declared}, but has {found}"
    # A single name may be that of the axis.
    elif len(found) == 1 and len(names) not in (0, 1, *found):
        yield f"{key} has {len(names)} names for {found[0]} values"
    if not np.isfinite(values).all():
        yield f"{key} has values that are missing or not finite"
    elif "int" in str(feature["dtype"]) and (values % 1).any():
        yield f"{key} is declared as {feature['dtype']}, but has fractions"


def _picture_faults(dataset: StoredDataset, key: str, column: Any, is_first: bool) -> Iterator[str]:
    """Only an episode's first picture is opened."""
    cells = [cell if isinstance(cell, dict) else {} for cell in column.to_pylist()]
    files = [
        io.BytesIO(c["bytes"]) if c.get("bytes") else dataset.root / str(c.get("path"))
        for c in cells
    ]
    if not all(isinstance(file, io.BytesIO) or file.is_file() for file in files):
        yield f"{key} has rows without a picture"
    elif is_first:
        try:
            with Image.open(files[0]) as picture:
                yield from size_faults(key, dataset.features[key], *picture.size)
        except (OSError, ValueError, Image.DecompressionBombError):
            yield f"{key} has a picture that does not decode"


def size_faults(key: str, feature: Json, width: int, height: int) -> Iterator[str]:
    """Whether a camera's declared shape, with its channels first or last, is that size."""
    shape = declared if isinstance(declared := feature.get("shape"), list) else []
    if [height, width] not in (shape[:2], shape[1:]):
        yield f"{key} is declared with the shape {declared}, but is {width} wide and {height} high"


def _order_faults(
    dataset: StoredDataset, episode: StoredEpisode, columns: Mapping[str, Vector], first_row: int
) -> Iterator[str]:
    expected = {"frame_index": 0, "index": first_row}
    for key in expected.keys() & columns.keys():
        if len(
            wrong := np.flatnonzero(columns[key] != expected[key] + np.arange(len(columns[key])))
        ):
            what = "its row in the episode" if key == "frame_index" else "its row in the dataset"
            yield f"{key} is not {what}, from row {wrong[0]} on"
    if (times_s := columns.get("timestamp")) is not None:
        due_s = np.arange(len(times_s)) / dataset.fps
        slack_s = TOLERANCE_S + np.spacing(due_s.astype(np.float32))
        if len(wrong := np.flatnonzero(np.abs(times_s - due_s) > slack_s)):
            yield f"timestamp is not its row over {dataset.fps:g} fps, from row {wrong[0]} on"
    span = [episode.listed.get(f"dataset_{end}_index") for end in ("from", "to")]
    if (
        dataset.version == "v3.0"
        and episode.listed
        and span != [first_row, first_row + episode.rows]
    ):
        yield f"it is listed as rows {span[0]} to {span[1]}, but begins at row {first_row}"


def _task_faults(
    episode: StoredEpisode, indices: Vector | None, tasks: Mapping[Any, Any] | None
) -> Iterator[str]:
    if indices is None or tasks is None:
        return
    own = episode.listed.get("tasks")
    for index in np.unique(indices[np.isfinite(indices)]).astype(int).tolist():
        if index not in tasks:
            yield f"its task_index {index} is in no list of tasks"
        elif isinstance(own, list) and tasks[index] not in own:
            yield f"its rows have the task {tasks[index]!r:.60}, which is not listed for it"
