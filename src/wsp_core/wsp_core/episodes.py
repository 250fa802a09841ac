"""Reference episodes: their ids, and playing their rows in a world."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.errors import WspError
from wsp_core.records import Record
from wsp_core.robot import Vector
from wsp_core.world import Physics

SETTLE_TICKS = 125


class Episode(Record):
    """The episode that a take starts from. A row is one action.

    A take that started without a recorded episode has one with a single row and no video.
    """

    task: str
    config: str
    index: int
    seed: int
    instruction: str
    goal: tuple[str, ...] = ()  # What success is, in words, where the task can say.
    rows: int
    video: str  # Relative to the root of the episodes. It has one frame for each row.
    video_fps: float  # As the file declares it. RoboTwin's say 30, whatever a row takes.
    scripted: bool
    alias: str = ""  # The id that was asked for, if its annotation names another episode.
    row_ticks: int = EPISODE_ROW_TICKS  # The physics steps that a row lasts.

    @property
    def episode_id(self) -> str:
        """The id by which it was asked for, such as `stack_blocks_two__000003`."""
        return self.alias or episode_id(self.task, self.index)

    def start_row(self, frame_id: int, rows_per_frame: int) -> int:
        """The row at a start frame. Raises `WspError` if the episode has no such frame."""
        last = (self.rows - 1) // rows_per_frame
        if not 0 <= frame_id <= last:
            raise WspError(f"frame {frame_id} is not in {self.episode_id}: use 0 to {last}")
        return frame_id * rows_per_frame


class ListedEpisode(Record):
    """An episode in a task's list. Its video may not have been made yet."""

    index: int
    video_path: str
    annotated: bool = False
    details: Episode | None = None  # Only for a task's first few, as it takes reading files.


class TaskListing(Record):
    """A task and its episodes, as the console's picker offers them."""

    task: str
    label: str
    episodes: tuple[ListedEpisode, ...]


def episode_id(task: str, index: int) -> str:
    """The task's name, two underscores, and the index with at least six digits."""
    return f"{task}__{index:06d}"


def parse_episode_id(text: str) -> tuple[str, int]:
    """The task and index in an episode id. Raises `WspError` if the text is not one."""
    match = re.fullmatch(r"(\w+)__([0-9]{1,9})", text.strip(), re.ASCII)
    if match is None:
        raise WspError(
            f"{text[:60]!r} is not an episode id: "
            "write TASK__NUMBER, such as stack_blocks_two__000000"
        )
    return match[1], int(match[2])


def play_rows(world: Physics, rows: Vector, row_ticks: int = EPISODE_ROW_TICKS) -> Iterator[Vector]:
    """Drive a world that stands at the first joint vector through the rest, yielding at each."""
    yield rows[0]
    for start, end in pairwise(rows):
        world.advance(start, end, ticks=row_ticks)
        yield end


def replay_prefix(world: Physics, actions: Sequence[Sequence[float]], row_ticks: int) -> Vector:
    """Play up to the last action and come to rest there. Returns the targets then in force."""
    rows = np.array([world.robot.to_joints(action) for action in actions])
    *_, last = play_rows(world, rows, row_ticks)
    world.advance(last, last, ticks=SETTLE_TICKS)
    return last
