"""Judges a take's commands in order. The validator node and `wsp validate` both use it."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsp_core.records import CommandResult, Status, Verdict
from wsp_core.validation.checks import Outcomes, check_step
from wsp_core.validation.evidence import BadEvidence, LoggedCommand, StepEvidence
from wsp_core.validation.motion import check_window
from wsp_core.validation.results import logged_command
from wsp_core.validation.thresholds import Thresholds


@dataclass(frozen=True)
class Finding:
    """One failure or warning, under the name of the check that found it."""

    check: str
    index: int | None  # The position in the command log, from 1. None for the whole take.
    message: str


@dataclass(frozen=True)
class SpanFinding(Finding):
    """A finding about one camera or joint, between two times in seconds from the take's start."""

    subject: str
    start_s: float
    end_s: float


@dataclass(slots=True)
class Judgement:
    """What the checks found of one command. `outcomes` is empty if its evidence was bad."""

    outcomes: Outcomes
    failures: list[Finding]
    warnings: list[Finding]


class Judge:
    """Checks each command's evidence, and that it follows the command before.

    `locked_right` is the joint vector that the right arm must hold whenever it is idle.
    `after_index` is the number of commands that ran before the first one given.
    """

    def __init__(
        self, limits: Thresholds, locked_right: Sequence[float] | None = None, after_index: int = 0
    ) -> None:
        self._limits = limits
        self._locked_right = locked_right
        self._position = self._last_index = after_index
        self._last_sequence: dict[str, int] = {}

    def judge(self, command: LoggedCommand) -> Judgement:
        """Judge the take's next command."""
        self._position += 1
        judgement, evidence = Judgement({}, [], []), command.evidence
        if problem := self._order_problem(command):
            judgement.failures.append(Finding("order", self._position, problem))
        if isinstance(evidence, BadEvidence):
            judgement.failures.append(Finding(evidence.check, self._position, str(evidence)))
        elif isinstance(evidence, StepEvidence):
            judgement.outcomes = check_step(evidence, self._limits, self._locked_right)
        else:
            judgement.outcomes = check_window(evidence, self._limits)
        for check, outcome in judgement.outcomes.items():
            if outcome and "failure" in outcome:
                judgement.failures.append(Finding(check, self._position, outcome["failure"]))
            elif outcome and "warning" in outcome:
                judgement.warnings.append(Finding(check, self._position, outcome["warning"]))
        return judgement

    def _order_problem(self, command: LoggedCommand) -> str | None:
        problem, previous = None, self._last_index
        self._last_index = previous + 1 if command.index is None else command.index
        if self._last_index != previous + 1:
            problem = f"command {command.index} follows command {previous}"
        sender, sequence = command.sender, command.sequence
        if sequence > 0:
            # Gaps are refused commands, which are not in the log.
            if sequence <= (last := self._last_sequence.get(sender, 0)):
                problem = f"{sender} sent this as number {sequence}, but it ran after {last}"
            self._last_sequence[sender] = sequence
        return problem


class LiveJudge:
    """Gives a verdict on each result as it arrives, across takes and undos."""

    def __init__(self, limits: Thresholds) -> None:
        self._limits = limits
        self._take_id, self._number = "", 0
        self._judge: Judge | None = None

    def verdict(self, result: CommandResult) -> Verdict:
        """Judge one result, refused or not. Failures are listed before warnings."""
        if result.take_id != self._take_id or result.number <= self._number:
            self._judge = None  # A new take, a continued one, or an undo.
        self._take_id, self._number = result.take_id, result.number
        status: Status = "refused"
        findings = [Finding("refused", None, result.refusal)]
        if not result.refusal:
            self._judge = self._judge or Judge(self._limits, after_index=result.index - 1)
            judgement = self._judge.judge(logged_command(result))
            findings = judgement.failures + judgement.warnings
            status = "fail" if judgement.failures else "warning" if findings else "pass"
        return Verdict(
            take_id=result.take_id,
            number=result.number,
            status=status,
            checks=tuple(finding.check for finding in findings),
            messages=tuple(finding.message for finding in findings),
        )
