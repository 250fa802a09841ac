"""Carries out the operator's requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wsp_console.backend import Backend, Json
from wsp_console.board import Board
from wsp_console.options import Options
from wsp_console.protocol import Request
from wsp_core.episodes import episode_id, parse_episode_id
from wsp_core.errors import WspError
from wsp_core.records import Command

# Enough to type ahead, and too few for the arm to run on long after the keys stop.
MOST_PENDING = 4


class Desk:
    def __init__(self, backend: Backend, board: Board, options: Options) -> None:
        self.backend = backend
        self.board = board
        self.options = options
        self.default_episode_id = options.episode_id
        self.opened = asyncio.Event()  # Requests that come while the simulator loads wait for it.
        self._changing = asyncio.Lock()

    def command(self, request: Request) -> None:
        name, board = request.command_name, self.board
        if name is None:
            return
        if board.activity:
            raise WspError(f"{board.activity}: the key was ignored")
        if board.info is None or not board.is_open:
            raise WspError("no take is open: press Start take")
        if len(board.pending) >= MOST_PENDING:
            raise WspError(f"the arm is {MOST_PENDING} commands behind: that one was ignored")
        is_key = request.type == "keydown"
        command = Command(
            arm=request.active_arm or request.arm or board.info.robot.arms[0].name,
            name=name,
            scale=request.scale,
            human=request.human,
            take_id=board.info.take_id,
            source="keyboard" if is_key else request.source,
            operator_name=request.operator_name or self.options.operator_name,
            key_code=(request.code or request.key) if is_key else "",
            client_time_ms=request.client_time_ms or 0.0,
        )
        self.backend.send(command)
        board.pending.append(command)
        board.announce()

    async def carry_out(self, request: Request) -> Json | None:
        """Anything but a command. Returns the reply, if there is one besides the status."""
        await self.opened.wait()
        if request.type in ("start_session", "reset"):
            await self.start(request)
            return None
        if request.type == "export_trace":
            return {"type": "artifact", **await self.export(request)}
        if request.type == "evaluate_trace":
            report = await self.evaluate(request)
            return {"type": "eval_result", **report["summary"], "result": report}
        discard = request.type == "discard"
        async with self._busy("Saving the take"):
            bag = await self._end(request, discard=discard)
        return {"type": "ended", "discarded": discard, "bag": bag}

    @asynccontextmanager
    async def _busy(self, activity: str) -> AsyncIterator[None]:
        """Holds new commands off, and lets those already sent finish first."""
        async with self._changing:
            self.board.activity = activity
            try:
                await self.board.until(lambda: not self.board.pending)
                self.board.announce()
                yield
            finally:
                self.board.activity = None
                self.board.announce()

    async def start(self, request: Request) -> None:
        board, name = self.board, request.episode_id
        if not name:
            task, index = parse_episode_id(self.default_episode_id)
            name = episode_id(
                request.task or task, index if request.episode is None else request.episode
            )
        frame_id = self.options.frame_id if request.frame_id is None else request.frame_id
        asked: Json = {"client_session_id": request.client_session_id}
        before, board.extras = board.extras, asked | {"episode_id": name, "frame_id": frame_id}
        async with self._busy("Setting the scene up"):
            try:
                started = await self.backend.start(name, frame_id)
            finally:
                board.extras = before
            board.extras = asked | started.model_dump(exclude={"take_id"})
            await board.until(
                lambda: board.info and board.info.take_id == started.take_id and board.has_picture
            )

    async def _end(self, request: Request, *, discard: bool) -> str | None:
        bag = await self.backend.end(request.operator_name, discard=discard)
        await self.board.until(lambda: not self.board.is_open)
        return str(bag) if bag else None

    async def _chosen_take(self, request: Request) -> str:
        """The one that is named, or the current one once its commands are saved."""
        board = self.board
        current = board.info.take_id if board.info else None
        if request.take_id and request.take_id != current:
            return request.take_id
        await board.until(lambda: not board.pending)
        if current is None or not board.tally.commands:
            raise WspError("the take has no commands: start one, and move an arm first")
        return current

    async def export(self, request: Request) -> Json:
        take_id, board = await self._chosen_take(request), self.board
        if board.is_open and board.info and board.info.take_id == take_id:
            async with self._busy("Saving the take"):
                await self._end(request, discard=False)
        return await self.backend.export(take_id, brief=request.brief)

    async def evaluate(self, request: Request) -> Json:
        return await self.backend.evaluate(await self._chosen_take(request))
