"""Original episodes: their names, and playing their rows in a world."""

import re
from collections.abc import Iterator
from itertools import pairwise

from wsp_core.clock import EPISODE_ROW_TICKS, SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.records import Record
from wsp_core.robot import Vector
from wsp_core.world import World

SETTLE_TICKS = 125


class Episode(Record):
    task: str
    config: str
    index: int
    seed: int
    instruction: str
    rows: int
    video: str  # Relative to the root of the episodes. It has one frame for each row.
    video_fps: float
    scripted: bool

    @property
    def episode_id(self) -> str:
        return episode_id(self.task, self.index)

    def start_row(self, frame_id: int, rows_per_frame: int) -> int:
        last = (self.rows - 1) // rows_per_frame
        if not 0 <= frame_id <= last:
            raise WspError(f"frame {frame_id} is not in {self.episode_id}: use 0 to {last}")
        return frame_id * rows_per_frame


class TaskListing(Record):
    task: str
    label: str
    episodes: tuple[int, ...]


def episode_id(task: str, index: int) -> str:
    return f"{task}__{index:06d}"


def parse_episode_id(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(\w+)__([0-9]{1,9})", text.strip(), re.ASCII)
    if match is None:
        raise WspError(
            f"{text[:60]!r} is not an episode id: "
            "write TASK__NUMBER, such as stack_blocks_two__000000"
        )
    return match[1], int(match[2])


def play_rows(world: World, rows: Vector) -> Iterator[Vector]:
    """Drive a world that stands at the first joint vector through the rest, yielding at each."""
    parts = EPISODE_ROW_TICKS // SAMPLE_TICKS
    yield rows[0]
    for start, end in pairwise(rows):
        waypoints = [start + (end - start) * (part / parts) for part in range(parts)]
        for a, b in pairwise([*waypoints, end]):
            world.advance(a, b)
        yield end


def replay_prefix(world: World, rows: Vector) -> None:
    """Play up to the last row and come to rest there, so that a take starts still."""
    for _ in play_rows(world, rows):
        pass
    for _ in range(SETTLE_TICKS // SAMPLE_TICKS):
        world.advance(rows[-1], rows[-1])
