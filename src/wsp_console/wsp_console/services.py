"""What the console needs from the rest of wsp."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from wsp_core.episodes import Episode, TaskListing
from wsp_core.inputs.tracking import Tracking
from wsp_core.records import Command, CommandResult, Drive, Telemetry
from wsp_core.takes import Review, Started, TakeInfo

Json = dict[str, Any]


class Task3Keys(Protocol):
    """A live take in the terms of its Task 3 trace."""

    def of_take(self, info: TakeInfo) -> Json: ...

    def of_telemetry(
        self, telemetry: Telemetry, info: TakeInfo, command: Command | None
    ) -> Json: ...

    def of_result(self, result: CommandResult, info: TakeInfo) -> Json: ...


class Graph(Protocol):
    """The graph. Each method raises `WspError` with a message for the operator."""

    async def tasks(self, *, details: bool = False) -> list[TaskListing]: ...

    async def episode(self, episode_id: str) -> tuple[Episode, Path]:
        """An episode and its video."""

    async def start(self, episode_id: str, frame_id: int, mode: str = "") -> Started: ...

    def drive(self, drive: Drive, sampled_ns: int) -> None: ...

    def track(self, tracking: Tracking, sampled_ns: int) -> None: ...

    def stop(self) -> None:
        """The emergency stop."""

    async def set_safety(self, action: str) -> None: ...

    async def resume(self, bag: Path) -> Started: ...

    async def undo(self) -> int:
        """Returns how many there have been in the take."""

    async def end(self, operator_name: str, *, discard: bool = False) -> Path | None:
        """Returns the bag, or None if the take was empty."""

    def send(self, command: Command, sampled_ns: int) -> Command:
        """Returns it as it was sent, with its sender and number."""


class TakeStore(Protocol):
    """The takes on disk, by their ids."""

    output_root: Path

    async def takes(self, *, binned: bool = False) -> list[Json]: ...

    async def export(self, take_id: str, *, brief: bool) -> Json:
        """`brief` leaves the trace and the dataset row out."""

    async def evaluate(self, take_id: str) -> Json:
        """The validation report. The take may be open."""

    async def review_files(self, take_id: str) -> Callable[[str], Path | None]:
        """The review page's data files, by name."""

    async def review(self, take_id: str, review: Review) -> None: ...

    async def move(self, take_id: str, *, to_bin: bool) -> Path: ...

    async def resumable_bag(self, take_id: str) -> Path: ...
