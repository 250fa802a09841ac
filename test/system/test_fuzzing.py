"""A short, seeded run of the fuzzer, in a process of its own as it caps its memory."""

import os
import subprocess
import sys

import pytest

from support.product import ROOT

ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "test")}


def python(*arguments):
    line = [sys.executable, *map(str, arguments)]
    return subprocess.run(line, env=ENVIRONMENT, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("targets", "runs"),
    [("script bvh console cdr depth", 500), ("yaml task embodiment mesh mcap sqlite", 60)],
)
def test_damaged_input_is_read_or_refused_within_the_caps(targets, runs):
    done = python("-m", "fuzzing", *targets.split(), "--runs", runs)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_the_fuzzer_finds_a_crash_a_hang_and_a_hog():
    program = """
import itertools
from fuzzing import __main__ as fuzzer
fuzzer.MOST_CPU_S, fuzzer.MOST_GROWTH_MB, sound = 0.5, 20, b"sound"
def hang():
    for _ in itertools.count(): pass
fuzzer.TARGETS.clear()
for name, fault in {"crash": lambda: 1 / 0, "hang": hang, "hog": lambda: b"x" * 10**8}.items():
    fuzzer.TARGETS[name] = lambda _, f=fault: [(sound, lambda data: data is sound or f())]
fuzzer.main()
"""
    done = python("-c", program, "--runs", 1)
    found = [line.split(": ")[1].split(" at ")[0] for line in done.stdout.splitlines()]
    assert (done.returncode, found) == (1, ["ZeroDivisionError", "TooSlow", "too much memory"])
