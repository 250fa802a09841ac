"""A command on the WebSocket until its first frame, over that frame's physics, render and JPEG."""

import asyncio
import time
from pathlib import Path

from wsp.bench.bare import FRAME_ROWS, BareLoop
from wsp.bench.teleop import teleop, there_and_back
from wsp.bench.timing import Comparison, of_medians, seconds

_IDLE_S = 3.0


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of 64 commands, and reports the time to start and the idle load."""
    return asyncio.run(_measure(folder, BareLoop(), quick))


async def _measure(folder: Path, bare: BareLoop, quick: bool) -> Comparison:
    start_s, pairs = time.perf_counter(), []
    async with teleop(folder) as graph:
        await graph.command("lift")  # Untimed, as a picture was waiting before it.
        ready_s = graph.ready_s - start_s
        for number, name in enumerate(there_and_back(2 if quick else 64)):
            start_s = time.perf_counter()
            await graph.send(name)
            await graph.until("image")
            product_s = time.perf_counter() - start_s
            await graph.until("trace_update")
            rows = [bare.targets + (-1) ** number * 0.001 * (n + 1) for n in range(FRAME_ROWS)]
            pairs.append((product_s, seconds(bare.frame, rows, bare.cameras[:1])))
        nodes = graph.nodes()
        for process in nodes.values():
            process.cpu_percent()
        await asyncio.sleep(0.1 if quick else _IDLE_S)
        idle = {name: process.cpu_percent() for name, process in nodes.items()}
    details = {"start to first live frame, s": round(ready_s, 2), "idle, % of a core": idle}
    return of_medians(pairs, 1.2, details)
