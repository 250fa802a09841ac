"""A set of sound takes, each in a folder named `NUMBER-WORLD-OPERATOR-ACTIVITY`."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from support.commands import wsp


def record_simulated(folder, seed, numbers):
    from trials.simulated import Studio

    with tempfile.TemporaryDirectory() as scratch:
        studio = Studio(Path(scratch))
        for number in numbers:
            yield _keep(folder, number, *studio.record(seed, number))


def record_mock(folder, seed, count, robots=()):
    """`count` takes of each robot."""
    from trials import mock

    for robot in robots or mock.ROBOTS:
        with tempfile.TemporaryDirectory() as scratch:
            first = 500 + 50 * mock.ROBOTS.index(robot)
            for number, take in enumerate(mock.record(Path(scratch), robot, seed, count), first):
                yield _keep(folder, number, *take)


def record_humanoid(folder, seed, count, motion, policy):
    """Stretches of one motion, every second one with pushes on the hands."""
    for number in range(count):
        random = np.random.default_rng([seed, 900 + number])
        start_s = round(random.uniform(0, 14), 1)
        with tempfile.TemporaryDirectory() as scratch:
            done = wsp(
                *("humanoid", "track", motion, "--policy", policy, "--bag-root", scratch, "--json"),
                *("--motion-from", start_s, "--motion-to", start_s + int(random.integers(4, 7))),
                *("--push", 10 * (number % 2), "--seed", int(random.integers(1000))),
                *("--follow-camera-size", "160x120"),
            )
            yield _keep(folder, 900 + number, "humanoid-policy-motion", done.json["bag"])


def _keep(folder, number, name, bag):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(bag, folder / f"{number:03d}-{name}"))
