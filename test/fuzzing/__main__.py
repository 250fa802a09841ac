"""`PYTHONPATH=test python -m fuzzing [TARGET...] --runs N --seed S` prints each fault."""

import argparse
import resource
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from random import Random

import psutil

from fuzzing.damage import damaged
from fuzzing.targets import TARGETS, TEXT
from wsp_core.errors import WspError

MOST_CPU_S = 5  # For each input. It is not wall time, so a busy machine cannot exceed it.
MOST_GROWTH_MB = 300  # For each input.
_SPARE_BYTES = 2 << 30  # So that a runaway cannot harm the machine.


class TooSlow(BaseException):
    """No parser's `except Exception` can swallow it."""


def _give_up(*_):
    raise TooSlow


def _peak_mb():
    """`ru_maxrss` would not do, as it begins at the parent's peak."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


def fault_of(read, data):
    """Empty if the input is read or refused within the caps."""
    before_mb = _peak_mb()
    signal.setitimer(signal.ITIMER_PROF, MOST_CPU_S)
    try:
        with suppress(WspError):
            read(data)
    except (Exception, TooSlow) as error:  # noqa: BLE001 - to find them is the point.
        frames = traceback.extract_tb(error.__traceback__)
        frame = [frames[0], *(frame for frame in frames if "/wsp" in frame.filename)][-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "too much memory" if _peak_mb() - before_mb > MOST_GROWTH_MB else ""


def faults(name, folder, seed, runs):
    """Each kind once, with the first run that shows it."""
    samples, found = TARGETS[name](folder), set()
    for sound, read in samples:
        read(sound)
    for run in runs:
        random = Random(f"{name} {seed} {run}")
        sound, read = random.choice(samples)
        fault = fault_of(read, damaged(sound, random, is_text=name in TEXT))
        if fault and fault not in found:
            found.add(fault)
            yield f"{name} --seed {seed} --first {run} --runs 1: {fault}"


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzzing")
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--runs", type=int, default=1000, help="How many inputs for each target")
    parser.add_argument("--first", type=int, default=0, help="The number of the first input")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    runs, count = range(arguments.first, arguments.first + arguments.runs), 0

    signal.signal(signal.SIGPROF, _give_up)
    most_bytes = psutil.Process().memory_info().vms + _SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.targets:
            for line in faults(name, Path(folder), arguments.seed, runs):
                count += 1
                print(line, flush=True)
    sys.exit(bool(count))


if __name__ == "__main__":
    main()
