"""Serves the review page. Its data files come from the caller."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable

from aiohttp import web
from yarl import URL

from wsp_console.server.access import token_for
from wsp_console.server.app import STATIC, guarded_app
from wsp_console.server.listening import address_of, listen
from wsp_console.services import Files, TakeLibrary

_SHARED = (STATIC / name for name in ("base.css", "dom.js", "http.js", "icon.svg"))
_OWN = (*STATIC.glob("view/*.*s"), *STATIC.glob("library/*"))
PAGE_FILES = {"index.html": STATIC / "view" / "index.html"} | {
    str(path.relative_to(STATIC.parent)): path for path in (*_SHARED, *_OWN)
}


async def respond(name: str, files: Files) -> web.StreamResponse:
    """One of the page's own files, or else a data file, which is made in a thread."""
    path = PAGE_FILES.get(name or "index.html") or await asyncio.to_thread(files, name)
    if path is None:
        raise web.HTTPNotFound(text="There is no such file.")
    return web.FileResponse(path)


def review_routes(library: TakeLibrary) -> list[web.RouteDef]:
    """The review page of a library at `/view/`, and each take's data under its name there."""

    async def index(_request: web.Request) -> web.Response:
        return web.json_response(
            {"title": "Takes", "episodes": [], "problems": [], "server": "../"}
        )

    async def handle(request: web.Request) -> web.StreamResponse:
        path = request.match_info["path"]
        if (path or "index.html") in PAGE_FILES:
            return web.FileResponse(PAGE_FILES[path or "index.html"])
        take, _, name = path.partition("/")
        if not name:
            raise web.HTTPFound(f"/view/#{URL.build(query={'take': take}).raw_query_string}")
        return await respond(name, await asyncio.to_thread(library.review_files, take))

    return [web.get("/view/index.json", index), web.get("/view/{path:.*}", handle)]


def serve(
    host: str,
    port: int,
    files: Files,
    on_listening: Callable[[str], None],
    routes: Iterable[web.RouteDef] = (),
    library: TakeLibrary | None = None,
) -> None:
    """Serves the page and these routes until Ctrl-C. `on_listening` is given its address."""

    async def handle(request: web.Request) -> web.StreamResponse:
        return await respond(request.match_info["name"], files)

    async def following(_app: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(library.follow()) if library else None
        yield
        if task:
            task.cancel()

    listener = listen(host, port)
    token = token_for(listener.getsockname()[0])
    app = guarded_app(token)
    app.add_routes([*routes, web.get("/{name:.*}", handle)])
    app.cleanup_ctx.append(following)
    web.run_app(
        app,
        sock=listener,
        access_log=None,
        shutdown_timeout=1,
        print=lambda _: on_listening(address_of(listener, token)),
    )
