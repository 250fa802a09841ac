"""Both exports of a take ten times the usual length, over ten times those of a usual one."""

import os
import subprocess
import sys
import time
from pathlib import Path

from wsp.bench import Result
from wsp.bench.teleop import scripted_bag
from wsp_core.errors import WspError

_FLAGS = ("--cameras", "head_camera", "--head-camera-size", "320x240")
_EXPORTS = {"task3": ("--allow-scripted",), "lerobot": ()}


def _export(kind: str, bag: Path) -> tuple[float, int]:
    """Seconds, and peak memory in MB."""
    out, start_s = bag.parent.with_name(kind), time.perf_counter()
    line = [sys.executable, "-m", "wsp", "export", kind, str(bag), "--out", str(out)]
    process = subprocess.Popen([*line, *_EXPORTS[kind]], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise WspError(f"wsp export {kind} failed: see the message above")
    return round(time.perf_counter() - start_s, 2), round(usage.ru_maxrss / 1024)


def measure(folder: Path, *, quick: bool) -> Result:
    usual = 1 if quick else 40
    bags = [scripted_bag(folder / str(count), count, *_FLAGS) for count in (usual, 10 * usual)]
    found = {kind: [_export(kind, bag) for bag in bags] for kind in _EXPORTS}
    short_s, long_s = (sum(runs[at][0] for runs in found.values()) for at in (0, 1))
    details = {f"{k}, s and MB at {usual} and {10 * usual} commands": v for k, v in found.items()}
    return Result(long_s, 10 * short_s, 1.1, details)
