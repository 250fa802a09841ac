"""How the benchmarks take times, and what they report."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from wsp_core.errors import WspError

WSP = (sys.executable, "-m", "wsp")
# Linux counts a parent's peak memory as its child's too, so a small process stands between.
_METER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_maxrss)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Comparison:
    """wsp's time beside a baseline's. The target is met if their ratio is `at_most` or less."""

    product_s: float
    baseline_s: float
    at_most: float
    details: dict[str, Any]
    holds: bool = True  # Whether any further condition in the details is met.

    @property
    def ratio(self) -> float:
        """Below 1 if wsp is the faster."""
        return self.product_s / self.baseline_s


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """The wall time that `work(*arguments)` takes."""
    start_s = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start_s


def of_medians(
    pairs: Iterable[Sequence[float]], at_most: float, details: dict[str, Any]
) -> Comparison:
    """Compares the medians of several runs, each a pair of wsp's seconds and the baseline's."""
    product_s, baseline_s = map(median, zip(*pairs, strict=True))
    return Comparison(product_s, baseline_s, at_most, details)


def timed_command(arguments: Sequence[object], failure: str) -> tuple[float, int, bytes]:
    """Runs `wsp` as a child, and gives its seconds, peak memory in MB and standard output."""
    line = [sys.executable, "-S", "-c", _METER, *WSP, *map(str, arguments)]
    start_s = time.perf_counter()
    done = subprocess.run(line, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise WspError(failure)
    output, _, peak_kb = done.stdout.rpartition(b" ")
    return time.perf_counter() - start_s, round(int(peak_kb) / 1024), output
