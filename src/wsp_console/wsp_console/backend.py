"""What the console needs from the rest of wsp."""

from pathlib import Path
from typing import Any, Protocol

from wsp_core.episodes import Episode, TaskListing
from wsp_core.records import Command

Json = dict[str, Any]


class Backend(Protocol):
    """Each method raises `WspError` with a message for the operator."""

    sender: str
    output_root: Path

    async def tasks(self) -> list[TaskListing]: ...

    async def episode(self, episode_id: str) -> tuple[Episode, Path]:
        """An episode and its video."""

    async def start(self, episode_id: str, frame_id: int) -> str:
        """Returns the take's id."""

    async def end(self, operator_name: str, *, discard: bool = False) -> Path | None:
        """Returns the bag, or None if the take was empty."""

    def send(self, command: Command) -> int:
        """Returns the command's place in this sender's sequence."""

    async def takes(self) -> list[Json]: ...

    async def export(self, take_id: str) -> Json: ...
