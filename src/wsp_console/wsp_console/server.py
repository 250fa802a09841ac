"""HTTP routes and WebSockets."""

import asyncio
import json
from pathlib import Path

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from wsp_console import protocol
from wsp_console.access import check_access
from wsp_console.desk import Desk
from wsp_console.viewer import Viewer
from wsp_core.episodes import episode_id, parse_episode_id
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
                web.get("/reference-video", self._reference_video),
                web.get("/artifact", self._artifact),
            ]
        )

    async def _close_viewers(self, _app: web.Application) -> None:
        await asyncio.gather(*(viewer.close() for viewer in self._desk.board.viewers))

    async def _page(self, _request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def _status(self, _request: web.Request) -> web.Response:
        return web.json_response(self._desk.board.status())

    async def _keys(self, _request: web.Request) -> web.Response:
        return web.json_response(text=protocol.key_bindings())

    async def _scenes(self, _request: web.Request) -> web.Response:
        task, index = parse_episode_id(self._desk.default_episode_id)
        tasks = [
            {
                "task": listing.task,
                "label": listing.label,
                "episodes": [
                    {"episode": n, "episode_id": episode_id(listing.task, n)}
                    for n in listing.episodes
                ],
            }
            for listing in await self._desk.backend.tasks()
        ]
        return web.json_response({"tasks": tasks, "default_task": task, "default_episode": index})

    async def _episode(self, request: web.Request) -> web.Response:
        episode, _ = await self._desk.backend.episode(request.match_info["episode_id"])
        return web.json_response(episode.model_dump())

    async def _takes(self, _request: web.Request) -> web.Response:
        return web.json_response({"takes": await self._desk.backend.takes()})

    async def _reference_video(self, request: web.Request) -> web.StreamResponse:
        name = f"{request.query.get('task')}__{request.query.get('episode')}"
        return web.FileResponse((await self._desk.backend.episode(name))[1])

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
        viewer, board = Viewer(socket, request.match_info.get("camera")), self._desk.board
        pump = asyncio.create_task(viewer.pump())
        board.join(viewer)
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT and viewer.camera is None:
                    task = asyncio.create_task(self._answer(viewer, message.data))
                    self._requests.add(task)  # It goes on if the page closes.
                    task.add_done_callback(self._requests.discard)
        finally:
            board.viewers.discard(viewer)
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
