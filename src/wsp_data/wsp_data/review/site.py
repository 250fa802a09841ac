"""The review page's files. Each is made when it is first asked for, or all at once to publish."""

import re
import shutil
import threading
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import nullcontext
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Any

from wsp_core.errors import WspError
from wsp_core.io.files import sha256, staged, write_whole
from wsp_core.io.json_text import Json, one_line
from wsp_core.quality.records import Flag
from wsp_data.export.evidence import compare_video
from wsp_data.media.video import frame_times_s, probe_video, write_video
from wsp_data.review.episode import CameraTrack, ReviewEpisode, ReviewList, plot
from wsp_data.review.values import for_page, write_csv

SITE_FORMAT_VERSION = 1
SITE_EVIDENCE_FILE = "evidence.json"

_CHUNK_ROWS = 500
_FILE = re.compile(
    r"episodes/(0|[1-9]\d{0,8})/(episode\.json|data\.csv|rows-\d{1,9}\.json|camera-\d{1,3}\.mp4)"
)


class Site:
    """Writes under `folder`. `problems` are those of the whole, and not of one episode."""

    def __init__(self, folder: Path, title: str, episodes: ReviewList, problems: list[str]) -> None:
        self._folder, self._title, self._episodes = folder, title, episodes
        self.problems = problems
        self.served: Json = {}  # More keys for the index, where a server stands behind the page.
        self._lock = threading.Lock()
        self._open: tuple[int, ReviewEpisode] | None = None

    def _write_index(self) -> None:
        index = {
            "format_version": SITE_FORMAT_VERSION,
            "title": self._title,
            "episodes": [title for title, _ in self._episodes],
            "problems": self.problems,
        }
        write_whole(self._folder / "index.json", one_line(index | self.served))

    def _episode(self, number: int) -> ReviewEpisode:
        if self._open is None or self._open[0] != number:
            self._open = (number, self._episodes[number][1]())
        return self._open[1]

    def file(self, name: str) -> Path | None:
        """The file at this address, written first if need be. None if the site has no such."""
        path, match = self._folder / name, _FILE.fullmatch(name)
        if name != "index.json" and (match is None or int(match[1]) >= len(self._episodes)):
            return None
        with self._lock if not path.is_file() else nullcontext():
            if not match and not path.is_file():
                self._write_index()
            elif match and not path.is_file():
                review = self._episode(int(match[1]))
                if not (path.parent / "episode.json").is_file():
                    _write_tables(review, path.parent)
                for at, track in enumerate(review.cameras.values()):
                    if path.name == f"camera-{at}.mp4" and not path.is_file():
                        _write_track(track, review.fps, path)
        return path if path.is_file() else None

    def _write_videos(self, number: int) -> Json:
        """A camera that cannot be decoded leaves the episode, and is returned as evidence."""
        review, folder = self._episode(number), self._folder / f"episodes/{number}"
        failed: Json = {}
        folder.mkdir(parents=True, exist_ok=True)
        for at, (name, track) in enumerate(list(review.cameras.items())):
            try:
                _write_track(track, review.fps, folder / f"camera-{at - len(failed)}.mp4")
            except WspError as error:
                del review.cameras[name]
                review.problems.append(str(error))
                failed[name] = {"frames": 0, "problems": [f"{review.title}: {error}"]}
        return failed

    def publish(self, number: int) -> Json:
        """Writes all of one episode, and returns the evidence of its conversion.

        One that cannot be read raises `WspError` and leaves the site, so the next has its number.
        """
        try:
            review = self._episode(number)
        except WspError:
            del self._episodes[number]
            raise
        videos = self._write_videos(number)
        self.file(f"episodes/{number}/episode.json")
        for at, (name, track) in enumerate(review.cameras.items()):
            path = self.file(f"episodes/{number}/camera-{at}.mp4")
            facts = probe_video(path) if path else None
            assert path is not None and facts is not None
            problems: list[str] = []
            lowest_db = None
            if track.frames:
                count = sum(time_s is not None for time_s in track.source_times_s)
                problems, lowest_db = compare_video(
                    path, count, facts.fps, (facts.width, facts.height), track.frames()
                )
            videos[name] = {
                "source": track.origin and track.origin.name,
                "source_sha256": track.origin and sha256(track.origin),
                "converted": track.file is None,
                "frames": facts.frames,
                "lowest_psnr_db": lowest_db,
                "problems": problems,
            }
        return {"title": review.title, "rows": len(review.row_times_s), "videos": videos}


def _rate(fps: float) -> Fraction:
    return Fraction(fps).limit_denominator(1001)


def _write_track(track: CameraTrack, fps: float, path: Path) -> None:
    with staged(path) as partial:
        if track.file:
            shutil.copyfile(track.file, partial)
        elif track.frames:
            write_video(partial, track.frames(), _rate(fps), keyframe_every=10, crf=20)


def _describe_track(name: str, track: CameraTrack, fps: float) -> Json:
    """Which frame of the served file each row has, and when that file shows each frame."""
    present = [time_s is not None for time_s in track.source_times_s]
    counts = list(accumulate(present))
    times_s = (
        frame_times_s(track.file)
        if track.file
        else [float(n / _rate(fps)) for n in range(counts[-1])]
    )
    return {
        "name": name,
        "row_frames": [
            count - 1 if has else None for count, has in zip(counts, present, strict=True)
        ],
        "frame_times": [round(time_s, 6) for time_s in times_s],
    }


def _describe_flag(flag: Flag, times_s: Sequence[float]) -> Json:
    """With the rows of its span, if it has one."""
    ends_s = {"start": flag.start_s, "end": flag.end_s}
    return {"name": flag.name, "label": flag.message} | {
        key: min(bisect_left(times_s, times_s[0] + time_s - 1e-3), len(times_s) - 1)
        for key, time_s in ends_s.items()
        if time_s is not None
    }


def _write_tables(review: ReviewEpisode, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    columns: dict[str, Sequence[Any]] = {
        "row": range(len(review.row_times_s)),
        "row_time_s": review.row_times_s,
    }
    columns |= {
        f"media_time_s.{name}": track.source_times_s for name, track in review.cameras.items()
    }
    columns |= review.channels
    write_csv(folder / "data.csv", columns)
    starts = range(0, len(review.row_times_s), _CHUNK_ROWS)
    for number, start in enumerate(starts):
        rows = slice(start, start + _CHUNK_ROWS)
        chunk = {name: list(map(for_page, values[rows])) for name, values in columns.items()}
        write_whole(folder / f"rows-{number}.json", one_line(chunk))
    plotted = {name for item in review.plots for name in item["channels"].values()}
    rest = [name for name in review.channels if name not in plotted]
    texts = [name for name in rest if any(isinstance(value, str) for value in columns[name])]
    described = {
        **{key: getattr(review, key) for key in ("title", "instruction", "fps", "marks")},
        "plots": review.plots
        + [plot(name, None, value=name) for name in rest if name not in texts],
        "texts": texts,
        "flags": [_describe_flag(flag, review.row_times_s) for flag in review.flags],
        **{key: getattr(review, key) for key in ("unsynchronised", "facts", "reasons", "problems")},
        "rows": len(review.row_times_s),
        "chunks": len(starts),
        "chunk_rows": _CHUNK_ROWS,
        "cameras": [
            _describe_track(name, track, review.fps) for name, track in review.cameras.items()
        ],
    }
    write_whole(folder / "episode.json", one_line(described))
