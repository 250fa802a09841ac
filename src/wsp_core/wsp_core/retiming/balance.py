"""The seeded choices of a release. Each has a stream of its own, so none depends on timing."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")

_PROPOSE, _REUSE, _SHUFFLE, _SCENES = range(4)

# The seeds of new scenes. Those below are left to takes and to evaluations.
NEW_SCENE_SEEDS = range(10**6, 10**9)


def _uniform(seed: int, key: tuple[int, ...], count: int) -> list[float]:
    # From the raw bits, which are all that NumPy keeps the same between its releases.
    bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)).random_raw(count)
    return [(int(word) >> 11) / 2**53 for word in bits]


def even_quotas(episodes: int, bins: int) -> list[int]:
    """The episodes that each bin gets, with the remainder spread across the range."""
    return [episodes * (n + 1) // bins - episodes * n // bins for n in range(bins)]


def propose(seed: int, bin_index: int, attempt: int, bins: int, sources: int) -> tuple[int, float]:
    """The index of a source and a `u` within the bin, the same whenever the arguments are."""
    pick, within = _uniform(seed, (_PROPOSE, bin_index, attempt), 2)
    return int(pick * sources), (bin_index + within) / bins


def propose_scenes(seed: int, attempt: int, count: int) -> tuple[float, list[int]]:
    """A number from 0 to 1 that picks a source, and the seeds of `count` scenes to choose from."""
    pick, *shares = _uniform(seed, (_SCENES, attempt), 1 + count)
    return pick, [NEW_SCENE_SEEDS[int(share * len(NEW_SCENE_SEEDS))] for share in shares]


def _permuted(items: Sequence[T], seed: int, stream: int) -> list[T]:
    keys = _uniform(seed, (stream,), len(items))
    return [items[index] for index in sorted(range(len(items)), key=keys.__getitem__)]


def in_order_of_reuse(items: Sequence[T], seed: int) -> list[T]:
    """The order in which a release takes over an earlier one's trials."""
    return _permuted(items, seed, _REUSE)


def shuffled(items: Sequence[T], seed: int) -> list[T]:
    """The order in which a dataset lists its episodes."""
    return _permuted(items, seed, _SHUFFLE)
