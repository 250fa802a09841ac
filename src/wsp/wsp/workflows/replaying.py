"""Runs a bag's actions in a fresh scene, and compares every sample with the recorded one."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from wsp.settings.models import Settings
from wsp.workflows.sources import Replayable, ReplayReport, open_for
from wsp_core.errors import WspError
from wsp_core.world import Sample


class Divergence:
    """Where a replay first left its take, and how far at most."""

    def __init__(self) -> None:
        self._first: tuple[int | None, float | None, str | None] = (None, None, None)
        self._max_error = 0.0

    def compare(self, tick: int, found: Sample, recorded: Sample) -> None:
        """Call it for each tick in order. The least difference counts."""
        if found != recorded:
            name, error = _worst(found, recorded)
            self._max_error = max(self._max_error, error)
            if self._first[0] is None:
                self._first = (tick, error, name)

    def report(self, ticks: int, then: Mapping[str, str], now: Mapping[str, str]) -> ReplayReport:
        """`then` and `now` are the packages' versions, when it was recorded and here."""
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


def replay(path: Path, settings: Settings) -> ReplayReport:
    """Raises `WspError` if the path holds no take that can be simulated again."""
    return open_for(path, Replayable, settings).replay()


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
