"""What the console needs from the rest of wsp."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from wsp_console.protocol import ExportOrder
from wsp_core.episodes import Episode, TaskListing
from wsp_core.inputs.tracking import Tracking
from wsp_core.io.json_text import Json
from wsp_core.io.queues import Entry
from wsp_core.library import ListedTake, ReviewChange, TakeQuery
from wsp_core.records import Command, CommandResult, Drive, Telemetry
from wsp_core.takes import Started, TakeInfo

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


class HumanoidGraph(TakeControl, Protocol):
    """The rest of what the humanoid's page asks."""

    def name_operator(self, name: str) -> None:
        """Says whose takes these are, as one may end by itself."""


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

    async def set_driver(self, action: str) -> None:
        """`action` is `pause` or `hand_back`, in a take that has a policy."""

    async def resume(self, bag: Path) -> Started:
        """Replays an interrupted take's bag, and opens the take where it stopped."""

    async def undo(self, *, only_one: bool) -> int:
        """Takes the last command back, and returns the number of undos in the take.

        Unless `only_one`, it goes back past refused commands, to before the last that ran.
        """

    def send(self, command: Command, sampled_ns: int) -> Command:
        """Publishes a step command, and returns it with its sender and sequence number."""


class WorldModels(Protocol):
    """The world models that can predict a take as it is recorded."""

    async def listing(self) -> list[Json]:
        """Each one's `id`, `label` and `state`, and whether it is `available`."""

    def choose(self, model: str) -> None:
        """Has this one predict from now on, or none if it is empty. Raises `WspError`."""

    def video(self, name: str) -> Path | None:
        """The video that a `model_result` message has named."""


class TakeLibrary(Protocol):
    """The takes on disk, by their folders' names or their ids. Call these in a thread."""

    def page(self, query: TakeQuery) -> Json:
        """The `takes` on one page, their `total` on all pages, and how far `indexing` lags."""

    def names(self, query: TakeQuery) -> list[str]:
        """The folder of each take that the query chooses."""

    def summary(self, query: TakeQuery) -> Json:
        """Totals under `tasks` and `operators`, and the bags that are `skipped`."""

    def quality(self, query: TakeQuery) -> Json:
        """The summary of `wsp quality` for those takes, and the text of its `queue`."""

    def rollouts(self, query: TakeQuery) -> Json:
        """The `reports` of `wsp report` for those takes."""

    def find(self, name: str) -> ListedTake:
        """Raises `WspError` if there is no such take, even in the bin."""

    def row(self, take: ListedTake) -> Json:
        """A take as a page gets it."""

    def thumbnail(self, name: str) -> bytes:
        """A small JPEG of how the take ended."""

    def review_files(self, name: str) -> Files:
        """The review page's data files."""

    def review(self, name: str, change: ReviewChange) -> ListedTake:
        """Saves a label or a note beside the bag."""

    def move(self, name: str, *, to_bin: bool) -> ListedTake:
        """Discards a closed take, or restores one."""

    def start_export(self, order: ExportOrder) -> Json:
        """Begins an export, and returns it as `exports` lists it."""

    def exports(self) -> list[Json]:
        """The latest exports, with the state or the result of each."""

    async def follow(self) -> None:
        """Keeps up with changes that others make to the folder. It never returns."""


class TakeStore(TakeLibrary, Protocol):
    """What the arms' console needs besides."""

    output_root: Path

    def collected(self, query: TakeQuery) -> Counter[Entry]:
        """How many usable takes each episode and start frame has."""

    def fork(self, name: str, seconds: float) -> Path:
        """The bag of a new, interrupted take, which is a policy's take up to that time."""

    def export(self, name: str, *, brief: bool) -> Json:
        """Writes a Task 3 folder and describes it. `brief` leaves out the trace and row."""

    def evaluate(self, name: str) -> Json:
        """The validation report. The take may be open."""
