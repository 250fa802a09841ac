"""Runs a bag's actions in a fresh scene, and compares every sample with the recorded one."""

from typing import Any

import numpy as np

from wsp.backends import Backend
from wsp.installation import versions
from wsp.progress import progress
from wsp.staging import restage
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.history import advance_as_recorded
from wsp_core.world import Sample
from wsp_data.bags.take import RecordedTake


def replay(take: RecordedTake, backend: Backend) -> dict[str, Any]:
    info = take.info
    stage = restage(backend, info)
    world, previous = stage.world, stage.targets
    first: dict[str, Any] = dict.fromkeys(
        ("first_divergent_tick", "first_error", "first_divergent")
    )
    max_error = 0.0
    for tick, targets, recorded in progress(take.samples(), take.last_tick // SAMPLE_TICKS + 1):
        if tick:
            advance_as_recorded(world, info, tick, previous, targets)
        previous, found = targets, world.sample()
        if found != recorded:
            name, error = _worst(found, recorded)
            max_error = max(max_error, error)
            if first["first_divergent_tick"] is None:
                first = {
                    "first_divergent_tick": tick,
                    "first_error": error,
                    "first_divergent": name,
                }
    world.close()
    now = versions() | backend.versions()
    return {
        "identical": first["first_divergent_tick"] is None,
        "max_error": max_error,
        **first,
        "ticks": take.last_tick,
        "version_differences": [
            f"{name} was {then} and is {now.get(name, 'absent')}"
            for name, then in info.versions.items()
            if now.get(name) != then
        ],
    }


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
