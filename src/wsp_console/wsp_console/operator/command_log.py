"""The open take's commands and their verdicts."""

from collections.abc import Iterable

from wsp_core.clock import TICK_S
from wsp_core.io.json_text import Json
from wsp_core.records import CommandResult, Verdict

_SHOWN_ROWS = 200


class CommandLog:
    """Rows by number. A result and its verdict come on different topics, in either order."""

    def __init__(
        self, results: Iterable[CommandResult] = (), verdicts: Iterable[Verdict] = ()
    ) -> None:
        self._rows: dict[int, Json] = {}
        self._failed: set[int] = set()
        self.received = self.commands = self.scripted = 0  # Of the rows that are counted.
        for result in results:
            self.add_result(result)
            self.count(result.number)
        for verdict in verdicts:
            self.add_verdict(verdict)

    def _update(self, number: int, fields: Json) -> Json:
        row = self._rows.setdefault(number, {"number": number})
        row |= fields
        return row

    def add_result(self, result: CommandResult) -> Json:
        """Enters a command's result, and returns its row."""
        command = result.command
        fields: Json = {"arm": command.arm, "command": command.name, "scale": command.scale}
        fields["seconds"] = result.after.tick * TICK_S
        return self._update(
            result.number, fields | {"ran": not result.refusal, "human": result.human}
        )

    def add_verdict(self, verdict: Verdict) -> Json:
        """Enters a command's verdict, and returns its row."""
        if verdict.status == "fail":
            self._failed.add(verdict.number)
        return self._update(
            verdict.number, {"status": verdict.status, "messages": verdict.messages}
        )

    def count(self, number: int) -> None:
        """Adds a command to the totals. Call it once for each, in order."""
        row = self._rows.get(number, {})
        self.received = number
        self.commands += row.get("ran", False)
        self.scripted += not row.get("human", True)

    def up_to(self, number: int) -> "CommandLog":
        """A copy that ends with the command of that number."""
        log = CommandLog()
        log._rows = {n: row for n, row in self._rows.items() if n <= number}
        log._failed = {n for n in self._failed if n <= number}
        for n in sorted(log._rows):
            log.count(n)
        return log

    @property
    def failed(self) -> int:
        """How many commands failed validation."""
        return len(self._failed)

    def last_rows(self) -> list[Json]:
        """The newest rows that a page shows, oldest first."""
        return [self._rows[number] for number in sorted(self._rows)[-_SHOWN_ROWS:]]
