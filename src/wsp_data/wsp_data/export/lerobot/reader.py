"""Reads any LeRobot v2.x or v3.0 dataset: what is there, whatever its metadata claims."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wsp_core.errors import WspError
from wsp_core.io.copies import listed, refuse_lfs_pointer
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.io.text import read_text
from wsp_data.export.lerobot.layout import INFO_FILE


@dataclass
class StoredEpisode:
    """Where an episode's rows were found."""

    index: int
    rows: int = 0
    files: list[Path] = field(default_factory=list)
    listed: Json = field(default_factory=dict)  # Its row in the metadata.

    def damaged(self) -> WspError:
        """The error for rows that cannot be read."""
        return WspError(f"its table in {self.files[0]} is damaged: restore it")


class StoredDataset:
    """Raises `WspError` if its info file is unreadable. `checks` finds the other faults."""

    def __init__(self, root: Path) -> None:
        refuse_lfs_pointer(root / INFO_FILE)
        self.root, self.info = root, read_json_object(root / INFO_FILE, "a LeRobot info file")
        self.version, features, fps = (
            self.info.get(k) for k in ("codebase_version", "features", "fps")
        )
        if not re.fullmatch(r"v(2\.\d|3\.0)", str(self.version)):
            raise WspError(f"{root} is LeRobot {self.version}: convert it to v2.x or v3.0")
        if (
            not isinstance(features, dict)
            or not isinstance(fps, int | float)
            or not 0 < fps < math.inf
        ):
            raise WspError(f"{root / INFO_FILE} has no features or no fps: restore it")
        self.features: dict[str, Json] = {k: v for k, v in features.items() if isinstance(v, dict)}
        self.fps = float(fps)
        self.unreadable: list[str] = []
        self.episodes: dict[int, StoredEpisode] = {}
        for path in listed(root, "data/**/*.parquet"):
            self._add_episodes(path)
        self.listing = [row for row in self._listing() if type(row.get("episode_index")) is int]
        self.listed = {row["episode_index"]: row for row in self.listing}
        for index, episode in self.episodes.items():
            episode.listed = self.listed.get(index, {})

    def _add_episodes(self, path: Path) -> None:
        if (table := self._read(path, ["episode_index"])) is None:
            return
        if not pa.types.is_integer((column := table["episode_index"]).type) or column.null_count:
            self.unreadable.append(str(path.relative_to(self.root)))
            return
        indices, counts = np.unique(column.to_numpy(), return_counts=True)
        for index, rows in zip(indices.tolist(), counts.tolist(), strict=True):
            episode = self.episodes.setdefault(index, StoredEpisode(index))
            episode.rows += rows
            episode.files.append(path)

    def _read(self, path: Path, columns: list[str] | None) -> Any:
        try:
            file = pq.ParquetFile(path)
            wanted = columns or [n for n in file.schema_arrow.names if not n.startswith("stats/")]
            if set(wanted) <= set(file.schema_arrow.names):
                return file.read(wanted)
        except (pa.ArrowException, OSError):
            pass
        self.unreadable.append(str(path.relative_to(self.root)))
        return None

    def _listing(self) -> Iterator[Json]:
        for path in listed(self.root, "meta/episodes/**/*.parquet"):
            yield from table.to_pylist() if (table := self._read(path, None)) is not None else ()
        # In v3.0 that name is free, and a release uses it for more about its episodes.
        yield from (self.version != "v3.0" and self._lines("meta/episodes.jsonl")) or ()

    def _lines(self, name: str) -> list[Json] | None:
        if not (self.root / name).is_file():
            return None
        try:
            lines = filter(str.strip, read_text(self.root / name, 1 << 30).split("\n"))
            return [row for row in map(json.loads, lines) if isinstance(row, dict)]
        except (ValueError, RecursionError, WspError):
            self.unreadable.append(name)
            return None

    @property
    def video_keys(self) -> list[str]:
        """The features that are stored as video."""
        return [key for key, feature in self.features.items() if feature.get("dtype") == "video"]

    def table(self, episode: StoredEpisode, columns: list[str] | None = None) -> Any:
        """The episode's rows, as an Arrow table. Raises `WspError` if they are unreadable."""
        only = [("episode_index", "=", episode.index)]
        try:
            return pa.concat_tables(
                pq.read_table(path, columns=columns, filters=only, partitioning=None)
                for path in episode.files
            )
        except (pa.ArrowException, OSError) as error:
            raise episode.damaged() from error

    def instruction(self, episode: StoredEpisode) -> str:
        """Its tasks as the metadata lists them, or else those that its rows refer to."""
        tasks = episode.listed.get("tasks")
        if not tasks and "task_index" in self.features:
            with suppress(WspError):
                texts = dict(self.tasks() or ())
                used = self.table(episode, ["task_index"]).column(0).unique().to_pylist()
                tasks = [texts[index] for index in used if index in texts]
        return " ".join(map(str, tasks)) if isinstance(tasks, list) else str(tasks or "")

    def data_file(self, episode: StoredEpisode) -> str | None:
        """The table that the metadata says has its rows. None if it does not say."""
        return self._name("data_path", episode, "data")

    def video(self, episode: StoredEpisode, key: str) -> tuple[Path | None, float]:
        """Its file if that is there, and where in it the episode begins."""
        name = self._name("video_path", episode, f"videos/{key}", video_key=key)
        path = self.root / name if name and (self.root / name).is_file() else None
        start_s = episode.listed.get(f"videos/{key}/from_timestamp")
        return path, float(start_s) if isinstance(start_s, int | float) else 0.0

    def _name(self, template: str, episode: StoredEpisode, group: str, **more: str) -> str | None:
        place = {k: episode.listed.get(f"{group}/{k}") for k in ("chunk_index", "file_index")}
        try:
            chunk = episode.index // (self.info.get("chunks_size") or 1000)
            name = self.info[template].format(
                episode_index=episode.index, episode_chunk=chunk, **place, **more
            )
        except (KeyError, AttributeError, TypeError, ValueError, IndexError):
            return None
        return None if name.startswith("/") or ".." in Path(name).parts else str(name)

    def tasks(self) -> list[tuple[Any, Any]] | None:
        """Each task's index and text, in the order listed. None if there is no readable list."""
        if self.version != "v3.0":
            rows = self._lines("meta/tasks.jsonl")
            return None if rows is None else [(r.get("task_index"), r.get("task")) for r in rows]
        path = self.root / "meta/tasks.parquet"
        table = self._read(path, None) if path.is_file() else None
        if table is None or "task_index" not in table.column_names or table.num_columns < 2:
            return None
        texts = table.drop_columns("task_index").column(-1)  # pandas names its index as it likes.
        return list(zip(table["task_index"].to_pylist(), texts.to_pylist(), strict=True))
