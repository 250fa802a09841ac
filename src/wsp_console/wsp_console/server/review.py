"""Serves the review page. Its data files come from the caller."""

import asyncio
from collections.abc import Callable

from aiohttp import web

from wsp_console.server.access import token_for
from wsp_console.server.app import STATIC, guarded_app
from wsp_console.server.listening import address_of, listen
from wsp_console.services import Files

PAGE_FILES = {path.name: path for path in (STATIC / "view").iterdir()} | {
    name: STATIC / name for name in ("base.css", "dom.js", "icon.svg")
}


async def respond(name: str, files: Files) -> web.StreamResponse:
    """One of the page's own files, or else a data file, which is made in a thread."""
    path = PAGE_FILES.get(name or "index.html") or await asyncio.to_thread(files, name)
    if path is None:
        raise web.HTTPNotFound(text="There is no such file.")
    return web.FileResponse(path)


def serve(host: str, port: int, files: Files, on_listening: Callable[[str], None]) -> None:
    """Serves the page by itself until Ctrl-C. `on_listening` is given its address."""

    async def handle(request: web.Request) -> web.StreamResponse:
        return await respond(request.match_info["name"], files)

    listener = listen(host, port)
    token = token_for(listener.getsockname()[0])
    app = guarded_app(token)
    app.router.add_get("/{name:.*}", handle)
    web.run_app(
        app,
        sock=listener,
        access_log=None,
        shutdown_timeout=1,
        print=lambda _: on_listening(address_of(listener, token)),
    )
