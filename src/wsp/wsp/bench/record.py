"""A 200-command take through the whole graph, over its ticks and frames in the bare loop.

The two take turns, so that a machine's drift falls on both alike.
"""

import asyncio
import time
from pathlib import Path

from wsp.bench.bare import FRAME_ROWS, BareLoop
from wsp.bench.teleop import scripted_bag, teleop, there_and_back
from wsp.bench.timing import Comparison, seconds
from wsp_core.clock import SAMPLE_TICKS, TICK_S
from wsp_core.errors import WspError
from wsp_core.robot import Vector
from wsp_data.bags.take import load_take

_TURNS = 5


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Also reports each node's peak memory, how fast the bag grows and how long Finish takes."""
    commands = 8 if quick else 40
    rehearsal = load_take(scripted_bag(folder / "rehearsal", commands, "--cameras", "head_camera"))
    rows = [targets for _, targets, _ in rehearsal.samples()][1:]
    return asyncio.run(_measure(folder, commands, rows))


async def _measure(folder: Path, commands: int, rows: list[Vector]) -> Comparison:
    bare, product_s, bare_s = BareLoop(), 0.0, 0.0
    bare.frame([], bare.cameras)
    async with teleop(folder) as graph:
        for turn in range(_TURNS):
            for at in range(0, len(rows), FRAME_ROWS):
                bare_s += seconds(bare.frame, rows[at : at + FRAME_ROWS], bare.cameras)
            start_s = time.perf_counter()
            await graph.type_ahead(there_and_back(commands))
            if turn == _TURNS - 1:
                finish_began_s = time.perf_counter()
                bag = await graph.finish()
                finish_s = round(time.perf_counter() - finish_began_s, 1)
            product_s += time.perf_counter() - start_s
        peaks_mb = graph.memory_mb("VmHWM")
    ticks = load_take(bag).last_tick
    if ticks != _TURNS * len(rows) * SAMPLE_TICKS:
        raise WspError("the take and the bare loop ran different ticks: report this as a bug")
    size_mb = sum(path.stat().st_size for path in bag.iterdir()) / 1e6
    mb_a_minute = round(size_mb / (ticks * TICK_S / 60), 1)
    details = {"peak memory, MB": peaks_mb, "bag, MB a minute": mb_a_minute}
    details["Finish and the verdict, s"] = finish_s
    return Comparison(product_s, bare_s, 1.15, details)
