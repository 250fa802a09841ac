"""HTTP routes and WebSockets."""

import asyncio
import json
from pathlib import Path

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from wsp_console import protocol
from wsp_console.access import check_access
from wsp_console.desk import Desk
from wsp_console.scenes import scene_list
from wsp_console.viewer import Viewer
from wsp_core.errors import WspError

_STATIC = Path(__file__).parent / "static"
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def _error(message: str) -> dict[str, str]:
    return {"type": "error", "message": message}


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except WspError as error:
        return web.json_response(_error(str(error)), status=400)


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


class Server:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._requests: set[asyncio.Task[None]] = set()
        self.app = web.Application(
            middlewares=[check_access, _explain_errors], client_max_size=protocol.MAX_MESSAGE_BYTES
        )
        self.app.on_response_prepare.append(_add_headers)
        self.app.on_shutdown.append(self._close_viewers)
        self.app.add_routes(
            [
                web.get("/", self._page),
                web.get("/index.html", self._page),
                web.static("/static", _STATIC, follow_symlinks=True),  # colcon may symlink them.
                web.get("/ws", self._socket),
                web.get("/ws/cameras/{camera}", self._socket),
                web.get("/status", self._status),
                web.get("/api/keys", self._keys),
                web.get("/api/scenes", self._scenes),
                web.get("/api/episodes/{episode_id}", self._episode),
                web.get("/api/takes", self._takes),
                web.post("/api/export-trace", self._export),
                web.post("/api/evaluate-trace", self._evaluate),
                web.get("/reference-video", self._reference_video),
                web.get("/artifact", self._artifact),
            ]
        )

    async def _close_viewers(self, _app: web.Application) -> None:
        await asyncio.gather(*(viewer.close() for viewer in self._desk.board.audience.viewers))

    async def _page(self, _request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def _status(self, _request: web.Request) -> web.Response:
        return web.json_response(self._desk.board.status())

    async def _keys(self, _request: web.Request) -> web.Response:
        return web.json_response(text=protocol.key_bindings())

    async def _scenes(self, request: web.Request) -> web.Response:
        desk, brief = self._desk, "brief" in request.query
        await desk.opened.wait()
        listings = await desk.backend.tasks(details=not brief)
        return web.json_response(
            scene_list(listings, desk.options, desk.default_episode_id, brief=brief)
        )

    async def _export(self, request: web.Request) -> web.Response:
        asked = protocol.parse_request(await request.read(), "export_trace")
        return web.json_response(await self._desk.export(asked))

    async def _evaluate(self, request: web.Request) -> web.Response:
        asked = protocol.parse_request(await request.read(), "evaluate_trace")
        return web.json_response(await self._desk.evaluate(asked))

    async def _episode(self, request: web.Request) -> web.Response:
        episode, _ = await self._desk.backend.episode(request.match_info["episode_id"])
        return web.json_response(episode.model_dump())

    async def _takes(self, _request: web.Request) -> web.Response:
        return web.json_response({"takes": await self._desk.backend.takes()})

    async def _reference_video(self, request: web.Request) -> web.StreamResponse:
        backend, task = self._desk.backend, request.query.get("task")
        index = request.query.get("episode", "0")
        await self._desk.opened.wait()
        try:
            video = (await backend.episode(f"{task}__{index}"))[1]
        except WspError as error:  # The video can do without a seed, say.
            listed = (
                Path(episode.video_path)
                for listing in await backend.tasks()
                for episode in listing.episodes
                if (listing.task, str(episode.index)) == (task, index)
            )
            if (found := next(listed, None)) is None:
                raise web.HTTPForbidden(text=str(error)) from error
            video = found
        if not video.is_file():
            raise web.HTTPNotFound(text="This episode has no video.")
        return web.FileResponse(video)

    async def _artifact(self, request: web.Request) -> web.StreamResponse:
        asked = request.query.get("path", "")
        if not asked or "\0" in asked:
            raise WspError("name a file with ?path=")
        root = self._desk.backend.output_root.resolve()
        path = (root / asked).resolve()
        if not path.is_relative_to(root):
            raise web.HTTPForbidden(text="Only files under the output root are served.")
        if not path.is_file():
            raise web.HTTPNotFound(text="There is no such file.")
        return web.FileResponse(path)

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            max_msg_size=protocol.MAX_MESSAGE_BYTES, compress=False, heartbeat=30, timeout=1
        )
        await socket.prepare(request)
        viewer = Viewer(socket, request.match_info.get("camera"), "detail" in request.query)
        board = self._desk.board
        pump = asyncio.create_task(viewer.pump())
        board.join(viewer)
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT and viewer.camera is None:
                    task = asyncio.create_task(self._answer(viewer, message.data))
                    self._requests.add(task)  # It goes on if the page closes.
                    task.add_done_callback(self._requests.discard)
        finally:
            board.audience.viewers.discard(viewer)
            pump.cancel()
        return socket

    async def _answer(self, viewer: Viewer, text: str) -> None:
        try:
            request = protocol.parse_request(text)
            if request.type in ("command", "keydown"):
                self._desk.command(request)
            elif reply := await self._desk.carry_out(request):
                viewer.put(json.dumps(reply))
        except WspError as error:
            viewer.put(json.dumps(_error(str(error))))
        except Exception as error:
            viewer.put(
                json.dumps(_error(f"that failed unexpectedly ({error!r}): see the terminal"))
            )
            raise
