"""Carries out the requests of the arms' page."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from wsp_console.operator.options import Options
from wsp_console.operator.queue_progress import next_place, outstanding
from wsp_console.operator.state import ConsoleState
from wsp_console.protocol import Request
from wsp_console.services import Graph, TakeStore
from wsp_core.episodes import episode_id, parse_episode_id
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.io.queues import Entry
from wsp_core.records import Command, Drive
from wsp_core.takes import Review

# Enough to type ahead, and too few for the arm to run on long after the keys stop.
MOST_PENDING = 4


class TeleopRequestHandler:
    """Turns requests into calls of the graph and the take store, one change at a time."""

    def __init__(
        self,
        graph: Graph,
        store: TakeStore,
        state: ConsoleState,
        options: Options,
        queue: list[Entry],
    ) -> None:
        """An empty `queue` stands for all the episodes of the open take's task."""
        self.graph = graph
        self.store = store
        self.state = state
        self.options = options
        self.default_episode_id = options.episode_id
        self.opened = asyncio.Event()  # Requests that come while the simulator loads wait for it.
        self._given_queue = queue
        self._place = -1  # In the queue.
        self._placed_take = ""  # The take that was open when that place was set.
        self._changing = asyncio.Lock()
        self._undoing = 0
        self._held: list[Request] = []  # Commands typed straight after an undo.
        self._halts = 0  # Stops and disarms so far.

    def command(self, request: Request) -> None:
        """Sends a stop, a continuous input or a step. A step that cannot run raises `WspError`."""
        if request.type == "stop":
            self.graph.stop()
            self._void_waiting()
        elif request.type == "drive":
            self._drive(request)
        elif request.type == "tracking":
            self._track(request)
        else:
            self._step(request)

    def _void_waiting(self) -> None:
        """Nothing that was asked for before a stop or a disarm may move the robot after it."""
        self._halts += 1
        self._held.clear()

    def _track(self, request: Request) -> None:
        if request.xr and (info := self.state.info) and self.state.is_open:
            tracking = request.tracking(info.take_id, self.options.operator_name)
            self.graph.track(tracking, request.sampled_ns)

    def _drive(self, request: Request) -> None:
        info = self.state.info
        if info is None:
            return
        # Between takes it is passed on too, so that an input held all along is known to be.
        if info.settings.mode != "continuous" and self.state.is_open and not self.state.activity:
            raise WspError("this take is in step mode: start a continuous one")
        self.graph.drive(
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
        name, state = request.command_name, self.state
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
            operator_name=request.operator_name or self.options.operator_name,
            key_code=(request.code or request.key) if is_key else "",
            client_time_ms=request.client_time_ms or 0.0,
        )
        state.pending.append(self.graph.send(command, request.sampled_ns))
        state.announce()

    async def handle(self, request: Request) -> Json | None:
        """Carries out any other request, once the simulator has loaded."""
        if request.type == "disarm":
            self._void_waiting()
        halts = self._halts
        await self.opened.wait()
        if request.type in ("reset_stop", "arm", "disarm"):
            if request.type == "disarm" or halts == self._halts:
                await self.graph.set_safety(request.type.removesuffix("_stop"))
            return None
        if request.type == "undo":
            return await self._undo()
        if request.type == "evaluate_trace":
            report = await self.evaluate(request)
            return {"type": "eval_result", **report["summary"], "result": report}
        reply = await self._change(request)
        await self.refresh_progress()
        return reply

    async def _change(self, request: Request) -> Json | None:
        kind, take_id, state = request.type, request.take_id, self.state
        if kind in ("start_session", "reset"):
            await self.start(request)
        elif kind == "next":
            await self.start_next(request)
        elif kind == "export_trace":
            return {"type": "artifact", **await self.export(request)}
        elif kind in ("finish", "discard") and (not take_id or self._is_open(take_id)):
            bag = await self._end(request, discard=kind == "discard")
            return {"type": "ended", "discarded": kind == "discard", "bag": bag}
        elif kind in ("finish", "playback") or not take_id:
            raise WspError(f"{kind} does not apply here: check its take_id")
        elif kind == "continue":
            async with self._busy("Replaying the take to where it stopped"):
                await self.graph.resume(await self.store.resumable_bag(take_id))
                await state.until(lambda: self._is_open(take_id) and state.log.received)
        elif kind == "label":
            review = Review(label=request.label, note=request.note, reviewer=request.operator_name)
            await self.store.review(take_id, review)
            return {"type": "shelved", "take_id": take_id}
        else:
            moved = await self.store.move(take_id, to_bin=kind == "discard")
            return {"type": "shelved", "take_id": take_id, "bag": str(moved)}
        return None

    def _is_open(self, take_id: str) -> bool:
        info = self.state.info
        return self.state.is_open and info is not None and info.take_id == take_id

    async def _undo(self) -> Json:
        """Runs after the commands that were typed before it, and before those typed after."""
        state = self.state
        if self._held:
            self._held.pop()  # It has not run, so that is all there is to take back.
            return {"type": "undone", "undos": state.undos}
        self._undoing += 1
        try:
            async with self._changing:
                await state.until(lambda: not state.pending)
                undos = await self.graph.undo()
                await state.until(lambda: state.undos >= undos)
        finally:
            self._undoing -= 1
            while self._held and not self._undoing:
                with suppress(WspError):  # The take has ended meanwhile.
                    self.command(self._held.pop(0))
        return {"type": "undone", "undos": undos}

    async def _queue(self) -> list[Entry]:
        if self._given_queue:
            return self._given_queue
        info = self.state.info
        task = info.episode.task if info else parse_episode_id(self.default_episode_id)[0]
        listed = next((t.episodes for t in await self.graph.tasks() if t.task == task), ())
        return [(episode_id(task, episode.index), self.options.frame_id) for episode in listed]

    async def refresh_progress(self) -> None:
        """Updates the queue's progress, and the offer to continue the last take."""
        queue, takes = await self._queue(), await self.store.takes()
        last = next((take for take in takes if not self._is_open(take["take_id"])), None)
        here = self.state.info.backend if self.state.info else "robotwin"  # Only that starts idle.
        self.state.notes = {
            "queue": {"done": len(queue) - len(outstanding(queue, takes)), "total": len(queue)},
            "resumable": last if last and last["resumable"] and last["backend"] == here else None,
        }
        self.state.announce()

    async def start_next(self, request: Request) -> None:
        """Finishes the open take if it has moved, and starts the next episode that needs one."""
        queue, info = await self._queue(), self.state.info
        if self.state.is_open and (self.state.has_moved or self.state.pending):
            await self._end(request, discard=False)
        names = [name for name, _ in queue]
        if info and info.take_id != self._placed_take and info.episode.episode_id in names:
            self._place = names.index(info.episode.episode_id)  # The operator chose it.
        self._placed_take = info.take_id if info else ""
        if (place := next_place(queue, await self.store.takes(), self._place)) is None:
            await self.refresh_progress()
            raise WspError(f"the queue is done: all {len(queue)} episodes have a valid take")
        self._place, (name, frame_id) = place, queue[place]
        await self.start(request.model_copy(update={"episode_id": name, "frame_id": frame_id}))
        self._placed_take = self.state.info.take_id if self.state.info else ""

    @asynccontextmanager
    async def _busy(self, activity: str) -> AsyncIterator[None]:
        """Holds new commands off, and lets those already sent finish first."""
        async with self._changing:
            self.state.activity = activity
            try:
                await self.state.until(lambda: not self.state.pending)
                self.state.announce()
                yield
            finally:
                self.state.activity = None
                self.state.announce()

    async def start(self, request: Request) -> None:
        """Opens a take, and waits for its first picture."""
        state, name = self.state, request.episode_id
        if not name:
            task, index = parse_episode_id(self.default_episode_id)
            name = episode_id(
                request.task or task, index if request.episode is None else request.episode
            )
        frame_id = self.options.frame_id if request.frame_id is None else request.frame_id
        asked: Json = {"client_session_id": request.client_session_id}
        before, state.extras = state.extras, asked | {"episode_id": name, "frame_id": frame_id}
        async with self._busy("Setting the scene up"):
            try:
                started = await self.graph.start(name, frame_id, request.mode)
            finally:
                state.extras = before
            state.extras = asked | started.model_dump(exclude={"take_id"})
            await state.until(
                lambda: state.info and state.info.take_id == started.take_id and state.has_picture
            )

    async def _end(self, request: Request, *, discard: bool) -> str | None:
        async with self._busy("Saving the take"):
            bag = await self.graph.end(request.operator_name, discard=discard)
            await self.state.until(lambda: not self.state.is_open)
        return str(bag) if bag else None

    async def _chosen_take(self, request: Request) -> str:
        """The take that the request names, or else the current one once its commands are saved."""
        state = self.state
        current = state.info.take_id if state.info else None
        if request.take_id and request.take_id != current:
            return request.take_id
        await state.until(lambda: not state.pending)
        if current is None or not (state.log.commands or state.has_moved):
            raise WspError("the take has no commands: start one, and move an arm first")
        return current

    async def export(self, request: Request) -> Json:
        """Exports the named take or the current one, which is finished first if it is open."""
        take_id = await self._chosen_take(request)
        if self._is_open(take_id):
            await self._end(request, discard=False)
        return await self.store.export(take_id, brief=request.brief)

    async def evaluate(self, request: Request) -> Json:
        """The validation report of the named take or the current one, which stays open."""
        return await self.store.evaluate(await self._chosen_take(request))
