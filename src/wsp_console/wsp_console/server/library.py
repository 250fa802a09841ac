"""The HTTP routes of the list of takes. None of them needs control of the robot."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel

from wsp_console.protocol import ExportOrder, ReviewOrder, Selection, parse_body
from wsp_console.services import TakeLibrary
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json, one_line
from wsp_core.library import ListedTake, TakeQuery

_MOST_BODY_BYTES = 8 << 20  # The names of 100,000 takes.

_Body = TypeVar("_Body", bound=BaseModel)


def library_routes(library: TakeLibrary, queue: Callable[[], Json | None]) -> list[web.RouteDef]:
    """`queue` gives the progress that the summary shows, if there is a queue."""

    async def page(request: web.Request) -> web.Response:
        return await _answer(library.page, _query(request))

    async def names(request: web.Request) -> web.Response:
        return await _answer(lambda: {"names": library.names(_query(request))})

    async def summary(request: web.Request) -> web.Response:
        return await _answer(lambda: library.summary(_query(request)) | {"queue": queue()})

    async def quality(request: web.Request) -> web.Response:
        return await _answer(library.quality, _query(request))

    async def rollouts(request: web.Request) -> web.Response:
        return await _answer(library.rollouts, _query(request))

    async def thumbnail(request: web.Request) -> web.Response:
        jpeg = await asyncio.to_thread(library.thumbnail, request.match_info["name"])
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def each(act: Callable[[str], ListedTake], request: web.Request) -> web.Response:
        return await _answer(_for_each, library, act, await _body(request, Selection))

    async def review(request: web.Request) -> web.Response:
        order = await _body(request, ReviewOrder)
        return await _answer(
            _for_each, library, partial(library.review, change=order.change), order
        )

    async def export(request: web.Request) -> web.Response:
        return await _answer(library.start_export, await _body(request, ExportOrder))

    async def exports(_request: web.Request) -> web.Response:
        return web.json_response({"exports": library.exports()})

    return [
        web.get("/api/takes", page),
        web.get("/api/takes/names", names),
        web.get("/api/takes/summary", summary),
        web.get("/api/takes/quality", quality),
        web.get("/api/takes/rollouts", rollouts),
        web.get("/api/takes/{name}/thumbnail", thumbnail),
        web.post("/api/takes/find", partial(each, library.find)),
        web.post("/api/takes/review", review),
        web.post("/api/takes/discard", partial(each, partial(library.move, to_bin=True))),
        web.post("/api/takes/restore", partial(each, partial(library.move, to_bin=False))),
        web.post("/api/exports", export),
        web.get("/api/exports", exports),
    ]


async def _answer(work: Callable[..., Json], *arguments: object) -> web.Response:
    return web.json_response(await asyncio.to_thread(work, *arguments), dumps=one_line)


def _query(request: web.Request) -> TakeQuery:
    given = {key: value for key, value in request.query.items() if key not in ("token", "bin")}
    return TakeQuery.of(**given | ({"discarded": True} if "bin" in request.query else {}))


async def _body(request: web.Request, model: type[_Body]) -> _Body:
    return parse_body(await request.clone(client_max_size=_MOST_BODY_BYTES).read(), model)


def _for_each(library: TakeLibrary, act: Callable[[str], ListedTake], chosen: Selection) -> Json:
    """A take that fails does not hold up the rest."""
    takes, errors = [], {}
    for name in chosen.takes:
        try:
            takes.append(library.row(act(name)))
        except WspError as error:
            errors[name] = str(error)
    return {"takes": takes, "errors": errors}
