"""An undo and the next command near number 1,000 of a take, over the same near number 20.

Two graphs take turns, one at each point, so that a machine's drift falls on both alike.
"""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

from wsp.bench.teleop import TINY, RunningTeleop, teleop, there_and_back
from wsp.bench.timing import Comparison, of_medians
from wsp.settings.models import Settings
from wsp.workflows.replaying import replay

_EARLY = 16


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of 16 undos, each one command later. The long take must replay exactly."""
    return asyncio.run(_measure(folder, *((24, 2) if quick else (1000, 16))))


async def _undo_and_repeat(graph: RunningTeleop, name: str) -> float:
    await graph.command(name)
    start_s = time.perf_counter()
    await graph.undo()
    await graph.command(name)
    return time.perf_counter() - start_s


async def _measure(folder: Path, late: int, undos: int) -> Comparison:
    async with teleop(folder / "long", *TINY) as long, teleop(folder / "short", *TINY) as short:
        await long.type_ahead(there_and_back(late))
        await short.type_ahead(there_and_back(_EARLY))
        pairs = [
            (await _undo_and_repeat(long, name), await _undo_and_repeat(short, name))
            for name in there_and_back(undos)
        ]
        bag = await long.finish()
    is_exact = replay(bag, Settings())["identical"]
    details = {"the slowest late undo, s": round(max(pairs)[0], 2), "replays exactly": is_exact}
    return replace(of_medians(pairs, 1.5, details), holds=is_exact)
