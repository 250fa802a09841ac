"""How sure a success rate is, and whether two differ."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval for a success rate. With no trials it is 0 to 1."""
    if not trials:
        return 0.0, 1.0
    centre = successes + _Z**2 / 2
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + sign * half) / (trials + _Z**2) for sign in (-1, 1))
    return low if successes else 0.0, high if successes < trials else 1.0


def mcnemar_p(only_first: int, only_second: int) -> float:
    """McNemar's exact two-sided p, from the scenes that only one of two policies solved."""
    scenes = only_first + only_second
    tail = sum(math.comb(scenes, n) for n in range(min(only_first, only_second) + 1))
    return min(1.0, 2 * tail / (1 << scenes))
