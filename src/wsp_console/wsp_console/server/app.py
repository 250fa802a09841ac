"""The web application: the page, its status and its sockets."""

from collections.abc import Iterable
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from wsp_console import protocol
from wsp_console.server.access import check_origin, check_token
from wsp_console.server.sockets import RequestHandler, Sockets
from wsp_core.errors import WspError

STATIC = Path(__file__).parents[1] / "static"
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except WspError as error:
        return web.json_response({"type": "error", "message": str(error)}, status=400)


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def guarded_app(token: str) -> web.Application:
    """An application with no routes yet, which checks origins and the token if there is one."""
    guards = [check_origin(any_host=bool(token)), *([check_token(token)] if token else [])]
    app = web.Application(
        middlewares=[*guards, _explain_errors], client_max_size=protocol.MAX_MESSAGE_BYTES
    )
    app.on_response_prepare.append(_add_headers)
    return app


def make_app(
    handler: RequestHandler, routes: Iterable[web.RouteDef], token: str
) -> web.Application:
    """The handler's page with its sockets and status, and these further routes."""

    async def page(_request: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / handler.state.page_file)

    async def headset_page(_request: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / handler.state.headset_file)

    async def status(_request: web.Request) -> web.Response:
        return web.json_response(handler.state.status())

    async def keys(_request: web.Request) -> web.Response:
        return web.json_response(text=protocol.key_bindings())

    app, sockets = guarded_app(token), Sockets(handler)
    app.on_shutdown.append(sockets.close_all)
    app.add_routes(
        [
            web.get("/", page),
            web.get("/index.html", page),
            web.get("/vr", headset_page),
            web.static("/static", STATIC, follow_symlinks=True),  # colcon may symlink them.
            web.get("/ws", sockets.serve),
            web.get("/ws/cameras/{camera}", sockets.serve),
            web.post("/api/stop", sockets.post_stop),
            web.get("/status", status),
            web.get("/api/keys", keys),
            *routes,
        ]
    )
    return app
