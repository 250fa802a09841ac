"""A command on the WebSocket until its first frame, over that frame's physics, render and JPEG."""

import asyncio
import time
from pathlib import Path
from statistics import median

from wsp.bench import Result
from wsp.bench.bare import FRAME_ROWS, BareLoop, seconds
from wsp.bench.teleop import teleop, there_and_back

_IDLE_S = 3.0


def measure(folder: Path, *, quick: bool) -> Result:
    return asyncio.run(_measure(folder, BareLoop(), quick))


async def _measure(folder: Path, bare: BareLoop, quick: bool) -> Result:
    start_s, pairs = time.perf_counter(), []
    async with teleop(folder) as session:
        await session.command("lift")  # Its first picture was waiting.
        ready_s = session.ready_s - start_s
        for number, name in enumerate(there_and_back(2 if quick else 64)):
            start_s = time.perf_counter()
            await session.send(name)
            await session.until("image")
            ours_s = time.perf_counter() - start_s
            await session.until("trace_update")
            rows = [bare.targets + (-1) ** number * 0.001 * (n + 1) for n in range(FRAME_ROWS)]
            pairs.append((ours_s, seconds(bare.frame, rows, bare.cameras[:1])))
        nodes = session.nodes()
        for process in nodes.values():
            process.cpu_percent()
        await asyncio.sleep(0.1 if quick else _IDLE_S)
        idle = {name: process.cpu_percent() for name, process in nodes.items()}
    ours_s, bare_s = map(median, zip(*pairs, strict=True))
    details = {"start to first live frame, s": round(ready_s, 2), "idle, % of a core": idle}
    return Result(ours_s, bare_s, 1.5, details)
