"""The review page's files. Each is made when it is first asked for, or all at once to publish."""

import csv
import re
import shutil
import threading
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Any

from wsp_core.io.files import sha256, staged, write_whole
from wsp_core.io.json_text import one_line
from wsp_data.export.evidence import compare_video
from wsp_data.media.video import frame_times_s, probe_video, write_video
from wsp_data.review.episode import CameraTrack, Json, ReviewEpisode, ReviewList

SITE_FORMAT_VERSION = 1

_CHUNK_ROWS = 500
_FILE = re.compile(
    r"episodes/(0|[1-9]\d{0,8})/(episode\.json|data\.csv|rows-\d{1,9}\.json|camera-\d{1,3}\.mp4)"
)


class Site:
    def __init__(self, folder: Path, title: str, shelf: ReviewList, problems: list[str]) -> None:
        self._folder, self._shelf = folder, shelf
        self._lock = threading.Lock()
        self._open: tuple[int, ReviewEpisode] | None = None
        titles = [name for name, _ in shelf]
        index = {
            "format_version": SITE_FORMAT_VERSION,
            "title": title,
            "episodes": titles,
            "problems": problems,
        }
        write_whole(folder / "index.json", one_line(index))

    def _reel(self, number: int) -> ReviewEpisode:
        if self._open is None or self._open[0] != number:
            self._open = (number, self._shelf[number][1]())
        return self._open[1]

    def file(self, name: str) -> Path | None:
        path, match = self._folder / name, _FILE.fullmatch(name)
        if name != "index.json" and (match is None or int(match[1]) >= len(self._shelf)):
            return None
        if match and not path.is_file():
            with self._lock:
                reel = self._reel(int(match[1]))
                if not (path.parent / "episode.json").is_file():
                    _write_tables(reel, path.parent)
                for at, film in enumerate(reel.films.values()):
                    if path.name == f"camera-{at}.mp4" and not path.is_file():
                        _write_film(film, reel.fps, path)
        return path if path.is_file() else None

    def publish(self, number: int) -> Json:
        """Writes all of one episode, and returns the evidence of its conversion."""
        reel, videos = self._reel(number), {}
        self.file(f"episodes/{number}/episode.json")
        for at, (name, film) in enumerate(reel.films.items()):
            path = self.file(f"episodes/{number}/camera-{at}.mp4")
            facts = probe_video(path) if path else None
            assert path is not None and facts is not None
            problems: list[str] = []
            lowest_db = None
            if film.frames:
                count = sum(time_s is not None for time_s in film.source_times_s)
                problems, lowest_db = compare_video(
                    path, count, facts.fps, (facts.width, facts.height), film.frames()
                )
            videos[name] = {
                "source": film.origin and film.origin.name,
                "source_sha256": film.origin and sha256(film.origin),
                "converted": film.file is None,
                "frames": facts.frames,
                "lowest_psnr_db": lowest_db,
                "problems": problems,
            }
        return {"title": reel.title, "rows": len(reel.row_times_s), "videos": videos}


def _rate(fps: float) -> Fraction:
    return Fraction(fps).limit_denominator(1001)


def _write_film(film: CameraTrack, fps: float, path: Path) -> None:
    with staged(path) as partial:
        if film.file:
            shutil.copyfile(film.file, partial)
        elif film.frames:
            write_video(partial, film.frames(), _rate(fps), keyframe_every=10, crf=20)


def _describe_film(name: str, film: CameraTrack, fps: float) -> Json:
    """Which frame of the served file each row has, and when that file shows each frame."""
    present = [time_s is not None for time_s in film.source_times_s]
    counts = list(accumulate(present))
    times_s = (
        frame_times_s(film.file)
        if film.file
        else [float(n / _rate(fps)) for n in range(counts[-1])]
    )
    return {
        "name": name,
        "row_frames": [
            count - 1 if has else None for count, has in zip(counts, present, strict=True)
        ],
        "frame_times": [round(time_s, 6) for time_s in times_s],
    }


def _write_tables(reel: ReviewEpisode, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    columns: dict[str, Sequence[Any]] = {
        "row": range(len(reel.row_times_s)),
        "row_time_s": reel.row_times_s,
    }
    columns |= {f"media_time_s.{name}": film.source_times_s for name, film in reel.films.items()}
    columns |= reel.channels
    with (
        staged(folder / "data.csv") as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    numeric = {name: values for name, values in columns.items() if not isinstance(values[0], str)}
    starts = range(0, len(reel.row_times_s), _CHUNK_ROWS)
    for number, start in enumerate(starts):
        chunk = {
            name: list(values[start : start + _CHUNK_ROWS]) for name, values in numeric.items()
        }
        write_whole(folder / f"rows-{number}.json", one_line(chunk))
    described = {
        **{key: getattr(reel, key) for key in ("title", "instruction", "fps", "plots", "marks")},
        **{key: getattr(reel, key) for key in ("unsynchronised", "facts", "problems")},
        "rows": len(reel.row_times_s),
        "chunks": len(starts),
        "chunk_rows": _CHUNK_ROWS,
        "cameras": [_describe_film(name, film, reel.fps) for name, film in reel.films.items()],
    }
    write_whole(folder / "episode.json", one_line(described))
