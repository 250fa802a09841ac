"""What a list of takes shows of each one, and how takes are chosen for it."""

from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError

from wsp_core.errors import WspError, unknown_name
from wsp_core.io.json_text import Json
from wsp_core.quality.records import Assessment, Flag, FlagName
from wsp_core.records import Record
from wsp_core.takes import Label, SourceType, TakeOrigin, TakeStatus

MOST_NOTE_CHARACTERS = 2000

SortKey = Literal["started", "episode", "operator", "duration", "status", "success", "label"]


class TakeFacts(Record):
    """What a take's bag says of it, and what validation found."""

    id: str
    kind: str  # `arm_bag` or `humanoid_bag`.
    task: str
    episode_id: str = ""
    frame_id: int = 0
    instruction: str
    operator_name: str
    started_unix_s: float
    duration_s: float  # On the take's own clock.
    mode: Literal["step", "continuous"]
    commands: int = 0
    undos: int = 0
    backend: str
    robot: str = ""  # Its name, in a take of arms.
    origin: TakeOrigin
    source_type: SourceType
    status: TakeStatus
    valid: bool  # Whether validation found no failure, so far if the take is not finished.
    reasons: tuple[str, ...]  # Why it was interrupted, and each failure.
    success: bool | None = None  # None where nothing judges the task, as on a real robot.
    camera: str  # The main one.
    details: Json = Field(default_factory=dict)  # What only its kind has.
    flags: tuple[Flag, ...] = ()  # Why it may be poor to learn from.
    # Only on its way into the index, which keeps it apart from the row.
    assessment: Assessment | None = Field(default=None, exclude=True, repr=False)


class ListedTake(TakeFacts):
    """A take's facts, where its bag lies, and what its reviewers said."""

    bag: Path
    discarded: bool
    label: Label
    note: str
    reviewer: str

    @property
    def can_correct(self) -> bool:
        """Whether it is a policy's, and replay can bring it back to any of its moments."""
        is_replayable = self.origin == "simulator" and self.status != "recording"
        return is_replayable and bool(self.details.get("policy"))

    @property
    def can_continue(self) -> bool:
        """Whether replay can bring it back to where it was interrupted."""
        is_replayable = self.kind == "arm_bag" and self.origin == "simulator"
        return self.status == "interrupted" and is_replayable and not self.discarded


class TakeQuery(Record):
    """Which takes to list, and in what order. A field that is left out chooses any take."""

    model_config = ConfigDict(extra="forbid", str_max_length=500)

    search: str = ""  # Words that must all be in its names, instruction, note or reasons.
    task: str | None = None
    operator: str | None = None
    since: date | None = None  # In local time. Both days count.
    until: date | None = None
    status: TakeStatus | None = None
    label: Literal["good", "unsure", "bad", "none"] | None = None
    origin: TakeOrigin | None = None
    flag: Literal[FlagName, "any", "none"] | None = None
    success: bool | None = None
    failed: bool = False  # Only those that failed validation, finished or not.
    discarded: bool = False  # Those in the bin, in place of the others.
    kind: str | None = None
    backend: str | None = None
    robot: str | None = None
    sort: SortKey = "started"
    ascending: bool = False
    offset: int = Field(default=0, ge=0, lt=2**31)
    limit: int | None = Field(default=None, ge=0, lt=2**31)

    @classmethod
    def of(cls, **given: Any) -> "TakeQuery":
        """From what a user typed. Raises `WspError`, naming the field that is wrong."""
        try:
            return cls(**given)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            if name not in cls.model_fields:
                raise WspError(unknown_name("filter", name, cls.model_fields)) from error
            advice = "write a date such as 2026-03-31" if "date" in first["type"] else first["msg"]
            raise WspError(f"{name} cannot be {str(first['input'])[:60]!r}: {advice}") from error


class ReviewChange(Record):
    """A reviewer's edit. What it leaves out stays as it is, so two people's edits merge."""

    model_config = ConfigDict(extra="forbid")

    label: Label | None = None
    note: str | None = Field(default=None, max_length=MOST_NOTE_CHARACTERS)
    success: Literal["yes", "no", ""] | None = None  # Of a robot's take. Empty clears the mark.
    note_before: str | None = None  # The note as this reviewer last saw it.
    reviewer: str = Field(default="", max_length=200)
