"""Verdicts on commands as they happen, from the same entries that an export would hold."""

from wsp_core.records import CommandResult, Verdict
from wsp_core.validation.judge import Judge
from wsp_core.validation.thresholds import Thresholds
from wsp_data.bags.take import RecordedTake
from wsp_data.export.task3.entries import Json, evidence_entry


class LiveJudge:
    def __init__(self, limits: Thresholds) -> None:
        self._limits = limits
        self._last = ("", 0)
        self._judge: Judge | None = None

    def verdict(self, result: CommandResult) -> Verdict:
        if result.take_id != self._last[0] or result.number <= self._last[1]:
            self._judge = None  # A new take, a continued one, or an undo.
        self._last = (result.take_id, result.number)
        if result.refusal:
            status, notes = "refused", [("refused", result.refusal)]
        else:
            if self._judge is None:
                self._judge = Judge(self._limits, needs_measured=True, after_index=result.index - 1)
            judgement = self._judge.judge(evidence_entry(result))
            status = judgement.status
            notes = [(f.check, f.message) for f in (*judgement.failures, *judgement.warnings)]
        return Verdict.model_validate(
            {
                "take_id": result.take_id,
                "number": result.number,
                "status": status,
                "checks": [check for check, _ in notes],
                "messages": [message for _, message in notes],
            }
        )


def evidence_trace(take: RecordedTake) -> Json:
    """Only what the validator reads of a take's trace, which is much quicker to make."""
    ran = [c.name for c, r in zip(take.commands, take.results, strict=False) if not r.refusal]
    return {
        "format_version": take.info.format_version,
        "screen_step_px": take.info.settings.screen_step_px,
        "commands": ran,
        "command_log": [evidence_entry(result) for result in take.executed],
        "recording_problems": take.problems(),
    }
