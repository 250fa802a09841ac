"""Carries out the requests of the arms' page."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from wsp_console.operator.episode_queue import EpisodeQueue
from wsp_console.operator.options import Options
from wsp_console.operator.state import ConsoleState
from wsp_console.operator.steps import Steps
from wsp_console.operator.take_requests import change_take, ended_reply
from wsp_console.protocol import Request
from wsp_console.services import Graph, TakeStore, WorldModels
from wsp_core.episodes import episode_id, parse_episode_id
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.io.queues import Entry
from wsp_core.records import Drive


class TeleopRequestHandler:
    """Turns requests into calls of the graph and the take store, one change at a time."""

    def __init__(
        self,
        graph: Graph,
        store: TakeStore,
        state: ConsoleState,
        options: Options,
        queue: list[Entry],
        models: WorldModels | None = None,
    ) -> None:
        """An empty `queue` stands for all the episodes of the task in hand."""
        self.graph = graph
        self.store = store
        self.state = state
        self.options = options
        self.models = models
        self.queue = EpisodeQueue(graph, store, state, options, queue)
        self.opened = asyncio.Event()  # Requests that come while the simulator loads wait for it.
        self._changing, self._advancing = asyncio.Lock(), asyncio.Lock()
        self._steps = Steps(graph, state, self._changing, options.operator_name)
        self._halts = 0  # Stops and disarms so far.

    def needs_control(self, request: Request) -> bool:
        """Whether it acts on the robot or the open take. Curating a closed take does not."""
        if request.type in ("discard", "export_trace"):
            return not request.take_id or self._is_open(request.take_id)
        return request.type not in ("evaluate_trace", "label", "restore")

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
            with suppress(WspError):  # A step runs whatever model it names.
                self._choose_model(request)
            self._steps.send(request)

    def _choose_model(self, request: Request) -> None:
        if self.models and request.model is not None:
            self.models.choose(request.model)

    def _void_waiting(self) -> None:
        """Nothing that was asked for before a stop or a disarm may move the robot after it."""
        self._halts += 1
        self._steps.void_waiting()

    def _track(self, request: Request) -> None:
        if request.xr and (info := self.state.info) and self.state.is_open:
            tracking = request.tracking(info.take_id, self.options.operator_name)
            self.graph.track(tracking, request.sampled_ns)
            self.state.idle.note_input(info.take_id)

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
        self.state.idle.note_input(info.take_id)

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
        if request.type in ("pause", "hand_back"):
            if request.type == "pause" or halts == self._halts:
                await self.graph.set_driver(request.type)
            return None
        if request.type == "predict":
            self._choose_model(request)
            return None
        if request.type == "undo":
            return await self._steps.undo(only_one=request.only_one)
        if request.type == "evaluate_trace":
            report = await self.evaluate(request)
            return {"type": "eval_result", **report["summary"], "result": report}
        reply = await self._change(request)
        await self.refresh_progress()
        return reply

    async def _change(self, request: Request) -> Json | None:
        kind, take_id = request.type, request.take_id
        if kind in ("start_session", "reset"):
            await self.start(request)
        elif kind == "next":
            return await self.start_next(request)
        elif kind == "export_trace":
            return {"type": "artifact", **await self.export(request)}
        elif kind in ("finish", "discard") and self._is_current(take_id, discard=kind == "discard"):
            return await self._end(request, discard=kind == "discard")
        elif kind in ("finish", "playback", "name") or not take_id:
            raise WspError(f"{kind} does not apply here: check its take_id")
        elif kind == "continue":
            await self._continue(take_id)
        elif kind == "correct":
            await self._correct(request, take_id)
        else:
            return await change_take(self.store, request)
        return None

    def _is_open(self, take_id: str) -> bool:
        info = self.state.info
        return self.state.is_open and info is not None and info.take_id == take_id

    def _is_current(self, take_id: str | None, *, discard: bool) -> bool:
        """Finishing the last take again changes nothing, but discarding it moves its bag."""
        is_last = self.state.info is not None and self.state.info.take_id == take_id
        return not take_id or (is_last and (self.state.is_open or not discard))

    async def refresh_progress(self) -> None:
        """Updates the queue's progress, and the offer to continue the last take."""
        self.state.notes = await self.queue.notes()
        self.state.announce()

    async def start_next(self, request: Request) -> Json | None:
        """Finishes the open take if it has moved, and starts the next episode that needs one.

        A request that names a take does nothing once another has begun.
        """
        state, ended = self.state, None
        async with self._advancing:
            if request.take_id and state.info and request.take_id != state.info.take_id:
                return None
            if state.is_open and (state.has_moved or state.pending):
                ended = await self._end(request, discard=False)
            if (found := await self.queue.next_entry()) is None:
                if ended:
                    return ended | {"queue_done": True}
                raise WspError("the queue is done: each of its episodes has a usable take")
            place, (name, frame_id) = found
            await self.start(request.model_copy(update={"episode_id": name, "frame_id": frame_id}))
            self.queue.note_placed(state.info.take_id if state.info else "", place)
        return ended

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
            task, index = parse_episode_id(self.queue.default_episode_id)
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
            if not (request.episode_id or request.task) and request.episode is None:
                self.queue.note_unchosen(started.take_id)
            await state.until(
                lambda: state.info and state.info.take_id == started.take_id and state.has_picture
            )

    async def _continue(self, name: str) -> None:
        state = self.state
        async with self._busy("Replaying the take to where it stopped"):
            take = await asyncio.to_thread(self.store.find, name)
            if not self._is_open(take.id):
                await self.graph.resume(take.bag)
                await state.until(lambda: self._is_open(take.id) and state.log.received)

    async def _correct(self, request: Request, name: str) -> None:
        """Opens a copy of a policy's take at `seek_s`. The take itself is finished, and kept."""
        if request.seek_s is None:
            raise WspError("correct needs seek_s: give the time to go back to")
        if self._is_open(name):
            await self._end(request, discard=False)
        async with self._busy("Rewinding the take"):
            bag = await asyncio.to_thread(self.store.fork, name, request.seek_s)
        try:
            await self._continue(bag.name)
        except WspError as error:  # The operator knows nothing of the copy.
            await asyncio.to_thread(self.store.move, bag.name, to_bin=True)
            raise WspError(str(error).replace(bag.name, name)) from error

    async def _end(self, request: Request, *, discard: bool) -> Json | None:
        state = self.state
        async with self._busy("Saving the take"):
            if state.info and not state.is_open and request.take_id == state.info.take_id:
                return None  # It has ended already.
            bag = await self.graph.end(request.operator_name, discard=discard)
            await state.until(lambda: not state.is_open)
            if bag and request.success is not None:
                marked = request.model_copy(update={"type": "label", "take_id": bag.name})
                await change_take(self.store, marked)
            return await ended_reply(self.store, bag, discard=discard)

    async def finish_when_left(self) -> None:
        """Finishes each continuous take that its operator has left. It never returns."""
        state = self.state

        def running_take_id() -> str | None:
            return state.info.take_id if state.info and state.is_open and state.has_moved else None

        async def finish(why: str) -> None:
            state.ended_because = why
            await self._end(Request(type="finish"), discard=False)

        await state.idle.run(running_take_id, lambda: bool(state.control.holder), finish)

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
            await self._end(request.model_copy(update={"take_id": take_id}), discard=False)
        return await asyncio.to_thread(self.store.export, take_id, brief=request.brief)

    async def evaluate(self, request: Request) -> Json:
        """The validation report of the named take or the current one, which stays open."""
        return await asyncio.to_thread(self.store.evaluate, await self._chosen_take(request))
