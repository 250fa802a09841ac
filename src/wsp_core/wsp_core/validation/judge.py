"""Judges a take's commands in order. The validator node and `wsp validate` both use it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from wsp_core.control.commands import CONTINUOUS
from wsp_core.records import Status
from wsp_core.validation.checks import run_checks
from wsp_core.validation.evidence import BadEvidence, Entry, read_evidence, section
from wsp_core.validation.motion import check_window
from wsp_core.validation.thresholds import Thresholds


@dataclass(frozen=True)
class Finding:
    check: str
    index: int | None  # The position in the command log, from 1. None for the whole take.
    message: str


@dataclass
class Judgement:
    row: dict[str, Any] | None = None  # None if the entry could not be judged.
    failures: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)

    @property
    def status(self) -> Status:
        return "fail" if self.failures else "warning" if self.warnings else "pass"


class Judge:
    def __init__(
        self,
        limits: Thresholds,
        *,
        needs_measured: bool,
        locked_right: Sequence[float] | None = None,
        after_index: int = 0,
    ) -> None:
        self._limits = limits
        self._needs_measured = needs_measured
        self._locked_right = locked_right
        self._position = self._last_index = after_index
        self._last_sequence: dict[str, int] = {}

    def judge(self, entry: Entry) -> Judgement:
        self._position += 1
        judgement = Judgement()
        if problem := self._order_problem(entry):
            judgement.failures.append(Finding("order", self._position, problem))
        try:
            if entry.get("command") == CONTINUOUS:
                command, arm, outcomes = CONTINUOUS, None, check_window(entry, self._limits)
            else:
                evidence = read_evidence(entry, needs_measured=self._needs_measured)
                command, arm = evidence.command, evidence.arm
                outcomes = run_checks(evidence, self._limits, self._locked_right)
        except BadEvidence as error:
            judgement.failures.append(Finding(error.check, self._position, str(error)))
            return judgement

        for check, outcome in outcomes.items():
            if outcome and "failure" in outcome:
                judgement.failures.append(Finding(check, self._position, outcome["failure"]))
            elif outcome and "warning" in outcome:
                judgement.warnings.append(Finding(check, self._position, outcome["warning"]))
        judgement.row = {
            "index": self._position,
            "command": command,
            "arm": arm,
            "planner": entry.get("planner"),
            "path_steps": entry.get("path_steps"),
            "plan_error": entry.get("plan_error"),
            **outcomes,
        }
        return judgement

    def _order_problem(self, entry: Entry) -> str | None:
        problem = None
        index, previous = entry.get("index"), self._last_index
        self._last_index = index if isinstance(index, int) else previous + 1
        if self._last_index != previous + 1:
            problem = f"command {index} follows command {previous}"

        event = section(entry, "input_event")
        sender, sequence = str(event.get("sender")), event.get("sequence")
        if isinstance(sequence, int) and sequence > 0:
            # Gaps are refused commands, which are not in the log.
            if sequence <= (last := self._last_sequence.get(sender, 0)):
                problem = f"{sender} sent this as number {sequence}, but it ran after {last}"
            self._last_sequence[sender] = sequence
        return problem
