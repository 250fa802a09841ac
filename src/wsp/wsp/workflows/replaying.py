"""Runs a bag's actions in a fresh scene, and compares every sample with the recorded one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wsp.backends import Backend
from wsp.session.take_setup import set_up_again
from wsp.settings.installation import versions
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.control.history import advance_as_recorded
from wsp_core.errors import WspError
from wsp_core.io.progress import progress
from wsp_core.world import Sample
from wsp_data.bags.take import RecordedTake


class Divergence:
    def __init__(self) -> None:
        self._first: tuple[int | None, float | None, str | None] = (None, None, None)
        self._max_error = 0.0

    def compare(self, tick: int, found: Sample, recorded: Sample) -> None:
        if found != recorded:
            name, error = _worst(found, recorded)
            self._max_error = max(self._max_error, error)
            if self._first[0] is None:
                self._first = (tick, error, name)

    def report(self, ticks: int, then: Mapping[str, str], now: Mapping[str, str]) -> dict[str, Any]:
        """`then` and `now` are versions."""
        tick, error, name = self._first
        return {
            "identical": tick is None,
            "max_error": self._max_error,
            "first_divergent_tick": tick,
            "first_error": error,
            "first_divergent": name,
            "ticks": ticks,
            "version_differences": [
                f"{package} was {version} and is {now.get(package, 'absent')}"
                for package, version in then.items()
                if now.get(package) != version
            ],
        }


def replay(take: RecordedTake, backend: Backend) -> dict[str, Any]:
    info = take.info
    stage = set_up_again(backend, info)
    world, previous, divergence = stage.world, stage.targets, Divergence()
    for tick, targets, recorded in progress(take.samples(), take.last_tick // SAMPLE_TICKS + 1):
        if tick:
            advance_as_recorded(world, info, tick, previous, targets)
        previous = targets
        divergence.compare(tick, world.sample(), recorded)
    world.close()
    return divergence.report(take.last_tick, info.versions, versions() | backend.versions())


def _values(sample: Sample) -> dict[str, list[float]]:
    joints = zip(sample.joint_names, sample.positions, sample.velocities, strict=True)
    values: dict[str, list[float]] = {}
    for name, position, velocity in joints:
        values |= {name: [position], f"the velocity of {name}": [velocity]}
    for item in sample.objects:
        values[item.name] = [*item.pose.as_list(), *item.joint_positions]
        velocities = [*item.linear_velocity_m_s, *item.angular_velocity_rad_s]
        values[f"the velocity of {item.name}"] = velocities
    return values


def _worst(found: Sample, recorded: Sample) -> tuple[str, float]:
    """What is furthest out, in metres or radians. Velocities count only if no position differs."""
    ours, theirs = _values(found), _values(recorded)
    if {k: len(v) for k, v in ours.items()} != {k: len(v) for k, v in theirs.items()}:
        raise WspError("the scene has other joints or objects than the bag: check the versions")
    errors = {
        name: float(np.nan_to_num(np.abs(np.subtract(values, theirs[name])).max(), nan=np.inf))
        for name, values in ours.items()
    }
    placed = {name: e for name, e in errors.items() if e and not name.startswith("the velocity")}
    return max((placed or errors).items(), key=lambda item: item[1])
