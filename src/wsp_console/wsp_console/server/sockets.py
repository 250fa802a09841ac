"""The WebSockets: how many may connect, how fast they may send, and whose requests count."""

import asyncio
import json
import time
from functools import partial
from typing import Protocol

from aiohttp import WSMsgType, web

from wsp_console import protocol
from wsp_console.operator.page_state import PageState
from wsp_console.server.answers import Answers
from wsp_console.video.operator_link import ConsoleLink
from wsp_console.video.viewer import Viewer
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json

MOST_SOCKETS = 64  # A page uses one for each camera.
MOST_MESSAGES_PER_S = 200  # Twice that for a page, which also confirms each picture.
MOST_UNANSWERED = 8

_IMMEDIATE = ("drive", "tracking")
_STEPS = ("command", "keydown", "redo")
_MOTIONS = (*_STEPS, *_IMMEDIATE)
_VOID_AFTER_A_HALT = (*_MOTIONS, "hand_back")
_NEVER_DELAYED = ("reset_stop", "arm")  # Or a late reset would undo a stop.


class RequestHandler(Protocol):
    """Acts on the requests that the sockets let through. `WspError` goes to the sender."""

    @property
    def state(self) -> PageState:
        """What its page shows."""

    def needs_control(self, request: protocol.Request) -> bool:
        """Whether only the viewer who has control may ask for it."""

    def command(self, request: protocol.Request) -> None:
        """Passes on a motion or the emergency stop, without waiting."""

    async def handle(self, request: protocol.Request) -> Json | None:
        """Carries out any other request, and returns its reply if it has one."""


