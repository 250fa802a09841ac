"""The cost of a command near number 2,000, over its cost near 20.

Two graphs take turns, one at each point, so that a machine's drift falls on both alike.
"""

import asyncio
import tempfile
from pathlib import Path
from statistics import median

from wsp.bench import Result
from wsp.bench.session import Session, teleop
from wsp.progress import progress

# With small pictures, whatever grows has the least to hide behind.
_FLAGS = ("--cameras", "head_camera", "--head-camera-size", "64x48")
_EARLY, _TIMED = 10, 40


def measure(*, quick: bool) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(_measure(Path(folder), 60 if quick else 2000))


async def _step(session: Session, number: int) -> float:
    return await session.command("delift" if number % 2 else "lift", 0.25)


async def _measure(folder: Path, total: int) -> Result:
    async with teleop(folder / "long", *_FLAGS) as long, teleop(folder / "short", *_FLAGS) as short:
        for number in progress(range(total - _TIMED), total - _TIMED, "command"):
            await _step(long, number)
            if number == total // 10:
                before_mb = long.memory_mb()
        for number in range(_EARLY):
            await _step(short, number)
        pairs = [(await _step(long, n), await _step(short, n)) for n in range(_TIMED)]
        after_mb = long.memory_mb()
    late_s, early_s = map(median, zip(*pairs, strict=True))
    details = {
        f"{node} MB at {total // 10} and {total} commands": [before_mb[node], after_mb[node]]
        for node in after_mb
    }
    return Result(late_s, early_s, 1.1, details)
