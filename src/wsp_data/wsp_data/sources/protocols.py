"""What a kind of path must offer, and what it may.

`EpisodeSource` is all that an export needs. Each further protocol lets one more command accept
the path. Those that need a simulator are in `wsp.workflows.sources`.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from wsp_core.library import TakeFacts
from wsp_core.quality.records import Assessment
from wsp_core.takes import TakeStatus, status_of
from wsp_data.review.episode import ReviewList
from wsp_data.sources.episode_data import EpisodeData, Sampling

if TYPE_CHECKING:
    from wsp_core.validation.judge import Finding
    from wsp_data.audit.labels import AuditThresholds, Metrics
    from wsp_data.audit.takes import LinkLog


@dataclass(frozen=True)
class Summary:
    """The few facts about a source by which it is listed and chosen."""

    id: str  # The same wherever the source lies. A dataset holds each id once.
    kind: str  # Its name among the sources, such as `arm_bag`.
    task: str = ""
    source_type: str = "unknown"  # Or `human_teleoperation`, `scripted`, or a policy's.
    success: bool | None = None  # None if it was not recorded.
    label: str = ""  # A reviewer's: `good`, `unsure` or `bad`.
    origin: str = "unknown"  # Or what moved: `simulator`, `mock` or `robot`.


class EpisodeSource(Protocol):
    """A kind of path that holds episodes. List your class in the entry points `wsp.sources`."""

    def __init__(self, path: Path) -> None:
        """Keeps a path that `matches` accepted, and reads nothing yet."""

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether this file or folder, which exists, is of this kind. It must be quick."""

    def summary(self) -> Summary:
        """Its id and outcome, without decoding its streams. Raises `WspError` if unreadable."""

    def episodes(self, sampling: Sampling) -> Iterator[EpisodeData]:
        """Each episode as rows at a fixed rate. Raises `WspError` if it cannot be sampled so."""


@dataclass(frozen=True)
class ValidationReport:
    """What validation found. Any failure fails the take, and no warning does."""

    failures: list["Finding"]
    warnings: list["Finding"]
    checked: str  # What was looked at, such as "12 commands".
    details: dict[str, Any] = field(default_factory=dict, repr=False)  # More keys for `as_json`.
    state: str = "finished"  # How the take ended, as `status_of` takes it.
    cause: str = ""  # Of an interruption, where that is known.
    not_checked: list["Finding"] = field(default_factory=list)  # What the take could not show.

    @property
    def passed(self) -> bool:
        """Whether there is no failure."""
        return not self.failures

    @property
    def status(self) -> TakeStatus:
        """`recording`, `interrupted`, or for a finished take `passed` or `failed`."""
        return status_of(self.state, valid=self.passed)

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why its status is not `passed`, as a sentence for each cause."""
        interrupted = ["it was interrupted" + (f": {self.cause}" if self.cause else "")]
        failures = (
            (f"command {found.index}: " if found.index else "") + (found.message or found.check)
            for found in self.failures
        )
        return (*(interrupted if self.status == "interrupted" else ()), *failures)

    def as_json(self) -> dict[str, Any]:
        """What `wsp validate --json` prints."""
        summary = {"trace_contract_pass": int(self.passed), **self.details.get("summary", {})}
        return self.details | {
            "recording_state": self.state,
            "status": self.status,
            "summary": summary,
            "failures": [asdict(finding) for finding in self.failures],
            "warnings": [asdict(finding) for finding in self.warnings],
            "not_checked": [asdict(finding) for finding in self.not_checked],
        }


@runtime_checkable
class Inspectable(Protocol):
    """For `wsp inspect`, which otherwise prints the summary."""

    def inspect(self) -> dict[str, Any]:
        """What is really there, as JSON, with `kind` first and a list of `problems` last."""


@runtime_checkable
class Validatable(Protocol):
    """For `wsp validate`. An export leaves out a source that fails."""

    def validate(self) -> ValidationReport:
        """Compares what was asked with what was measured."""


@runtime_checkable
class Listable(Protocol):
    """For a take that wsp recorded, which `wsp takes` and the console list."""

    def facts(self) -> TakeFacts:
        """Its row in the list. This reads and validates the whole bag."""


@runtime_checkable
class Assessable(Protocol):
    """For `wsp quality`, which otherwise measures the rows and frames of `episodes`."""

    def assess(self) -> Assessment:
        """Its one episode's measures, and the flags that need no other episode."""


@runtime_checkable
class Fingerprinted(Protocol):
    """For the exports, which notice a recording that they are given twice."""

    def recording_fingerprint(self) -> str:
        """The same for a copy of this recording under another id, but not for a second run."""


@runtime_checkable
class Reviewable(Protocol):
    """For `wsp view`."""

    def review(self) -> ReviewList:
        """Each episode's title, and a function that opens it for the review page."""


@runtime_checkable
class Auditable(Protocol):
    """For `wsp audit` and `--clean-only`."""

    def audit(self, thresholds: "AuditThresholds") -> tuple["Metrics", "LinkLog"]:
        """The figures that the thresholds judge, and the timings that `--plot` draws."""


@runtime_checkable
class Spoolable(Protocol):
    """For a source that would otherwise be read again for each camera."""

    def spool(self) -> None:
        """Called before an export asks for anything, so that the first read keeps the frames."""
