"""Reads any LeRobot v2.x or v3.0 dataset: what is there, whatever its metadata claims."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wsp_core.errors import WspError
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.io.text import read_text
from wsp_data.export.lerobot.layout import INFO_FILE
from wsp_data.media.video import frame_times_s


@dataclass
class StoredEpisode:
    """Where an episode's rows were found."""

    index: int
    rows: int = 0
    files: list[Path] = field(default_factory=list)
    listed: Json = field(default_factory=dict)  # Its row in the metadata.


class StoredDataset:
    """Raises `WspError` if its info file is unreadable. Other faults are among its `problems`."""

    def __init__(self, root: Path) -> None:
        self.root, self.info = root, read_json_object(root / INFO_FILE, "a LeRobot info file")
        self.version, features, fps = (
            self.info.get(k) for k in ("codebase_version", "features", "fps")
        )
        if not re.fullmatch(r"v(2\.\d|3\.0)", str(self.version)):
            raise WspError(f"{root} is LeRobot {self.version}: convert it to v2.x or v3.0")
        if not isinstance(features, dict) or not isinstance(fps, int | float) or not fps > 0:
            raise WspError(f"{root / INFO_FILE} has no features or no fps: restore it")
        self.features: dict[str, Json] = {k: v for k, v in features.items() if isinstance(v, dict)}
        self.fps = float(fps)
        self.unreadable: list[str] = []
        self.episodes: dict[int, StoredEpisode] = {}
        for path in sorted(root.glob("data/**/*.parquet")):
            if (table := self._read(path, ["episode_index"])) is not None:
                indices, counts = np.unique(table["episode_index"].to_numpy(), return_counts=True)
                for index, rows in zip(indices.tolist(), counts.tolist(), strict=True):
                    episode = self.episodes.setdefault(index, StoredEpisode(index))
                    episode.rows += rows
                    episode.files.append(path)
        self.listed = {
            row["episode_index"]: row for row in self._listing() if "episode_index" in row
        }
        for index, episode in self.episodes.items():
            episode.listed = self.listed.get(index, {})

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
        for path in sorted(self.root.glob("meta/episodes/**/*.parquet")):
            yield from table.to_pylist() if (table := self._read(path, None)) is not None else ()
        # In v3.0 that name is free, and a release uses it for more about its episodes.
        if self.version != "v3.0" and (path := self.root / "meta/episodes.jsonl").is_file():
            try:
                lines = filter(str.strip, read_text(path, 1 << 30).split("\n"))
                yield from (row for row in map(json.loads, lines) if isinstance(row, dict))
            except ValueError:
                self.unreadable.append("meta/episodes.jsonl")

    @property
    def video_keys(self) -> list[str]:
        """The features that are stored as video."""
        return [key for key, feature in self.features.items() if feature.get("dtype") == "video"]

    def table(self, episode: StoredEpisode) -> Any:
        """The episode's rows, as an Arrow table."""
        only = [("episode_index", "=", episode.index)]
        return pa.concat_tables(
            pq.read_table(path, filters=only, partitioning=None) for path in episode.files
        )

    def video(self, episode: StoredEpisode, key: str) -> tuple[Path | None, float]:
        """Its file if that is there, and where in it the episode begins."""
        place = {k: episode.listed.get(f"videos/{key}/{k}") for k in ("chunk_index", "file_index")}
        try:
            chunk = episode.index // (self.info.get("chunks_size") or 1000)
            name = self.info["video_path"].format(
                video_key=key, episode_index=episode.index, episode_chunk=chunk, **place
            )
        except (KeyError, AttributeError, TypeError, ValueError, IndexError):
            return None, 0.0
        is_inside = not name.startswith("/") and ".." not in Path(name).parts
        path = self.root / name if is_inside and (self.root / name).is_file() else None
        return path, float(episode.listed.get(f"videos/{key}/from_timestamp") or 0.0)

    def summary(self) -> Json:
        """What `wsp inspect` prints."""
        frames = sum(episode.rows for episode in self.episodes.values())
        return {
            "kind": "lerobot",
            "version": self.version,
            "robot_type": self.info.get("robot_type"),
            "fps": self.fps,
            "episodes": len(self.episodes),
            "frames": frames,
            "features": [
                {"name": k, "dtype": f.get("dtype"), "shape": f.get("shape")}
                for k, f in self.features.items()
            ],
            "problems": self.problems(),
        }

    def problems(self, *, videos: bool = True) -> list[str]:
        """Where the metadata and the files disagree. Counting the frames of `videos` is slow."""
        keys = self.video_keys if videos else ()
        return [*self._count_problems(), *(p for key in keys for p in self._video_problems(key))]

    def _count_problems(self) -> Iterator[str]:
        frames = sum(episode.rows for episode in self.episodes.values())
        yield from (f"{name} is unreadable" for name in self.unreadable)
        for key, found in (("total_episodes", len(self.episodes)), ("total_frames", frames)):
            if self.info.get(key) != found:
                yield f"info.json has {key} {self.info.get(key)}, but there are {found}"
        for name, span in (self.info.get("splits") or {}).items():
            if (end := str(span).rpartition(":")[2]).isdigit() and int(end) > len(self.listed):
                yield f"the split {name} is {span}, but {len(self.listed)} episodes are listed"
        if absent := sorted(self.listed.keys() - self.episodes.keys()):
            yield f"listed episodes have no data: {_some(absent)}"
        for episode in self.episodes.values():
            if episode.listed.get("length") != episode.rows:
                listed = episode.listed.get("length", "none")
                yield f"episode {episode.index} has {episode.rows} rows, but {listed} are listed"

    def _video_problems(self, key: str) -> Iterator[str]:
        missing, read, times_s = [], None, np.empty(0)
        for episode in self.episodes.values():
            path, start_s = self.video(episode, key)
            if path is None:
                missing.append(episode.index)
                continue
            if path != read:
                read, times_s = path, np.array(frame_times_s(path))
            offsets = np.round((times_s - start_s) * self.fps)
            within = (offsets >= 0) & ((offsets < episode.rows) | (self.version != "v3.0"))
            if (count := int(within.sum())) != episode.rows:
                yield f"episode {episode.index} has {episode.rows} rows, but {key} has {count}"
        if missing:
            yield f"the video {key} is missing for episodes {_some(missing)}"


def _some(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:10])) + (
        f" and {len(numbers) - 10} more" if numbers[10:] else ""
    )
