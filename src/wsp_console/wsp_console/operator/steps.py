"""The step commands that a page sends, and taking them back and doing them again."""

import asyncio
from contextlib import suppress

from wsp_console.operator.state import ConsoleState
from wsp_console.protocol import Request
from wsp_console.services import Graph
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.records import Command

# Enough to type ahead, and too few for the arm to run on long after the keys stop.
MOST_PENDING = 4


class Steps:
    """Keeps steps, undos and redos in the order in which they were typed."""

    def __init__(
        self, graph: Graph, state: ConsoleState, changing: asyncio.Lock, default_operator: str
    ) -> None:
        """`changing` is held by whatever starts or ends a take."""
        self._graph, self._state, self._changing = graph, state, changing
        self._default_operator = default_operator
        self._undoing = 0
        self._held: list[Request] = []  # Typed straight after an undo.

    def void_waiting(self) -> None:
        """Drops the steps that have not been sent."""
        self._held.clear()

    def send(self, request: Request) -> None:
        """Sends a step, or for `redo` the last one that was undone. Raises `WspError` if not."""
        name, state = request.command_name, self._state
        if name is None:
            return
        if state.activity:
            raise WspError(f"{state.activity}: the key was ignored")
        if state.info is None or not state.is_open:
            raise WspError("no take is open: press Start take")
        if len(state.pending) + len(self._held) >= MOST_PENDING:
            raise WspError(f"the arm is {MOST_PENDING} commands behind: that one was ignored")
        if self._undoing:
            self._held.append(request)
            return
        is_key = request.type == "keydown"
        command = Command(
            arm=request.active_arm or request.arm or state.info.robot.arms[0].name,
            name=name,
            scale=request.scale,
            human=request.human,
            take_id=state.info.take_id,
            source="keyboard" if is_key else request.source,
            operator_name=request.operator_name or self._default_operator,
            key_code=(request.code or request.key) if is_key else "",
            client_time_ms=request.client_time_ms or 0.0,
        )
        if request.type == "redo":
            command = self._undone_last(command)
        else:
            state.undone.clear()
        state.pending.append(self._graph.send(command, request.sampled_ns))
        state.announce()

    def _undone_last(self, asked: Command) -> Command:
        if not self._state.undone:
            raise WspError("there is nothing to redo")
        row = self._state.undone.pop()
        same = {"arm": row["arm"], "name": row["command"], "scale": row["scale"]}
        return asked.model_copy(update=same | {"human": asked.human and row["human"]})

    async def undo(self, *, only_one: bool) -> Json:
        """Runs after the commands that were typed before it, and before those typed after."""
        state = self._state
        if self._held:
            self._held.pop()  # It has not run, so that is all there is to take back.
            return {"type": "undone", "undos": state.undos}
        self._undoing += 1
        try:
            async with self._changing:
                await state.until(lambda: not state.pending)
                rows = state.log.last_rows()
                undos = await self._graph.undo(only_one=only_one)
                await state.until(lambda: state.undos >= undos)
                gone = (row for row in rows if row["number"] > state.log.received)
                state.undone += [row for row in gone if row.get("ran")]
                state.announce()
        finally:
            self._undoing -= 1
            while self._held and not self._undoing:
                with suppress(WspError):  # The take has ended meanwhile.
                    self.send(self._held.pop(0))
        return {"type": "undone", "undos": undos}
