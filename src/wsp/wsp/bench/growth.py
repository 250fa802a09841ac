"""The cost of a command near number 2,000, over its cost near 20.

Two graphs take turns, one at each point, so that a machine's drift falls on both alike.
"""

import asyncio
from pathlib import Path

from wsp.bench.teleop import TINY, teleop
from wsp.bench.timing import Comparison, of_medians

_EARLY, _TIMED, _SCALE = 10, 40, 0.25


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of 40 commands, and reports each node's memory early and late."""
    return asyncio.run(_measure(folder, 60 if quick else 2000))


def _steps(count: int) -> list[str]:
    return ["lift", "delift"] * (count // 2)


async def _measure(folder: Path, total: int) -> Comparison:
    async with teleop(folder / "long", *TINY) as long, teleop(folder / "short", *TINY) as short:
        await long.type_ahead(_steps(total // 10), _SCALE)
        before_mb = long.memory_mb("VmRSS")
        await long.type_ahead(_steps(total - total // 10 - _TIMED), _SCALE)
        await short.type_ahead(_steps(_EARLY), _SCALE)
        pairs = [
            (await long.command(name, _SCALE), await short.command(name, _SCALE))
            for name in _steps(_TIMED)
        ]
        after_mb = long.memory_mb("VmRSS")
    details = {
        f"{node} MB at {total // 10} and {total} commands": [before_mb[node], after_mb[node]]
        for node in after_mb
    }
    return of_medians(pairs, 1.1, details)
