"""Where things lie in a dataset that wsp writes."""

from fractions import Fraction
from typing import Literal

from wsp_core.io.json_text import Json
from wsp_core.records import Record
from wsp_data.sources.episode_data import Sampling

EVIDENCE_FORMAT_VERSION = 1

INFO_FILE = "meta/info.json"
EXPORT_FILE = "meta/wsp/export.json"
ACTIVE_RANGES_FILE = "meta/active_ranges.json"
LINEAGE_FILE = "meta/lineage.jsonl"  # Only a release has one.
CHUNK_FILES = 1000
MOST_TABLE_MB, MOST_VIDEO_MB = 100, 200  # In one file of several episodes, as LeRobot has it.
TABLE = "(table)"  # Among the parts of an episode, where the others are cameras.
FOLDERS = ("data", "videos", "meta")

DATA_PATHS = {
    "v3.0": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
    "v2.1": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
}
VIDEO_PATHS = {
    "v3.0": "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    "v2.1": "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
}


class DatasetPlan(Record):
    """What every episode of a dataset shares."""

    version: Literal["v3.0", "v2.1"] = "v3.0"
    codec: Literal["h264", "av1"] = "h264"
    crf: int = 21
    keyframe_every: int = 2  # As LeRobot has it, for reading frames in any order.
    cut: Sampling = Sampling()  # Datasets store it under this name.
    depth_as_grey: bool = False  # Only in a dataset that was begun before wsp could store depth.
    trim_idle: bool = False
    active_ranges: bool = False  # Whether it has `ACTIVE_RANGES_FILE`.

    @property
    def fps(self) -> int | float:
        """The rate as LeRobot stores it: a whole number where it is one."""
        rate = Fraction(self.cut.fps)
        return int(rate) if rate.denominator == 1 else float(rate)

    def data_file(self, number: int) -> str:
        """The table of this number, relative to the dataset."""
        return DATA_PATHS[self.version].format(**_numbers(number))

    def video_file(self, number: int, camera: str) -> str:
        """One camera's video of this number, relative to the dataset."""
        return VIDEO_PATHS[self.version].format(video_key=video_key(camera), **_numbers(number))

    def file(self, number: int, part: str) -> str:
        """Either of those. The `part` is `TABLE` or a camera's name."""
        return self.data_file(number) if part == TABLE else self.video_file(number, part)


def place_of(episode: Json, part: str) -> tuple[int, int]:
    """From an episode's evidence: the number of the file that has it, and its first row there.

    Unless that says otherwise, an episode has files of its own, which are numbered as it is.
    """
    number, first_row = episode.get("places", {}).get(part, (episode["episode_index"], 0))
    return number, first_row


def _numbers(number: int) -> dict[str, int]:
    chunk, file = divmod(number, CHUNK_FILES)
    return {
        "chunk_index": chunk,
        "file_index": file,
        "episode_chunk": chunk,
        "episode_index": number,
    }


def video_key(camera: str) -> str:
    """The name of a camera's feature."""
    return f"observation.images.{camera}"


def evidence_file(episode: int) -> str:
    """Where an episode's hashes and provenance are kept, relative to the dataset."""
    return f"meta/wsp/episode_{episode:06d}.json"
