"""What either console says of a take that has ended, and does with one that is closed."""

import asyncio
from pathlib import Path

from wsp_console.protocol import Request
from wsp_console.services import TakeLibrary
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.library import ReviewChange


async def ended_reply(library: TakeLibrary, bag: Path | None, *, discard: bool) -> Json:
    """The `ended` message, with the take's verdict. `bag` is None if the take left none."""
    reply: Json = {"type": "ended", "discarded": discard, "bag": bag and str(bag)}
    if bag is None:
        return reply | {"kept": False}
    try:
        take = await asyncio.to_thread(library.find, bag.name)
    except WspError as error:
        return reply | {"kept": True, "reasons": [str(error)]}
    verdict = take.model_dump(include={"status", "reasons", "success", "origin"})
    return reply | verdict | {"take_id": take.id, "kept": not take.discarded}


async def change_take(library: TakeLibrary, request: Request) -> Json:
    """Carries out `label`, `discard` or `restore`. Doing so again changes nothing."""
    name = request.take_id or ""
    if request.type == "label":
        change = ReviewChange(
            label=request.label,
            note=request.note,
            success=request.success,
            reviewer=request.operator_name,
        )
        take = await asyncio.to_thread(library.review, name, change)
    else:
        take = await asyncio.to_thread(library.move, name, to_bin=request.type == "discard")
    return {"type": "shelved", "take_id": name, "bag": str(take.bag)}
