"""Measures the episodes of anyone's LeRobot dataset, reading each file once."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wsp_core.errors import WspError
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.quality.records import Assessment, Flag
from wsp_data.export.lerobot.layout import evidence_file
from wsp_data.export.lerobot.reader import StoredDataset, StoredEpisode
from wsp_data.quality.columns import motion_of
from wsp_data.quality.features import Features
from wsp_data.quality.rows import about_provenance, assess_rows
from wsp_data.quality.videos import VideoFile, film_of_pictures
from wsp_data.sensors.film import Film

_BATCH_ROWS = 256
_SPARE_FRAMES = 2


class _TableFile:
    """A file of many episodes, which is read onwards as long as they are asked for in order."""

    def __init__(self, path: Path, keys: list[str]) -> None:
        self.path = path
        file = pq.ParquetFile(path)
        columns = [key for key in (*keys, "episode_index") if key in file.schema_arrow.names]
        self._batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
        self._held: list[Any] = []

    def rows(self, index: int, most: int) -> Iterator[Any]:
        """Batches of the episode's rows, from the last batch read until `most` have come."""
        while most > 0 and (batch := self._held.pop() if self._held else next(self._batches, None)):
            own = batch.filter(pa.array(batch["episode_index"].to_numpy() == index))
            if (most := most - len(own)) <= 0:
                self._held = [batch]
            yield own


class DatasetAssessor:
    """Without `pictures` it looks at the motion alone, which takes next to no time."""

    def __init__(self, dataset: StoredDataset, *, pictures: bool = True) -> None:
        self._dataset, self._features = dataset, Features(dataset.features)
        kinds = {key: feature.get("dtype") for key, feature in dataset.features.items()}
        self._images = [key for key, kind in kinds.items() if pictures and kind == "image"]
        self._videos: dict[str, VideoFile | None] = dict.fromkeys(
            dataset.video_keys if pictures else ()
        )
        self._file: _TableFile | None = None

    def assess(self, episode: StoredEpisode) -> Assessment:
        """Quickest in the order of the episodes. Raises `WspError` if its rows are unreadable."""
        dataset, provenance = self._dataset, self._provenance(episode.index)
        table = self._table(episode)
        action, state, tool_m = self._features.read(table)
        motion = motion_of(dataset.fps, action, state, tool_m)
        name = f"{dataset.root.resolve().name}/{episode.index}"
        films, flags, unknown = [], [], []
        for key in (*self._videos, *self._images):
            try:
                if film := self._film(episode, key, table):
                    films.append(film)
                else:
                    unknown.append(f"{key}, as its pictures are not there")
            except WspError as error:
                flags.append(Flag(name="video", message=f"{key}: {error}"))
        about = about_provenance(name, dataset.instruction(episode), provenance).model_copy(
            update={"flags": tuple(flags), "not_checked": tuple(unknown)}
        )
        return assess_rows(about, motion, action, state, films, provenance)

    def _provenance(self, index: int) -> Json:
        with suppress(WspError):
            said = read_json_object(self._dataset.root / evidence_file(index), "the evidence")
            if isinstance(provenance := said.get("provenance"), dict):
                return provenance
        return {}

    def _table(self, episode: StoredEpisode) -> Any:
        keys = [*self._features.keys, *self._images]
        try:
            # A file whose episodes are out of order is read again from its start.
            for afresh in (False, True):
                batches: list[Any] = []
                for path in episode.files:
                    if afresh or self._file is None or self._file.path != path:
                        self._file = _TableFile(path, keys)
                    batches += self._file.rows(episode.index, episode.rows - sum(map(len, batches)))
                if sum(map(len, batches)) == episode.rows:
                    break
            return pa.Table.from_batches(batches)
        except (pa.ArrowException, OSError, ValueError) as error:
            self._file = None
            raise episode.damaged() from error

    def _film(self, episode: StoredEpisode, key: str, table: Any) -> Film | None:
        fps = self._dataset.fps
        if key in self._images:
            cells = table[key].to_pylist() if key in table.column_names else [None]
            pictures = [cell.get("bytes") if isinstance(cell, dict) else None for cell in cells]
            times_s = (np.arange(len(pictures)) / fps).tolist()
            return film_of_pictures(key, times_s, pictures) if all(pictures) else None
        path, start_s = self._dataset.video(episode, key)
        if path is None:
            return None
        video = self._videos[key]
        if video is None or video.path != path or not video.can_reach(start_s):
            video = self._videos[key] = VideoFile(path, start_s)
        film, reached_s = video.film(key, start_s, episode.rows, fps)
        if (frames := math.floor(reached_s * fps + 1.5)) < episode.rows - _SPARE_FRAMES:
            raise WspError(f"its video ends after {max(frames, 0)} of {episode.rows} rows")
        return film
