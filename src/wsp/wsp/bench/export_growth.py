"""Both exports of a take ten times the usual length, over ten times those of a usual one."""

from pathlib import Path

from wsp.bench.teleop import scripted_bag
from wsp.bench.timing import Comparison, timed_command

_FLAGS = ("--cameras", "head_camera", "--head-camera-size", "320x240")
_EXPORTS = {"task3": ("--allow-scripted",), "lerobot": ()}


def _export(kind: str, bag: Path) -> tuple[float, int]:
    """Seconds, and peak memory in MB."""
    line = ["export", kind, bag, "--out", bag.parent.with_name(kind), *_EXPORTS[kind]]
    time_s, peak_mb, _ = timed_command(line, f"wsp export {kind} failed: see the message above")
    return round(time_s, 2), peak_mb


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Exports takes of 40 and 400 commands, each export in a process of its own."""
    usual = 1 if quick else 40
    bags = [scripted_bag(folder / str(count), count, *_FLAGS) for count in (usual, 10 * usual)]
    found = {kind: [_export(kind, bag) for bag in bags] for kind in _EXPORTS}
    short_s, long_s = (sum(runs[at][0] for runs in found.values()) for at in (0, 1))
    details = {f"{k}, s and MB at {usual} and {10 * usual} commands": v for k, v in found.items()}
    return Comparison(long_s, 10 * short_s, 1.1, details)
