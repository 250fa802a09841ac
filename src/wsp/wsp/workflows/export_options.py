"""What an export is asked for: which sources, and what kind of dataset."""

from dataclasses import dataclass, field
from typing import Any

from wsp.jobs.runner import RunnerOptions
from wsp.settings.models import Settings
from wsp_core.quality.records import FlagName
from wsp_data.audit.labels import AuditThresholds
from wsp_data.export.curation import (
    LABELLED_BAD,
)
from wsp_data.sources.episode_data import Sampling
from wsp_data.sources.protocols import (
    Summary,
)


@dataclass(frozen=True)
class Selection:
    """Which sources an export takes."""

    thresholds: AuditThresholds
    clean_only: bool = False
    source_type: str = ""  # If empty, any.
    success_only: bool = False
    include_invalid: bool = False
    skip_flagged: tuple[FlagName, ...] = ()
    skip_copies: bool = False

    def reason_to_skip(self, summary: Summary, audit: dict[str, Any] | None, failure: str) -> str:
        """Empty if the source is taken. `failure` is why it failed validation, if it did."""
        if self.clean_only and (audit is None or audit["reasons"]):
            return f"it is {audit['label']}: {audit['reasons'][0]}" if audit else "it has no audit"
        if self.source_type not in ("", summary.source_type):
            return f"its source is {summary.source_type}"
        if self.success_only and not summary.success:
            return "it is not known to have succeeded"
        if not self.include_invalid and (failure or summary.label == "bad"):
            return f"it failed validation: {failure}" if failure else LABELLED_BAD
        return ""


@dataclass(frozen=True)
class DatasetOptions:
    """What a dataset is to be. A field of `sampling` that was not given is left to the dataset."""

    settings: Settings
    selection: Selection
    sampling: Sampling
    writer: str = "lerobot"
    encoding: dict[str, Any] = field(default_factory=dict)  # Fields of LeRobot's `DatasetPlan`.
    runner: RunnerOptions = field(default_factory=RunnerOptions)
    rewrite: bool = False  # Whether episodes that are outdated are taken out or replaced.
