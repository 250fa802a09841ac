"""Carries out the operator's requests."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from wsp_console.operator.options import Options
from wsp_console.operator.queue_progress import next_place, outstanding
from wsp_console.operator.state import ConsoleState
from wsp_console.protocol import Request
from wsp_console.services import Graph, Json, TakeStore
from wsp_core.episodes import episode_id, parse_episode_id
from wsp_core.errors import WspError
from wsp_core.io.queues import Entry
from wsp_core.records import Command, Drive
from wsp_core.takes import Review

# Enough to type ahead, and too few for the arm to run on long after the keys stop.
MOST_PENDING = 4


class TeleopRequestHandler:
    def __init__(
        self,
        backend: Graph,
        shelf: TakeStore,
        board: ConsoleState,
        options: Options,
        queue: list[Entry],
    ) -> None:
        """With no `queue`, it is the episodes of the open take's task."""
        self.backend = backend
        self.shelf = shelf
        self.board = board
        self.options = options
        self.default_episode_id = options.episode_id
        self.opened = asyncio.Event()  # Requests that come while the simulator loads wait for it.
        self._given_queue = queue
        self._place = -1  # In the queue.
        self._placed_take = ""  # The take that was open when that place was set.
        self._changing = asyncio.Lock()
        self._undoing = 0
        self._held: list[Request] = []  # Commands typed straight after an undo.

    def command(self, request: Request) -> None:
        if request.type == "stop":
            self.backend.stop()
        elif request.type == "drive":
            self._drive(request)
        elif request.type == "tracking":
            self._track(request)
        else:
            self._step(request)

    def _track(self, request: Request) -> None:
        if request.xr and (info := self.board.info) and self.board.is_open:
            who = request.operator_name or self.options.operator_name
            given = {"human": request.human, "take_id": info.take_id, "operator_name": who}
            self.backend.track(request.xr.tracking().model_copy(update=given), request.sampled_ns)

    def _drive(self, request: Request) -> None:
        info = self.board.info
        if info is None or not self.board.is_open or self.board.activity:
            return  # It streams, so some always arrive as a take ends.
        if info.settings.mode != "continuous":
            raise WspError("this take is in step mode: start a continuous one")
        self.backend.drive(
            Drive(
                frame=request.frame,
                arms=request.arms,
                hold=request.hold,
                human=request.human,
                take_id=info.take_id,
                operator_name=request.operator_name or self.options.operator_name,
                raw_json=json.dumps(request.raw),
            ),
            request.sampled_ns,
        )

    def _step(self, request: Request) -> None:
        name, board = request.command_name, self.board
        if name is None:
            return
        if board.activity:
            raise WspError(f"{board.activity}: the key was ignored")
        if board.info is None or not board.is_open:
            raise WspError("no take is open: press Start take")
        if len(board.pending) + len(self._held) >= MOST_PENDING:
            raise WspError(f"the arm is {MOST_PENDING} commands behind: that one was ignored")
        if self._undoing:
            self._held.append(request)
            return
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
        board.pending.append(self.backend.send(command, request.sampled_ns))
        board.announce()

    async def carry_out(self, request: Request) -> Json | None:
        await self.opened.wait()
        if request.type in ("reset_stop", "arm", "disarm"):
            await self.backend.set_safety(request.type.removesuffix("_stop"))
            return None
        if request.type == "undo":
            return await self._undo()
        if request.type == "evaluate_trace":
            report = await self.evaluate(request)
            return {"type": "eval_result", **report["summary"], "result": report}
        reply = await self._change(request)
        await self.take_stock()
        return reply

    async def _change(self, request: Request) -> Json | None:
        kind, take_id, board = request.type, request.take_id, self.board
        if kind in ("start_session", "reset"):
            await self.start(request)
        elif kind == "next":
            await self.start_next(request)
        elif kind == "export_trace":
            return {"type": "artifact", **await self.export(request)}
        elif kind in ("finish", "discard") and (not take_id or self._is_open(take_id)):
            async with self._busy("Saving the take"):
                bag = await self._end(request, discard=kind == "discard")
            return {"type": "ended", "discarded": kind == "discard", "bag": bag}
        elif kind in ("finish", "playback") or not take_id:
            raise WspError(f"{kind} does not apply here: check its take_id")
        elif kind == "continue":
            async with self._busy("Replaying the take to where it stopped"):
                await self.backend.resume(await self.shelf.resumable_bag(take_id))
                await board.until(lambda: self._is_open(take_id) and board.log.received)
        elif kind == "label":
            review = Review(label=request.label, note=request.note, reviewer=request.operator_name)
            await self.shelf.review(take_id, review)
            return {"type": "shelved", "take_id": take_id}
        else:
            moved = await self.shelf.move(take_id, to_bin=kind == "discard")
            return {"type": "shelved", "take_id": take_id, "bag": str(moved)}
        return None

    def _is_open(self, take_id: str) -> bool:
        return (
            self.board.is_open
            and self.board.info is not None
            and self.board.info.take_id == take_id
        )

    async def _undo(self) -> Json:
        """In the order typed: after the commands before it, and before those after."""
        board = self.board
        if self._held:
            self._held.pop()  # It has not run, so that is all there is to take back.
            return {"type": "undone", "undos": board.undos}
        self._undoing += 1
        try:
            async with self._changing:
                await board.until(lambda: not board.pending)
                undos = await self.backend.undo()
                await board.until(lambda: board.undos >= undos)
        finally:
            self._undoing -= 1
            while self._held and not self._undoing:
                with suppress(WspError):  # The take has ended meanwhile.
                    self.command(self._held.pop(0))
        return {"type": "undone", "undos": undos}

    async def _queue(self) -> list[Entry]:
        if self._given_queue:
            return self._given_queue
        info = self.board.info
        task = info.episode.task if info else parse_episode_id(self.default_episode_id)[0]
        listed = next((t.episodes for t in await self.backend.tasks() if t.task == task), ())
        return [(episode_id(task, episode.index), self.options.frame_id) for episode in listed]

    async def take_stock(self) -> None:
        """Updates the queue's progress, and the offer to continue the last take."""
        queue, takes = await self._queue(), await self.shelf.takes()
        last = next((take for take in takes if not self._is_open(take["take_id"])), None)
        here = self.board.info.backend if self.board.info else "robotwin"  # Only that starts idle.
        self.board.notes = {
            "queue": {"done": len(queue) - len(outstanding(queue, takes)), "total": len(queue)},
            "resumable": last if last and last["resumable"] and last["backend"] == here else None,
        }
        self.board.announce()

    async def start_next(self, request: Request) -> None:
        queue, info = await self._queue(), self.board.info
        if self.board.is_open and (self.board.has_moved or self.board.pending):
            async with self._busy("Saving the take"):
                await self._end(request, discard=False)
        names = [name for name, _ in queue]
        if info and info.take_id != self._placed_take and info.episode.episode_id in names:
            self._place = names.index(info.episode.episode_id)  # The operator chose it.
        self._placed_take = info.take_id if info else ""
        if (place := next_place(queue, await self.shelf.takes(), self._place)) is None:
            await self.take_stock()
            raise WspError(f"the queue is done: all {len(queue)} episodes have a valid take")
        self._place, (name, frame_id) = place, queue[place]
        await self.start(request.model_copy(update={"episode_id": name, "frame_id": frame_id}))
        self._placed_take = self.board.info.take_id if self.board.info else ""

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
                started = await self.backend.start(name, frame_id, request.mode)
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
        if current is None or not (board.log.commands or board.has_moved):
            raise WspError("the take has no commands: start one, and move an arm first")
        return current

    async def export(self, request: Request) -> Json:
        take_id = await self._chosen_take(request)
        if self._is_open(take_id):
            async with self._busy("Saving the take"):
                await self._end(request, discard=False)
        return await self.shelf.export(take_id, brief=request.brief)

    async def evaluate(self, request: Request) -> Json:
        return await self.shelf.evaluate(await self._chosen_take(request))
