"""The cost of a command near number 2,000, over its cost near 20.

Two graphs take turns, one at each point, so that a machine's drift falls on both alike.
"""

import asyncio
from pathlib import Path
from statistics import median

from wsp.bench import Result
from wsp.bench.teleop import RunningTeleop, memory_mb, teleop

# With small pictures, whatever grows has the least to hide behind.
_FLAGS = ("--cameras", "head_camera", "--head-camera-size", "64x48")
_EARLY, _TIMED, _SCALE = 10, 40, 0.25


def measure(folder: Path, *, quick: bool) -> Result:
    return asyncio.run(_measure(folder, 60 if quick else 2000))


def _steps(count: int) -> list[str]:
    return ["lift", "delift"] * (count // 2)


def _resident_mb(session: RunningTeleop) -> dict[str, int]:
    return {name: memory_mb(node.pid, "VmRSS") for name, node in session.nodes().items()}


async def _measure(folder: Path, total: int) -> Result:
    async with teleop(folder / "long", *_FLAGS) as long, teleop(folder / "short", *_FLAGS) as short:
        await long.type_ahead(_steps(total // 10), _SCALE)
        before_mb = _resident_mb(long)
        await long.type_ahead(_steps(total - total // 10 - _TIMED), _SCALE)
        await short.type_ahead(_steps(_EARLY), _SCALE)
        pairs = [
            (await long.command(name, _SCALE), await short.command(name, _SCALE))
            for name in _steps(_TIMED)
        ]
        after_mb = _resident_mb(long)
    late_s, early_s = map(median, zip(*pairs, strict=True))
    details = {
        f"{node} MB at {total // 10} and {total} commands": [before_mb[node], after_mb[node]]
        for node in after_mb
    }
    return Result(late_s, early_s, 1.1, details)
