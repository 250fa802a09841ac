"""The HTTP routes for episodes, takes and exported files."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from wsp_console.operator.requests import TeleopRequestHandler
from wsp_console.operator.scenes import scene_list
from wsp_console.protocol import parse_request
from wsp_console.server.library import library_routes
from wsp_console.server.review import review_routes
from wsp_console.services import TakeLibrary, WorldModels
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json


def take_routes(
    library: TakeLibrary, queue: Callable[[], Json | None] = lambda: None
) -> list[web.RouteDef]:
    """The list of takes and their review page, which both consoles and `wsp view` have."""
    return [*library_routes(library, queue), *review_routes(library)]


def teleop_routes(handler: TeleopRequestHandler) -> list[web.RouteDef]:
    """What the arms' console serves besides its page."""
    return [
        web.get("/api/scenes", partial(_scenes, handler)),
        web.get("/api/episodes/{episode_id}", partial(_episode, handler)),
        *take_routes(handler.store, lambda: handler.state.notes.get("queue")),
        web.post("/api/export-trace", partial(_export, handler)),
        web.post("/api/evaluate-trace", partial(_evaluate, handler)),
        *(_model_routes(handler.models) if handler.models else ()),
        web.get("/reference-video", partial(_reference_video, handler)),
        web.get("/artifact", partial(_artifact, handler)),
    ]


def _model_routes(models: WorldModels) -> list[web.RouteDef]:
    async def listing(_request: web.Request) -> web.Response:
        return web.json_response({"models": await models.listing()})

    async def video(request: web.Request) -> web.StreamResponse:
        if (path := models.video(request.match_info["name"])) is None:
            raise web.HTTPNotFound(text="Only the latest predictions are kept here.")
        return web.FileResponse(path)

    return [web.get("/api/task3/models", listing), web.get("/api/task3/model-video/{name}", video)]


async def _scenes(handler: TeleopRequestHandler, request: web.Request) -> web.Response:
    brief = "brief" in request.query
    await handler.opened.wait()
    listings = await handler.graph.tasks(details=not brief)
    return web.json_response(
        scene_list(listings, handler.options, handler.queue.default_episode_id, brief=brief)
    )


async def _episode(handler: TeleopRequestHandler, request: web.Request) -> web.Response:
    episode, _ = await handler.graph.episode(request.match_info["episode_id"])
    return web.json_response(episode.model_dump())


async def _export(handler: TeleopRequestHandler, request: web.Request) -> web.Response:
    asked = parse_request(await request.read(), "export_trace")
    return web.json_response(await handler.export(asked))


async def _evaluate(handler: TeleopRequestHandler, request: web.Request) -> web.Response:
    asked = parse_request(await request.read(), "evaluate_trace")
    return web.json_response(await handler.evaluate(asked))


async def _reference_video(
    handler: TeleopRequestHandler, request: web.Request
) -> web.StreamResponse:
    graph, task = handler.graph, request.query.get("task")
    index = request.query.get("episode", "0")
    await handler.opened.wait()
    try:
        video = (await graph.episode(f"{task}__{index}"))[1]
    except WspError as error:  # An episode that cannot be opened may still have a video.
        listed = (
            Path(episode.video_path)
            for listing in await graph.tasks()
            for episode in listing.episodes
            if (listing.task, str(episode.index)) == (task, index)
        )
        if (found := next(listed, None)) is None:
            raise web.HTTPForbidden(text=str(error)) from error
        video = found
    if not video.is_file():
        raise web.HTTPNotFound(text="This episode has no video.")
    return web.FileResponse(video)


async def _artifact(handler: TeleopRequestHandler, request: web.Request) -> web.StreamResponse:
    asked = request.query.get("path", "")
    if not asked or "\0" in asked or max(map(len, asked.encode().split(b"/"))) > 255:
        raise WspError("name a file with ?path=")
    root = handler.store.output_root.resolve()
    path = (root / asked).resolve()
    if not path.is_relative_to(root):
        raise web.HTTPForbidden(text="Only files under the output root are served.")
    if not path.is_file():
        raise web.HTTPNotFound(text="There is no such file.")
    # The root may also hold a benchmark's manifests and hidden references.
    with suppress(WspError):
        take = await asyncio.to_thread(handler.store.find, path.parent.name)
        if path.parent == root / take.id:
            return web.FileResponse(path)
    raise web.HTTPForbidden(text="Only the takes that were recorded here are served.")
