"""What the console needs from the rest of wsp."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from wsp_core.episodes import Episode, TaskListing
from wsp_core.inputs.tracking import Tracking
from wsp_core.io.json_text import Json
from wsp_core.records import Command, CommandResult, Drive, Telemetry
from wsp_core.takes import Review, Started, TakeInfo

Files = Callable[[str], Path | None]  # Gives a data file of the review page, by its name.


class Task3Keys(Protocol):
    """Describes a live take with the keys of its Task 3 trace."""

    def of_take(self, info: TakeInfo) -> Json:
        """The status keys that stay the same throughout a take."""

    def of_telemetry(self, telemetry: Telemetry, info: TakeInfo, command: Command | None) -> Json:
        """The status's `telemetry`, for the arm that the command moves."""

    def of_result(self, result: CommandResult, info: TakeInfo) -> Json:
        """The body of a `trace_update` message."""


class TakeControl(Protocol):
    """What either page asks of its graph. A `WspError` has a message for the operator."""

    async def start(self, episode_id: str, frame_id: int, mode: str = "") -> Started:
        """Opens a take at a frame of an episode. An empty `mode` keeps the configured one."""

    def track(self, tracking: Tracking, sampled_ns: int) -> None:
        """Publishes a headset's sample, taken at that Unix time."""

    async def end(self, operator_name: str, *, discard: bool = False) -> Path | None:
        """Closes the take, and returns its bag, or None if the take was empty."""


class Graph(TakeControl, Protocol):
    """The rest of what the arms' page asks."""

    async def tasks(self, *, details: bool = False) -> list[TaskListing]:
        """Every task with its episodes. `details` reads each episode's file, which is slow."""

    async def episode(self, episode_id: str) -> tuple[Episode, Path]:
        """An episode and the path of its video."""

    def drive(self, drive: Drive, sampled_ns: int) -> None:
        """Publishes a continuous input, made at that Unix time."""

    def stop(self) -> None:
        """Sends the emergency stop, and does not wait."""

    async def set_safety(self, action: str) -> None:
        """`action` is `reset`, `arm` or `disarm`."""

    async def resume(self, bag: Path) -> Started:
        """Replays an interrupted take's bag, and opens the take where it stopped."""

    async def undo(self) -> int:
        """Takes the last command back, and returns the number of undos in the take."""

    def send(self, command: Command, sampled_ns: int) -> Command:
        """Publishes a step command, and returns it with its sender and sequence number."""


class TakeStore(Protocol):
    """The takes on disk, by their ids."""

    output_root: Path

    async def takes(self, *, binned: bool = False) -> list[Json]:
        """A row for each take, newest first. `binned` lists the discarded ones instead."""

    async def export(self, take_id: str, *, brief: bool) -> Json:
        """Writes a Task 3 folder and describes it. `brief` leaves out the trace and row."""

    async def evaluate(self, take_id: str) -> Json:
        """The validation report. The take may be open."""

    async def review_files(self, take_id: str) -> Files:
        """The review page's data files, by name."""

    async def review(self, take_id: str, review: Review) -> None:
        """Saves a reviewer's label and note beside the bag."""

    async def move(self, take_id: str, *, to_bin: bool) -> Path:
        """Discards a closed take or restores one, and returns its new folder."""

    async def resumable_bag(self, take_id: str) -> Path:
        """The take's folder. Raises `WspError` if the take has been exported."""