class Sockets:
    """Serves a page's sockets, and applies the limits and the control lock to what they send."""

    def __init__(self, handler: RequestHandler) -> None:
        self._handler = handler
        self._viewers = handler.state.clients.viewers
        self._control = handler.state.control
        self._answers = Answers(self._viewers)
        self._requests: dict[asyncio.Task[None], Viewer] = {}  # These outlive their page.
        self._halts = 0  # Stops and disarms so far.

    async def close_all(self, _app: web.Application) -> None:
        """Closes every socket, as the server shuts down."""
        await asyncio.gather(*(viewer.close() for viewer in self._viewers))

    async def serve(self, request: web.Request) -> web.StreamResponse:
        """Serves one socket until it closes. Answers 503 if too many are open."""
        if len(self._viewers) >= MOST_SOCKETS:
            raise web.HTTPServiceUnavailable(text=f"{MOST_SOCKETS} sockets are open: close a page.")
        # Well over the protocol's limit, so that a message a little too long gets an answer.
        # Only a page is pinged: a program that is not reading could not answer.
        socket = web.WebSocketResponse(
            max_msg_size=64 * protocol.MAX_MESSAGE_BYTES,
            compress=False,
            heartbeat=30 if "detail" in request.query else None,
            timeout=1,
        )
        await socket.prepare(request)
        viewer = Viewer(socket, request.match_info.get("camera"), request.query)
        pump = asyncio.create_task(viewer.pump())
        self._handler.state.join(viewer)
        second, count, most = 0, 0, MOST_MESSAGES_PER_S * (2 if viewer.view else 1)
        try:
            async for message in socket:
                now = int(time.monotonic())
                second, count = now, count + 1 if now == second else 1
                if message.type == WSMsgType.TEXT and (halt := protocol.halt_in(message.data)):
                    self._halt(viewer, halt)
                    await asyncio.sleep(0)
                elif count > most:
                    if count == most + 1:
                        viewer.put_error(f"over {most} messages a second: slow down")
                    await asyncio.sleep(0)  # A flood must not keep the others waiting.
                elif message.type == WSMsgType.BINARY:
                    viewer.put_error("a message must be JSON text, not binary")
                elif message.type == WSMsgType.TEXT and viewer.camera is None:
                    self._receive(viewer, message.data)
                    await asyncio.sleep(0)  # Lets that request begin before the next is read.
        finally:
            self._viewers.discard(viewer)
            if link := self._link():
                link.leave(viewer)
            self._control.leave(viewer)
            pump.cancel()
        return socket

    async def post_stop(self, _request: web.Request) -> web.Response:
        """The stop over HTTP, for a client whose socket is down, refused or backed up."""
        self._halts += 1
        self._handler.command(protocol.Request(type="stop"))
        return web.json_response({"type": "stop_heard"})

    def _halt(self, viewer: Viewer, request: protocol.Request) -> None:
        """A stop or a disarm is obeyed from anyone, at once, and whatever the limits."""
        self._halts += 1
        self._answers.note(viewer, request)
        if request.type == "disarm":
            self._begin(viewer, request)
            return
        try:
            self._handler.command(request)
            self._answers.give(viewer, request, None)
        except WspError as error:
            self._answers.refuse(viewer, request, error)
        if viewer.detailed:
            viewer.put(json.dumps({"type": "stop_heard"}))

    def _link(self) -> ConsoleLink | None:
        if link := self._handler.state.link:
            link.operator = self._control.holder
        return link

    def _receive(self, viewer: Viewer, text: str) -> None:
        now_ms, link = time.time() * 1000, self._link()
        try:
            request = protocol.parse_request(text)
        except WspError as error:
            unread = protocol.Request(type="recall", request_id=protocol.request_id_in(text))
            self._answers.refuse(viewer, unread, error)
            return
        if request.type == "ping":
            pong = {"type": "pong", "client_time_ms": request.client_time_ms, "time_ms": now_ms}
            viewer.put(json.dumps(pong))
        elif request.type == "shown":
            if link and request.shown:
                link.on_shown(viewer, request.shown)
        elif request.type == "recall":
            self._answers.recall(viewer, request)
        elif self._answers.is_new(viewer, request):
            if request.sampled_ms is None:
                request = request.model_copy(update={"sampled_ms": now_ms})
            self._admit(viewer, request)

    def _admit(self, viewer: Viewer, request: protocol.Request) -> None:
        control = self._control
        changes = {
            "take_control": control.ask,
            "release_control": control.release,
            "withdraw": control.withdraw,
        }
        if change := changes.get(request.type):
            change(viewer)
            self._answers.give(viewer, request, control.message(viewer))
            return
        try:
            if self._handler.needs_control(request):
                control.require(viewer)
        except WspError as error:
            self._answers.refuse(viewer, request, error)
            return
        if (link := self._link()) is None or request.type in _NEVER_DELAYED:
            self._dispatch(viewer, request)
        elif request.type in _MOTIONS and link.inputs.loses():
            link.lost_inputs += 1
            self._drop(viewer, request, "the injected loss dropped that input")
        else:
            link.inputs.carry(partial(self._deliver, viewer, request, self._halts))

    def _deliver(self, viewer: Viewer, request: protocol.Request, halts: int) -> None:
        """A motion that a stop has overtaken must not run after the reset."""
        if halts == self._halts or request.type not in _VOID_AFTER_A_HALT:
            self._dispatch(viewer, request)
        else:
            self._drop(viewer, request, "a stop overtook that input, so it was dropped")

    def _drop(self, viewer: Viewer, request: protocol.Request, why: str) -> None:
        if request.request_id:
            self._answers.refuse(viewer, request, why)

    def _dispatch(self, viewer: Viewer, request: protocol.Request) -> None:
        try:
            if request.type in _IMMEDIATE:
                self._handler.command(request)
                self._answers.give(viewer, request, None)
                return
            if sum(asker is viewer for asker in self._requests.values()) >= MOST_UNANSWERED:
                raise WspError(f"{MOST_UNANSWERED} requests are waiting: that one was ignored")
        except WspError as error:
            self._answers.refuse(viewer, request, error)
            return
        self._begin(viewer, request)

    def _begin(self, viewer: Viewer, request: protocol.Request) -> None:
        task = asyncio.create_task(self._answer(viewer, request))
        self._requests[task] = viewer
        task.add_done_callback(self._requests.pop)

    async def _answer(self, viewer: Viewer, request: protocol.Request) -> None:
        try:
            if request.type in _STEPS:
                self._handler.command(request)
                self._answers.give(viewer, request, None)
            else:
                self._answers.give(viewer, request, await self._handler.handle(request))
        except WspError as error:
            self._answers.refuse(viewer, request, error)
        except Exception as error:
            why = f"that failed unexpectedly ({error!r}): see the terminal"
            self._answers.refuse(viewer, request, why)
            raise
