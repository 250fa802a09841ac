"""Carries out the operator's requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wsp_console.backend import Backend, Json
from wsp_console.board import Board
from wsp_console.protocol import Request
from wsp_core.errors import WspError
from wsp_core.records import Command

# Enough to type ahead, and too few for the arm to run on long after the keys stop.
MOST_PENDING = 4


class Desk:
    def __init__(self, backend: Backend, board: Board, *, episode_id: str, frame_id: int) -> None:
        self.backend = backend
        self.board = board
        self.default_episode_id = episode_id
        self.default_frame_id = frame_id
        self.operator_name = ""
        self._changing = asyncio.Lock()

    def command(self, request: Request) -> None:
        name, board = request.command_name, self.board
        if name is None:
            return
        if board.activity:
            raise WspError(f"{board.activity}: the key was ignored")
        if board.info is None or not board.is_open:
            raise WspError("no take is open: press Start take")
        if board.pending >= MOST_PENDING:
            raise WspError(f"the arm is {MOST_PENDING} commands behind: that one was ignored")
        is_key = request.type == "keydown"
        self.backend.send(
            Command(
                arm=request.active_arm or request.arm or board.info.robot.arms[0].name,
                name=name,
                scale=request.scale,
                human=request.human,
                take_id=board.info.take_id,
                source="keyboard" if is_key else request.source,
                operator_name=request.operator_name or self.operator_name,
                key_code=(request.code or request.key) if is_key else "",
                client_time_ms=request.client_time_ms or 0.0,
            )
        )
        board.pending += 1
        board.announce()

    async def carry_out(self, request: Request) -> Json | None:
        """Anything but a command. Returns the reply, if there is one besides the status."""
        if request.type in ("start_session", "reset"):
            frame_id = self.default_frame_id if request.frame_id is None else request.frame_id
            await self.start(request.episode_id or self.default_episode_id, frame_id)
            return None
        if request.type == "export_trace":
            return await self._export(request)
        bag = await self._end(request, discard=request.type == "discard")
        return {"type": "ended", "discarded": request.type == "discard", "bag": bag}

    @asynccontextmanager
    async def _busy(self, activity: str) -> AsyncIterator[None]:
        """Holds new commands off, and lets those already sent finish first."""
        async with self._changing:
            self.board.activity = activity
            self.board.announce()
            try:
                await self.board.until(lambda: not self.board.pending)
                yield
            finally:
                self.board.activity = None
                self.board.announce()

    async def start(self, episode_id: str, frame_id: int) -> None:
        board = self.board
        async with self._busy("Setting the scene up"):
            take_id = await self.backend.start(episode_id, frame_id)
            await board.until(lambda: board.info and board.info.take_id == take_id)

    async def _end(self, request: Request, *, discard: bool) -> str | None:
        async with self._busy("Saving the take"):
            bag = await self.backend.end(request.operator_name, discard=discard)
            await self.board.until(lambda: not self.board.is_open)
        return str(bag) if bag else None

    async def _export(self, request: Request) -> Json:
        board = self.board
        current = board.info.take_id if board.info else None
        take_id = request.take_id or current
        if take_id is None or (take_id == current and not (board.tally.commands or board.pending)):
            raise WspError("there is nothing to export: move an arm first")
        if take_id == current and board.is_open:
            await self._end(request, discard=False)
        return {"type": "artifact", **await self.backend.export(take_id)}
