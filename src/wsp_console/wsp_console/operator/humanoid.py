"""The humanoid's page: its picture and figures go out, and requests for takes come in."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterable

from aiohttp import WSMsgType, web

from wsp_console import protocol
from wsp_console.operator.control_lock import ControlLock
from wsp_console.server.app import STATIC, guarded_app
from wsp_console.server.review import Files, respond
from wsp_console.server.sockets import MOST_SOCKETS
from wsp_console.services import Json
from wsp_console.video.viewer import Viewer
from wsp_core.errors import WspError


class HumanoidPage:
    def __init__(
        self,
        carry_out: Callable[[protocol.Request], Awaitable[None]],
        takes: Callable[[], list[Json]],
        review_files: Callable[[str], Files],
    ) -> None:
        """`takes` and `review_files` read the disk, and are called in a thread."""
        self.status: Json = {"type": "status", "state": "initializing"}
        self._carry_out, self._takes, self._review_files = carry_out, takes, review_files
        self._viewers: set[Viewer] = set()
        self._control = ControlLock(self._viewers)
        self._jpeg = b""

    def update(self, **fields: object) -> None:
        self.status |= fields
        for viewer in self._viewers:
            viewer.put(json.dumps(self.status))

    def show(self, jpeg: bytes) -> None:
        self._jpeg = jpeg
        for viewer in self._viewers:
            viewer.put(jpeg)

    def app(self, routes: Iterable[web.RouteDef], token: str) -> web.Application:
        async def page(_request: web.Request) -> web.StreamResponse:
            return web.FileResponse(STATIC / "humanoid" / "index.html")

        async def status(_request: web.Request) -> web.Response:
            return web.json_response(self.status)

        async def takes(_request: web.Request) -> web.Response:
            return web.json_response({"takes": await asyncio.to_thread(self._takes)})

        async def review(request: web.Request) -> web.StreamResponse:
            files = await asyncio.to_thread(self._review_files, request.match_info["bag"])
            return await respond(request.match_info["name"], files)

        async def close_all(_app: web.Application) -> None:
            await asyncio.gather(*(viewer.close() for viewer in self._viewers))

        app = guarded_app(token)
        app.on_shutdown.append(close_all)
        app.add_routes(
            [
                web.get("/", page),
                web.get("/vr", page),
                web.static("/static", STATIC, follow_symlinks=True),
                web.get("/ws", self._serve),
                web.get("/status", status),
                web.get("/api/takes", takes),
                web.get("/view/{bag}/{name:.*}", review),
                *routes,
            ]
        )
        return app

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        if len(self._viewers) >= MOST_SOCKETS:
            raise web.HTTPServiceUnavailable(text=f"{MOST_SOCKETS} sockets are open: close a page.")
        socket = web.WebSocketResponse(
            max_msg_size=64 * protocol.MAX_MESSAGE_BYTES, compress=False, timeout=1
        )
        await socket.prepare(request)
        viewer = Viewer(socket, None, request.query)
        pump = asyncio.create_task(viewer.pump())
        self._viewers.add(viewer)
        viewer.put(json.dumps(self.status))
        if self._jpeg:
            viewer.put(self._jpeg)
        self._control.arrive(viewer)
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    await self._hear(viewer, message.data)
                await asyncio.sleep(0)  # A flood must not keep the others waiting.
        finally:
            self._viewers.discard(viewer)
            self._control.leave(viewer)
            pump.cancel()
        return socket

    async def _hear(self, viewer: Viewer, text: str) -> None:
        try:
            request = protocol.parse_request(text)
            if request.type == "ping":
                times = {"client_time_ms": request.client_time_ms, "time_ms": time.time() * 1000}
                viewer.put(json.dumps({"type": "pong", **times}))
            elif request.type == "take_control":
                self._control.ask(viewer)
            elif request.type == "release_control":
                self._control.release(viewer)
            else:
                self._control.require(viewer)
                await self._carry_out(request)
        except WspError as error:
            viewer.put_error(str(error))
