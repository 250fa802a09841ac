"""What the console needs from the rest of wsp."""

from pathlib import Path
from typing import Any, Protocol

from wsp_core.episodes import Episode, TaskListing
from wsp_core.records import Command, CommandResult, Telemetry
from wsp_core.takes import Started, TakeInfo

Json = dict[str, Any]


class Task3Keys(Protocol):
    """A live take in the terms of its Task 3 trace."""

    def of_take(self, info: TakeInfo) -> Json: ...

    def of_telemetry(
        self, telemetry: Telemetry, info: TakeInfo, command: Command | None
    ) -> Json: ...

    def of_result(self, result: CommandResult, info: TakeInfo) -> Json: ...


class Backend(Protocol):
    """Each method raises `WspError` with a message for the operator."""

    sender: str
    output_root: Path

    async def tasks(self, *, details: bool = False) -> list[TaskListing]: ...

    async def episode(self, episode_id: str) -> tuple[Episode, Path]:
        """An episode and its video."""

    async def start(self, episode_id: str, frame_id: int) -> Started: ...

    async def end(self, operator_name: str, *, discard: bool = False) -> Path | None:
        """Returns the bag, or None if the take was empty."""

    def send(self, command: Command) -> int:
        """Returns the command's place in this sender's sequence."""

    async def takes(self) -> list[Json]: ...

    async def export(self, take_id: str, *, brief: bool) -> Json:
        """`brief` leaves the trace and the dataset row out."""

    async def evaluate(self, take_id: str) -> Json:
        """The validation report. The take may be open."""
